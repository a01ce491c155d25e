// The changes that a restore makes to whole tables, once the backup is loaded.
import { randomBytes } from 'node:crypto'
import { and, gt, isNull, lte, max } from 'drizzle-orm'
import type { Transaction } from '../connection.ts'
import { orm } from '../orm.ts'
import { spaces } from '../schema/plans.ts'
import { devices, keys } from '../schema/team.ts'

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
): Promise<{ spaces: number; projects: number; waitingDevices: number }> {
  const [counts] = await tx<[{ spaces: number; projects: number; waitingDevices: number }]>`
    select (select count(*) from spaces) as spaces, (select count(*) from projects) as projects,
      (select count(*) from devices where is_waiting and revoked_at is null) as waiting_devices`
  return counts
}
