import type { SpaceRow } from '../../db/plans/spaces.ts'
import { isStorageFull } from '../../db/plans/storage.ts'
import { Refusal } from '../../protocol/errors.ts'
import { formatBytes } from '../../protocol/sizes.ts'
import { dayMs } from '../../protocol/usage/dates.ts'
import type { Policy } from '../policy.ts'

/** What a write adds to a space. A negative number frees that much. */
export interface Growth {
  bytes?: number
  comments?: number
  revisions?: number
}

export function bytesOf(...texts: string[]): number {
  return texts.reduce((sum, text) => sum + Buffer.byteLength(text), 0)
}

export function retentionTerm({ retentionDays }: Policy, from: Date): Date | null {
  return retentionDays ? new Date(from.getTime() + retentionDays * dayMs) : null
}

export function expiryOf({ retainedUntil, fixedExpiresAt }: SpaceRow): Date | null {
  if (!retainedUntil || !fixedExpiresAt) return retainedUntil ?? fixedExpiresAt
  return retainedUntil < fixedExpiresAt ? retainedUntil : fixedExpiresAt
}

export function hasExpired(space: SpaceRow, now: Date): boolean {
  const expiry = expiryOf(space)
  return expiry !== null && expiry <= now
}

export function requireOpen(space: SpaceRow): void {
  if (space.closedAt) throw new Refusal('conflict', 'This Plan is closed. A maintainer can reopen it.')
}

export function requireUnfrozen(space: SpaceRow): void {
  if (!space.frozenAt) return
  throw new Refusal(
    'conflict',
    "The server's owner has frozen this Plan. It can be read, and only they can unfreeze it.",
  )
}

/** Records one write at `at` on the space, or refuses it and leaves the space as it was. */
export function recordWrite(space: SpaceRow, growth: Growth, policy: Policy, at: Date): void {
  const { bytes = 0, comments = 0, revisions = 0 } = growth
  // Only growth is refused: a space over a lowered quota can still be resolved, closed and deleted.
  if (revisions > 0 && space.latestRevision + revisions > policy.maxRevisionsPerSpace) {
    throw overQuota(`${policy.maxRevisionsPerSpace} revisions`, 'PLANHOUSE_MAX_REVISIONS_PER_SPACE')
  }
  if (comments > 0 && space.commentCount + comments > policy.maxCommentsPerSpace) {
    throw overQuota(`${policy.maxCommentsPerSpace} comments`, 'PLANHOUSE_MAX_COMMENTS_PER_SPACE')
  }
  if (bytes > 0 && space.storedBytes + bytes > policy.maxSpaceBytes) {
    throw overQuota(`${formatBytes(policy.maxSpaceBytes)} in all`, 'PLANHOUSE_MAX_SPACE_BYTES')
  }
  space.latestRevision += revisions
  space.commentCount += comments
  space.storedBytes += bytes
  space.version += 1
  space.updatedAt = at
  space.retainedUntil = retentionTerm(policy, at)
}

function overQuota(limit: string, setting: string): Refusal {
  return new Refusal(
    'quota_exceeded',
    `A Plan may hold ${limit}, and this would pass that. Share it anew, or ask the owner to raise ${setting}.`,
  )
}

/** Returns a `catch` handler that turns the failure of `chargeStorage` into a refusal. */
export function explainStorageFull({ maxTotalBytes }: Policy): (error: unknown) => never {
  return (error) => {
    if (!isStorageFull(error)) throw error
    throw new Refusal(
      'storage_full',
      `This server's Plans may take ${formatBytes(maxTotalBytes)} in all, and this would pass that. ` +
        'Unshare old Plans, or ask the owner to raise PLANHOUSE_MAX_TOTAL_BYTES.',
    )
  }
}
