import { eq, gt, isNotNull, isNull, lt, or, sql as raw } from 'drizzle-orm'
import type { TestResult } from '../../protocol/exporters/console.ts'
import type { Queryable, Sql, Transaction } from '../connection.ts'
import { orm } from '../orm.ts'
import { connectionTests, destinations, sidecar } from '../schema/exporters.ts'

type ConnectionTest = typeof connectionTests.$inferSelect

const channel = 'planhouse_exports'

export const heartbeatMs = 15_000

/** Inside a transaction, the sidecars wake when it commits. */
export async function wakeSidecars(sql: Queryable): Promise<void> {
  await sql`select pg_notify(${channel}, '')`
}

/** `wake` also runs after each reconnection, because a notification may have been missed. */
export function listenForWork(sql: Sql, wake: () => void): Promise<{ unlisten(): Promise<void> }> {
  return sql.listen(channel, wake, wake)
}

export async function findPublicKey(sql: Queryable): Promise<string | undefined> {
  return (await orm(sql).select().from(sidecar))[0]?.publicKey
}

/** Does nothing if a key has been published already. */
export async function publishKey(sql: Queryable, publicKey: string): Promise<void> {
  await orm(sql).insert(sidecar).values({ publicKey }).onConflictDoNothing()
}

export async function deleteKey(tx: Transaction): Promise<void> {
  await orm(tx).delete(sidecar)
}

/** Also deletes the credentials that were sealed to the old key, and returns the names of their destinations. */
export async function replaceKey(tx: Transaction, publicKey: string): Promise<string[]> {
  await orm(tx).insert(sidecar).values({ publicKey }).onConflictDoUpdate({ target: sidecar.isOnly, set: { publicKey } })
  const emptied = await orm(tx)
    .update(destinations)
    .set({ sealedCredentials: null, savedKeys: [], revision: raw`revision + 1` })
    .where(isNotNull(destinations.sealedCredentials))
    .returning()
  await wakeSidecars(tx)
  return emptied.map(({ name }) => name)
}

/** Writes only if the last mark is old or gone, so that frequent wakes cost no writes. */
export async function markSeen(sql: Queryable, now: Date): Promise<void> {
  const isOld = or(isNull(sidecar.seenAt), lt(sidecar.seenAt, new Date(now.getTime() - heartbeatMs / 2)))
  await orm(sql).update(sidecar).set({ seenAt: now }).where(isOld)
}

/** Any other sidecar then wakes, and marks itself as seen again. */
export async function markGone(sql: Queryable): Promise<void> {
  await orm(sql).update(sidecar).set({ seenAt: null })
  await wakeSidecars(sql)
}

export async function hasSidecar(sql: Queryable, now: Date): Promise<boolean> {
  const isRecent = gt(sidecar.seenAt, new Date(now.getTime() - 3 * heartbeatMs))
  return (await orm(sql).select().from(sidecar).where(isRecent)).length > 0
}

export async function askForTest(sql: Queryable, destinationId: string): Promise<string> {
  const [test] = await orm(sql).insert(connectionTests).values({ destinationId }).returning()
  await wakeSidecars(sql)
  return test?.id as string
}

export function takeTests(sql: Queryable): Promise<ConnectionTest[]> {
  return orm(sql).update(connectionTests).set({ isTaken: true }).where(eq(connectionTests.isTaken, false)).returning()
}

export async function answerTest(sql: Queryable, id: string, result: TestResult): Promise<void> {
  await orm(sql).update(connectionTests).set({ result }).where(eq(connectionTests.id, id))
}

export async function findTest(sql: Queryable, id: string): Promise<ConnectionTest | undefined> {
  return (await orm(sql).select().from(connectionTests).where(eq(connectionTests.id, id)))[0]
}

export async function deleteTest(sql: Queryable, id: string): Promise<void> {
  await orm(sql).delete(connectionTests).where(eq(connectionTests.id, id))
}
