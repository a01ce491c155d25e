import type { Queryable, Sql } from './connection.ts'

/** An idle pool closes its connections. A listener's stays and comes back by itself, so `findOthers` always sees one. */
export async function stayPresent(sql: Sql): Promise<void> {
  await sql.listen('planhouse_presence', () => {})
}

/** Where the other Planhouse processes on this database connect from: an address, or null for a Unix socket. */
export async function findOthers(sql: Queryable): Promise<(string | null)[]> {
  // A transaction would go on seeing what it saw first.
  await sql`select pg_stat_clear_snapshot()`
  const others = await sql<{ address: string | null }[]>`
    select distinct host(client_addr) as address from pg_stat_activity
    where datname = current_database() and pid <> pg_backend_pid()
      and application_name in ('planhouse', current_setting('application_name'))`
  return others.map(({ address }) => address)
}
