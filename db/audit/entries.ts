import { type AuditAction, type AuditEntry, entriesKeptPerChannel, entriesPerPage } from '../../protocol/team/audit.ts'
import type { Queryable } from '../connection.ts'

export type EntryRow = Omit<AuditEntry, 'at'> & { at: Date }

export async function insertEntry(tx: Queryable, entry: Omit<EntryRow, 'id'>): Promise<void> {
  const { at, action, subject, channel, name, address } = entry
  await tx`
    insert into audit_entries (at, action, subject, channel, name, address)
    values (${at}, ${action}, ${subject}, ${channel}, ${name}, ${address})`
}

/** `before` is the id of an entry, so that a page stays as it is while entries are added. */
export async function pageOfEntries(
  sql: Queryable,
  { actions, before }: { actions?: string[] | undefined; before?: string | undefined },
): Promise<{ entries: EntryRow[]; hasOlder: boolean }> {
  const isWanted = actions ? sql`action = any(${actions}::text[])` : sql`true`
  const isOlder = before
    ? sql`(at, position) < (select at, position from audit_entries where id = ${before})`
    : sql`true`
  const rows = await sql<EntryRow[]>`
    select id, at, action, subject, channel, name, address from audit_entries
    where ${isWanted} and ${isOlder} order by at desc, position desc limit ${entriesPerPage + 1}`
  return { entries: rows.slice(0, entriesPerPage), hasOlder: rows.length > entriesPerPage }
}

export async function lastTimeOf(sql: Queryable, action: AuditAction): Promise<Date | null> {
  const [{ at }] = await sql<[{ at: Date | null }]>`select max(at) as at from audit_entries where action = ${action}`
  return at
}

export async function trimEntries(sql: Queryable): Promise<void> {
  await sql`
    delete from audit_entries where id in (
      select id from (
        select id, row_number() over (partition by channel order by at desc, position desc) as place from audit_entries
      ) as ranked where place > ${entriesKeptPerChannel}
    )`
}
