import { and, desc, eq, getTableColumns, inArray, max, sql as raw } from 'drizzle-orm'
import { type AuditAction, entriesKeptPerChannel, entriesPerPage } from '../../protocol/team/audit.ts'
import type { Queryable } from '../connection.ts'
import { orm } from '../orm.ts'
import { auditEntries } from '../schema/audit.ts'

export type EntryRow = Omit<typeof auditEntries.$inferSelect, 'position'>

export async function insertEntry(tx: Queryable, entry: Omit<EntryRow, 'id'>): Promise<void> {
  await orm(tx).insert(auditEntries).values(entry)
}

/** `before` is the id of an entry, so that a page stays as it is while entries are added. */
export async function pageOfEntries(
  sql: Queryable,
  { actions, before }: { actions?: AuditAction[] | undefined; before?: string | undefined },
): Promise<{ entries: EntryRow[]; hasOlder: boolean }> {
  const { position, ...shown } = getTableColumns(auditEntries)
  const isOlder = before
    ? raw`(at, position) < (select at, position from ${auditEntries} where id = ${before})`
    : undefined
  const rows = await orm(sql)
    .select(shown)
    .from(auditEntries)
    .where(and(actions && inArray(shown.action, actions), isOlder))
    .orderBy(desc(shown.at), desc(position))
    .limit(entriesPerPage + 1)
  return { entries: rows.slice(0, entriesPerPage), hasOlder: rows.length > entriesPerPage }
}

export async function lastTimeOf(sql: Queryable, action: AuditAction): Promise<Date | null> {
  const [last] = await orm(sql)
    .select({ at: max(auditEntries.at) })
    .from(auditEntries)
    .where(eq(auditEntries.action, action))
  return last?.at ?? null
}

export async function trimEntries(sql: Queryable): Promise<void> {
  await sql`
    delete from audit_entries where id in (
      select id from (
        select id, row_number() over (partition by channel order by at desc, position desc) as place from audit_entries
      ) as ranked where place > ${entriesKeptPerChannel}
    )`
}
