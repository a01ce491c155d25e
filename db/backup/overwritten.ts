// What a restore reads from the database that it overwrites. It is copied to temporary tables before the real ones
// are dropped, so that memory does not grow with it.
import { getTableColumns, getTableName } from 'drizzle-orm'
import type { PgTable } from 'drizzle-orm/pg-core'
import { rowBytes } from '../../protocol/plans/storage.ts'
import type { Transaction } from '../connection.ts'
import { type Resized, resizeSpace } from '../plans/replay.ts'
import { auditEntries } from '../schema/audit.ts'
import { decisions } from '../schema/decisions.ts'
import { notices } from '../schema/notices.ts'
import { comments, links } from '../schema/plans.ts'
import { keys } from '../schema/team.ts'
import { describeTables } from './catalog.ts'
import { tableRules } from './tables.ts'

function columnsOf(table: PgTable): string[] {
  return Object.values(getTableColumns(table)).map((column) => column.name)
}

/** The columns are named, so that a newer schema which lacks one fails here and not halfway through the restore. */
async function copy(tx: Transaction, table: PgTable, where = tx`true`): Promise<void> {
  const name = getTableName(table)
  await tx`
    create temporary table ${tx(`overwritten_${name}`)} on commit drop as
    select ${tx(columnsOf(table))} from ${tx(name)} where ${where}`
}

export async function copyOverwritten(tx: Transaction): Promise<void> {
  for (const table of [keys, decisions, auditEntries, notices]) await copy(tx, table)
  await copy(tx, links, tx`scope = 'maintainer' and revoked_at is null`)
  await copy(tx, comments, tx`edited_at is not null and ciphertext is not null`)
}

/** Whether the overwritten database and the backup have the same key of this name, or both lack it. */
export async function sharesKey(tx: Transaction, name: string): Promise<boolean> {
  const same = await tx`
    select where (select secret from keys where name = ${name})
      is not distinct from (select secret from overwritten_keys where name = ${name})`
  return same.length > 0
}

/** Whether the overwritten database saw this backup being taken, or has been restored since then. */
export async function sawBackup(tx: Transaction, madeAt: Date): Promise<boolean> {
  const signs = await tx`
    select from overwritten_audit_entries
    where action = 'backed_up' and at = ${madeAt} or action = 'restored' and at >= ${madeAt} limit 1`
  return signs.length > 0
}

/** Adds to each `appended` table the rows that only the overwritten database has, in their order. */
export async function appendNewerRows(tx: Transaction): Promise<void> {
  const names = Object.keys(tableRules).filter((name) => tableRules[name] === 'appended')
  for (const { name, columns } of await describeTables(tx, names)) {
    const copied = columns.filter((column) => column !== 'position')
    await tx`
      insert into ${tx(name)} (${tx(copied)})
      select ${tx(copied)} from ${tx(`overwritten_${name}`)} order by position on conflict do nothing`
  }
}

/** Gives each restored comment its latest text, which the decision record does not hold. Returns how many changed. */
export async function takeEditedTexts(tx: Transaction): Promise<number> {
  const edited = await tx<Resized[]>`
    update comments set
      ciphertext = latest.ciphertext, reply_to = latest.reply_to, is_reminder = latest.is_reminder,
      edited_at = latest.edited_at, updated_at = greatest(comments.updated_at, latest.edited_at)
    from overwritten_comments as latest join comments as restored using (id)
    where comments.id = latest.id and restored.ciphertext is not null
      and coalesce(restored.edited_at, '-infinity') < latest.edited_at
    returning comments.space_id, octet_length(latest.ciphertext) - octet_length(restored.ciphertext) as bytes`
  for (const change of edited) await resizeSpace(tx, change)
  return edited.length
}

/** Gives each space that has no live maintainer link those that it had in the overwritten database. */
export async function takeMaintainerLinks(tx: Transaction): Promise<void> {
  const added = await tx<Resized[]>`
    insert into links (${tx(columnsOf(links))})
    select * from overwritten_links as latest
    where space_id in (select id from spaces) and not exists (
      select from links where space_id = latest.space_id and scope = 'maintainer' and revoked_at is null
    )
    on conflict do nothing
    returning space_id, ${rowBytes}::int + octet_length(concat(capability_hash, label_ciphertext)) as bytes`
  for (const change of added) await resizeSpace(tx, change)
}
