import { PostgresError } from 'postgres'
import type { Queryable } from '../connection.ts'
import { orm } from '../orm.ts'
import { planStorage } from '../schema/plans.ts'
import type { Statement } from './transaction.ts'

/**
 * Adds to the bytes of all Plans, or gives some back. Past the limit it writes null, which the column refuses, so a
 * commit in the same batch fails too. Call it last in a transaction: every writer waits for this one row.
 */
export function chargeStorage(tx: Queryable, bytes: number, limit: number): Statement {
  return tx`
    update plan_storage
    set bytes = case when ${bytes}::bigint <= 0 or bytes + ${bytes} <= ${limit} then bytes + ${bytes} end`
}

export async function storedBytes(sql: Queryable): Promise<number> {
  return (await orm(sql).select().from(planStorage))[0]?.bytes ?? 0
}

export function isStorageFull(error: unknown): boolean {
  return error instanceof PostgresError && error.code === '23502' && error.table_name === 'plan_storage'
}
