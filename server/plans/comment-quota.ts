import { commentBytesOf } from '../../db/plans/comments.ts'
import type { SpaceRow } from '../../db/plans/spaces.ts'
import { Refusal } from '../../protocol/errors.ts'
import { formatBytes } from '../../protocol/sizes.ts'
import type { SpaceEdit } from './space-edit.ts'

// All comments of a space go out in one reply, which the server and each browser hold in memory.
const maxCommentBytes = 16 * 1024 * 1024

/** Returns a function that counts bytes of comments added to a locked space, and refuses those that do not fit. */
export async function commentQuota(
  { tx, locked }: SpaceEdit,
  mostAdded: number,
): Promise<(space: SpaceRow, bytes: number) => void> {
  // Only a space that is larger than the limit can have comments that reach it.
  const large = locked.filter(({ storedBytes }) => storedBytes + mostAdded > maxCommentBytes).map(({ id }) => id)
  const used = large.length > 0 ? await commentBytesOf(tx, large) : new Map<string, number>()
  return ({ id }, bytes) => {
    const total = (used.get(id) ?? 0) + bytes
    if (bytes > 0 && total > maxCommentBytes) {
      const limit = formatBytes(maxCommentBytes)
      throw new Refusal('quota_exceeded', `The comments of a Plan may take ${limit}. Delete some, or share it anew.`)
    }
    used.set(id, total)
  }
}
