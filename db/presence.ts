import type { Queryable, Sql } from './connection.ts'

/** Lets `findOthers` see this process while it is idle: a listener's connection stays open, and reconnects by itself. */
export async function stayPresent(sql: Sql): Promise<void> {
  await sql.listen('planhouse_presence', () => {})
}

/** Where the other Planhouse processes on this database connect from: an address, or null for a Unix socket. */
export async function findOthers(sql: Queryable): Promise<(string | null)[]> {
  // Within a transaction, `pg_stat_activity` would keep showing what it showed at first.
  await sql`select pg_stat_clear_snapshot()`
  const others = await sql<{ address: string | null }[]>`
    select distinct host(client_addr) as address from pg_stat_activity
    where datname = current_database() and pid <> pg_backend_pid()
      and application_name in ('planhouse', current_setting('application_name'))`
  return others.map(({ address }) => address)
}
