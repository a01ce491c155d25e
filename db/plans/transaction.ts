import type postgres from 'postgres'
import type { Queryable, Sql } from '../connection.ts'

/** A query that has not been sent. Awaiting it sends it. */
export type Statement<Row extends object = postgres.Row> = postgres.PendingQuery<Row[]>

export interface OpenTransaction {
  tx: Queryable
  /** Sends these statements in one batch with the commit. They are not sent if the work throws. */
  atCommit(...statements: Statement[]): void
}

/**
 * A transaction in two round trips, where `sql.begin` takes four: one begins it and runs `opening`, the other
 * writes and commits. For a small write, the round trips cost more than the work.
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
    // A rollback fails only if the connection is lost, and that ends the transaction too.
    await tx`rollback`.catch(() => {})
    throw error
  } finally {
    tx.release()
  }
}
