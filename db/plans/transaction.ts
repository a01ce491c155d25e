import type postgres from 'postgres'
import type { Queryable, Sql } from '../connection.ts'

/** A query that has not been sent. Awaiting it sends it. */
export type Statement<Row extends object = postgres.Row> = postgres.PendingQuery<Row[]>

export interface OpenTransaction {
  /** For a query whose answer is needed now. */
  tx: Queryable
  /** For the rest. They go out with the commit, and not at all if the work throws. */
  atCommit(...statements: Statement[]): void
}

/**
 * A transaction in two round trips, where `sql.begin` takes four: one begins it and runs `opening`, the other
 * writes and commits. Waiting for the database costs a small write more than its work does.
 */
export async function transact<Opening extends Parameters<Queryable['batch']>[0], T>(
  sql: Sql,
  opening: (tx: Queryable) => Opening,
  work: (transaction: OpenTransaction, opened: { [K in keyof Opening]: Awaited<Opening[K]> }) => T | Promise<T>,
): Promise<T> {
  const tx = await sql.reserve()
  try {
    // Each statement after a lock must see what the lock's last holder wrote, whatever the database's default is.
    const [, ...opened] = await tx.batch([tx`begin isolation level read committed`, ...opening(tx)])
    const writes: Statement[] = []
    const result = await work({ tx, atCommit: (...statements) => writes.push(...statements) }, opened as never)
    await tx.batch([...writes, tx`commit`])
    return result
  } catch (error) {
    // This fails only with the connection, which ends the transaction too.
    await tx`rollback`.catch(() => {})
    throw error
  } finally {
    tx.release()
  }
}
