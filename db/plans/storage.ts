import type { Transaction } from '../connection.ts'

/**
 * Adds to the bytes of all Plans, unless that would pass the limit. Every writer waits for this one row until its
 * commit, so it is the last statement of a transaction.
 */
export async function chargeStorage(tx: Transaction, bytes: number, limit: number): Promise<boolean> {
  const charged = await tx`
    update plan_storage set bytes = bytes + ${bytes}
    where ${bytes}::bigint <= 0 or bytes + ${bytes} <= ${limit}`
  return charged.count === 1
}

export async function releaseStorage(tx: Transaction, bytes: number): Promise<void> {
  await chargeStorage(tx, -bytes, 0)
}
