import { connect, type DatabaseAddress, type Sql } from './connection.ts'

/** One connection with no time limit of ours or the server's, for work on the whole database. The signal ends it. */
export async function withLongConnection<T>(
  address: DatabaseAddress,
  work: (sql: Sql) => Promise<T>,
  signal?: AbortSignal,
): Promise<T> {
  signal?.throwIfAborted()
  const sql = connect(address, { max: 1, query_timeout: 0, idle_timeout: 0 })
  const abandon = (): void => void sql.end({ timeout: 0 })
  signal?.addEventListener('abort', abandon)
  try {
    await sql`
      select set_config(name, '0', false) from pg_settings
      where name in ('statement_timeout', 'lock_timeout', 'transaction_timeout', 'idle_in_transaction_session_timeout')`
    return await work(sql)
  } finally {
    signal?.removeEventListener('abort', abandon)
    await sql.end({ timeout: 1 })
  }
}
