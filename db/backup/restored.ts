// The changes that a restore makes to whole tables, once the backup is loaded.
import { randomBytes } from 'node:crypto'
import { and, eq, gt, isNull, lte, max } from 'drizzle-orm'
import type { Transaction } from '../connection.ts'
import { orm } from '../orm.ts'
import { spaces } from '../schema/plans.ts'
import { devices, keys } from '../schema/team.ts'
import { projects } from '../schema/usage.ts'

export async function highestSpaceVersion(tx: Transaction): Promise<number> {
  const [highest] = await orm(tx)
    .select({ version: max(spaces.version) })
    .from(spaces)
  return highest?.version ?? 0
}

export async function setAllSpaceVersions(tx: Transaction, version: number): Promise<void> {
  await orm(tx).update(spaces).set({ version })
}

export async function dropRetentionTermsBetween(tx: Transaction, after: Date, through: Date): Promise<void> {
  await orm(tx)
    .update(spaces)
    .set({ retainedUntil: null })
    .where(and(gt(spaces.retainedUntil, after), lte(spaces.retainedUntil, through)))
}

export async function makeAllDevicesWait(tx: Transaction): Promise<void> {
  await orm(tx).update(devices).set({ isWaiting: true }).where(isNull(devices.revokedAt))
}

export async function renewKey(tx: Transaction, name: string): Promise<void> {
  const secret = randomBytes(16)
  await orm(tx).insert(keys).values({ name, secret }).onConflictDoUpdate({ target: keys.name, set: { secret } })
}

export async function countRestored(
  tx: Transaction,
): Promise<Record<'spaces' | 'projects' | 'waitingDevices', number>> {
  const db = orm(tx)
  return {
    spaces: await db.$count(spaces),
    projects: await db.$count(projects),
    waitingDevices: await db.$count(devices, and(eq(devices.isWaiting, true), isNull(devices.revokedAt))),
  }
}
