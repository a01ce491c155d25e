import { commentBytesOf } from '../../db/plans/comments.ts'
import type { SpaceRow } from '../../db/plans/spaces.ts'
import { Refusal } from '../../protocol/errors.ts'
import { formatBytes } from '../../protocol/sizes.ts'
import type { SpaceEdit } from './space-edit.ts'

// All comments of a space go out in one reply, which the server and each browser hold in memory.
const maxCommentBytes = 16 * 1024 * 1024

/** Call it before a write that adds comment text to locked spaces. It then refuses growth that one has no room for. */
export async function commentRoom(
  { tx, locked }: SpaceEdit,
  mostAdded: number,
): Promise<(space: SpaceRow, bytes: number) => void> {
  // Nearly every space is too small to need counting.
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
