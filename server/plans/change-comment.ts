import { findComment, saveComment } from '../../db/plans/comments.ts'
import type { SpaceRow } from '../../db/plans/spaces.ts'
import { Refusal } from '../../protocol/errors.ts'
import { uuidPattern } from '../../protocol/plans/link.ts'
import type { Comment } from '../../protocol/plans/replies.ts'
import type { CommentEdit } from '../../protocol/plans/requests.ts'
import type { Context } from '../context.ts'
import { type Access, hashSecret } from './access.ts'
import { commentRoom } from './comment-room.ts'
import { editSpace, type SpaceEdit } from './space-edit.ts'
import { bytesOf, requireOpen } from './space-rules.ts'
import { isLive, type LiveCommentRow, toComment } from './wire.ts'

export function setResolved(context: Context, access: Access, id: string, resolved: boolean): Promise<Comment> {
  return editSpace(context, access, async (space, edit) => {
    requireOpen(space)
    const comment = await requireComment(edit, space, id)
    const updatedAt = edit.record(space)
    const changed = { ...comment, resolved, updatedAt, version: space.version }
    edit.atCommit(saveComment(edit.tx, changed))
    return toComment(changed)
  })
}

export function editComment(context: Context, access: Access, id: string, request: CommentEdit): Promise<Comment> {
  const { ciphertext, authorSecret } = request
  return editSpace(context, access, async (space, edit) => {
    requireOpen(space)
    const comment = await requireComment(edit, space, id)
    requireAuthor(comment, authorSecret, 'Only its author can edit a comment, from the browser that wrote it.')
    const bytes = bytesOf(ciphertext) - bytesOf(comment.ciphertext)
    const takeRoom = await commentRoom(edit, bytes)
    takeRoom(space, bytes)
    const updatedAt = edit.record(space, { bytes })
    const changed = { ...comment, ciphertext, updatedAt, editedAt: updatedAt, version: space.version }
    edit.atCommit(saveComment(edit.tx, changed))
    return toComment(changed)
  })
}

/** Works on a closed space too: a secret that was pasted by mistake must be able to go. */
export function deleteComment(context: Context, access: Access, id: string, authorSecret?: string): Promise<void> {
  return editSpace(context, access, async (space, edit) => {
    const comment = await requireComment(edit, space, id)
    if (access.scope !== 'maintainer') {
      requireAuthor(comment, authorSecret, 'Only its author or a maintainer can delete a comment.')
    }
    const updatedAt = edit.record(space, { comments: -1, bytes: -bytesOf(comment.ciphertext) })
    edit.atCommit(saveComment(edit.tx, { ...comment, ciphertext: null, updatedAt, version: space.version }))
  })
}

async function requireComment({ tx }: SpaceEdit, space: SpaceRow, id: string): Promise<LiveCommentRow> {
  const comment = uuidPattern.test(id) && (await findComment(tx, space.id, id))
  if (comment && isLive(comment)) return comment
  throw new Refusal('not_found', 'This Plan has no such comment. It may have been deleted.')
}

function requireAuthor(comment: LiveCommentRow, authorSecret: string | undefined, refusal: string): void {
  if (!authorSecret || hashSecret(authorSecret) !== comment.authorId) throw new Refusal('forbidden', refusal)
}
