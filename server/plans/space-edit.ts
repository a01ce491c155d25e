import { revokedAmong } from '../../db/plans/links.ts'
import { lockSpaces, type SpaceRow, saveSpaces } from '../../db/plans/spaces.ts'
import { chargeStorage } from '../../db/plans/storage.ts'
import { type OpenTransaction, transact } from '../../db/plans/transaction.ts'
import type { Context } from '../context.ts'
import { diskFull } from '../http/replies.ts'
import { type Access, linkRefused, spaceGone } from './access.ts'
import { explainStorageFull, type Growth, hasExpired, recordWrite, requireUnfrozen } from './space-rules.ts'

/** Locked spaces inside a transaction. What `record` changes is saved and announced at its end. */
export interface SpaceEdit extends OpenTransaction {
  locked: SpaceRow[]
  /** Returns the caller's space, unless it is frozen or gone, or the link has been revoked since it was checked. */
  spaceOf(access: Access): SpaceRow
  /** Counts a write against the quotas, and returns its time. */
  record(space: SpaceRow, growth?: Growth): Date
}

/** Every change to an existing space goes through here. */
export function editSpaces<T>(
  context: Context,
  accesses: readonly Access[],
  work: (edit: SpaceEdit) => T | Promise<T>,
): Promise<T> {
  const policy = context.policy()
  const [spaceIds, linkIds] = [accesses.map((access) => access.spaceId), accesses.map((access) => access.linkId)]
  return transact(
    context.sql,
    (tx) => [lockSpaces(tx, spaceIds), revokedAmong(tx, linkIds)],
    async ({ tx, atCommit }, [locked, revoked]) => {
      const now = context.now()
      const spaces = new Map(locked.map((space) => [space.id, space]))
      const changed = new Set<SpaceRow>()
      let addedBytes = 0
      const result = await work({
        tx,
        atCommit,
        locked,
        spaceOf({ spaceId, linkId }) {
          const space = spaces.get(spaceId)
          if (!space || hasExpired(space, now)) throw spaceGone()
          if (revoked.some(({ id }) => id === linkId)) throw linkRefused()
          requireUnfrozen(space)
          return space
        },
        record(space, growth = {}) {
          if ((growth.bytes ?? 0) > 0 && context.isDiskFull()) throw diskFull()
          // The time is later than that of the last write, even if this server's clock is behind another's.
          const at = changed.has(space) ? space.updatedAt : new Date(Math.max(+now, +space.updatedAt + 1))
          recordWrite(space, growth, policy, at)
          changed.add(space)
          addedBytes += growth.bytes ?? 0
          return at
        },
      })
      if (changed.size > 0) atCommit(saveSpaces(tx, [...changed]))
      if (addedBytes !== 0) atCommit(chargeStorage(tx, addedBytes, policy.maxTotalBytes))
      return result
    },
  ).catch(explainStorageFull(policy))
}

export function editSpace<T>(
  context: Context,
  access: Access,
  work: (space: SpaceRow, edit: SpaceEdit) => T | Promise<T>,
): Promise<T> {
  return editSpaces(context, [access], (edit) => work(edit.spaceOf(access), edit))
}
