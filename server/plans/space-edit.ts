import type { Transaction } from '../../db/connection.ts'
import { revokedAmong } from '../../db/plans/links.ts'
import { lockSpaces, type SpaceRow, saveSpaces } from '../../db/plans/spaces.ts'
import { chargeStorage } from '../../db/plans/storage.ts'
import type { Context } from '../context.ts'
import { type Access, linkRefused, spaceGone } from './access.ts'
import { type Growth, hasExpired, recordWrite, storageFull } from './space-rules.ts'

/** Locked spaces inside a transaction. What `record` changes is saved and announced at its end. */
export interface SpaceEdit {
  tx: Transaction
  /** The caller's space. It refuses a link that was revoked, or a space that went, while the body was on its way. */
  spaceOf(access: Access): SpaceRow
  /** Counts a write against the quotas, and returns its time. */
  record(space: SpaceRow, growth?: Growth): Date
  /** Sends statements without waiting for them; the commit waits. */
  alsoRun(statements: Promise<unknown>): void
}

/** Every change to an existing space goes through here. */
export async function editSpaces<T>(
  context: Context,
  accesses: readonly Access[],
  work: (edit: SpaceEdit) => T | Promise<T>,
): Promise<T> {
  const [result] = await context.sql.begin(async (tx) => {
    const [locked, revoked] = await Promise.all([
      lockSpaces(tx, [...new Set(accesses.map((access) => access.spaceId))]),
      revokedAmong(tx, [...new Set(accesses.map((access) => access.linkId))]),
    ])
    const [policy, now] = [context.policy(), context.now()]
    const spaces = new Map(locked.map((space) => [space.id, space]))
    const changed = new Set<SpaceRow>()
    const statements: Promise<unknown>[] = []
    let addedBytes = 0

    const value = await work({
      tx,
      spaceOf({ spaceId, linkId }) {
        const space = spaces.get(spaceId)
        if (!space || hasExpired(space, now)) throw spaceGone()
        if (revoked.includes(linkId)) throw linkRefused()
        return space
      },
      record(space, growth = {}) {
        // Later than the last commit, even if this server's clock is behind another's.
        const at = changed.has(space) ? space.updatedAt : new Date(Math.max(+now, +space.updatedAt + 1))
        recordWrite(space, growth, policy, at)
        changed.add(space)
        addedBytes += growth.bytes ?? 0
        return at
      },
      alsoRun(running) {
        // If `work` goes on to refuse, nobody awaits these.
        running.catch(() => {})
        statements.push(running)
      },
    })

    if (changed.size > 0) statements.push(saveSpaces(tx, [...changed]))
    const charged = addedBytes === 0 || chargeStorage(tx, addedBytes, policy.maxTotalBytes)
    if (!(await Promise.all([...statements, charged])).at(-1)) throw storageFull(policy)
    return [value] as [T]
  })
  return result as T
}

export function editSpace<T>(
  context: Context,
  access: Access,
  work: (space: SpaceRow, edit: SpaceEdit) => T | Promise<T>,
): Promise<T> {
  return editSpaces(context, [access], (edit) => work(edit.spaceOf(access), edit))
}
