import { recordDecision } from '../../db/decisions.ts'
import { findComment, type LiveCommentRow, listThread, updateComments } from '../../db/plans/comments.ts'
import type { SpaceRow } from '../../db/plans/spaces.ts'
import { Refusal } from '../../protocol/errors.ts'
import { uuidPattern } from '../../protocol/plans/link.ts'
import type { Comment } from '../../protocol/plans/replies.ts'
import type { CommentEdit } from '../../protocol/plans/requests.ts'
import type { Named } from '../../protocol/usage/report.ts'
import type { Context } from '../context.ts'
import { hashSecret } from '../http/secrets.ts'
import type { Access } from './access.ts'
import { commentQuota } from './comment-quota.ts'
import { editSpace, type SpaceEdit } from './space-edit.ts'
import { bytesOf, requireOpen } from './space-rules.ts'
import { endStanding } from './standing-verdicts.ts'
import { toComment } from './wire.ts'

export function setResolved(context: Context, access: Access, id: string, resolved: boolean): Promise<Comment> {
  return editSpace(context, access, async (space, edit) => {
    requireOpen(space)
    const comment = await requireComment(edit, space, id)
    const updatedAt = edit.record(space)
    await updateComments(edit.tx, [id], { resolved, updatedAt, version: space.version })
    return toComment({ ...comment, resolved, updatedAt })
  })
}

/** What a caller shows to prove that they wrote a comment. */
interface Authorship {
  authorSecret?: string | undefined
  /** Who is signed in. */
  person: Named | undefined
}

export function editComment(
  context: Context,
  access: Access,
  id: string,
  request: CommentEdit & Authorship,
): Promise<Comment> {
  const { ciphertext, replyTo, isReminder = false } = request
  return editSpace(context, access, async (space, edit) => {
    requireOpen(space)
    const comment = await requireComment(edit, space, id)
    if (!isAuthor(comment, request)) {
      const how = comment.personId ? 'while they are signed in' : 'from the browser that wrote it'
      throw new Refusal('forbidden', `Only its author can edit a comment, ${how}.`)
    }
    const bytes = bytesOf(ciphertext) - bytesOf(comment.ciphertext)
    const checkQuota = await commentQuota(edit, bytes)
    checkQuota(space, bytes)
    const at = edit.record(space, { bytes })
    const change = { ciphertext, isReminder, updatedAt: at, editedAt: at, version: space.version }
    await updateComments(edit.tx, [id], { ...change, replyTo: replyTo ?? comment.replyTo })
    await recordDecision(edit.tx, at, { kind: 'comment_edited', subject: id })
    return toComment({ ...comment, ...change })
  })
}

/** This works in a closed space too, so that a secret that was pasted by mistake can always be removed. */
export function deleteComment(context: Context, access: Access, id: string, caller: Authorship): Promise<void> {
  return editSpace(context, access, async (space, edit) => {
    const comment = await requireComment(edit, space, id)
    const isOwn = isAuthor(comment, caller)
    if (!isOwn && access.scope !== 'maintainer') {
      throw new Refusal('forbidden', 'Only its author or a maintainer can delete a comment.')
    }
    // Reminders only point to their thread, so they go with the last of its other comments.
    const thread = await listThread(edit.tx, comment)
    const endsThread = !comment.isReminder && thread.every((other) => other.id === id || other.isReminder)
    const deleted = endsThread ? thread : [comment]
    const bytes = bytesOf(...deleted.map(({ ciphertext }) => ciphertext))
    const updatedAt = edit.record(space, { comments: -deleted.length, bytes: -bytes })
    const ids = deleted.map((row) => row.id)
    await updateComments(edit.tx, ids, { ciphertext: null, updatedAt, version: space.version })
    // A maintainer can delete the words of a request for changes, but only its person can take it back.
    if (comment.standing === 'approve' || (comment.standing && isOwn)) {
      await endStanding(edit, comment, space.version, updatedAt)
    }
    const decisions = ids.map((subject) => ({ kind: 'comment_deleted', subject }) as const)
    await recordDecision(edit.tx, updatedAt, decisions)
  })
}

async function requireComment({ tx }: SpaceEdit, space: SpaceRow, id: string): Promise<LiveCommentRow> {
  const comment = uuidPattern.test(id) && (await findComment(tx, space.id, id))
  if (comment) return comment
  throw new Refusal('not_found', 'This Plan has no such comment. It may have been deleted.')
}

/** A browser's secret outlasts a sign-in, so it says nothing about a comment that has a person. */
function isAuthor(comment: LiveCommentRow, { authorSecret, person }: Authorship): boolean {
  if (comment.personId) return comment.personId === person?.id
  return authorSecret !== undefined && hashSecret(authorSecret) === comment.authorId
}
