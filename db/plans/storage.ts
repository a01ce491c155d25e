import { PostgresError } from 'postgres'
import type { Queryable } from '../connection.ts'
import type { Statement } from './transaction.ts'

/**
 * Adds to the bytes of all Plans. Past the limit it writes the null that the column refuses, so that the commit sent
 * with it does not happen. Every writer waits for this one row until its commit, so it comes last.
 */
export function chargeStorage(tx: Queryable, bytes: number, limit: number): Statement {
  return tx`
    update plan_storage
    set bytes = case when ${bytes}::bigint <= 0 or bytes + ${bytes} <= ${limit} then bytes + ${bytes} end`
}

export async function releaseStorage(tx: Queryable, bytes: number): Promise<void> {
  await chargeStorage(tx, -bytes, 0)
}

export async function storedBytes(sql: Queryable): Promise<number> {
  const [row] = await sql`select bytes from plan_storage`
  return Number(row?.bytes ?? 0)
}

export function isStorageFull(error: unknown): boolean {
  return error instanceof PostgresError && error.code === '23502' && error.table_name === 'plan_storage'
}
