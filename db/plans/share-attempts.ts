import { eq } from 'drizzle-orm'
import type { Queryable } from '../connection.ts'
import { orm } from '../orm.ts'
import { shareAttempts } from '../schema/plans.ts'

type ShareAttempt = typeof shareAttempts.$inferSelect

/** Waits for any other transaction that has the same Idempotency-Key, and then finds what an earlier one stored. */
export async function lockShareAttempt(tx: Queryable, id: string): Promise<ShareAttempt | undefined> {
  await tx`select pg_advisory_xact_lock(hashtextextended(${id}, 0))`
  return (await orm(tx).select().from(shareAttempts).where(eq(shareAttempts.id, id)))[0]
}

export async function insertShareAttempt(tx: Queryable, attempt: ShareAttempt): Promise<void> {
  await orm(tx).insert(shareAttempts).values(attempt)
}
