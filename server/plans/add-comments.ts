import { randomUUID } from 'node:crypto'
import { type CommentRow, findCommentsByRequest, insertComments, type LiveCommentRow } from '../../db/plans/comments.ts'
import { Refusal } from '../../protocol/errors.ts'
import type { Comment } from '../../protocol/plans/replies.ts'
import type { NewComment } from '../../protocol/plans/requests.ts'
import { rowBytes } from '../../protocol/plans/storage.ts'
import type { Named } from '../../protocol/usage/report.ts'
import type { Context } from '../context.ts'
import { hashSecret } from '../http/secrets.ts'
import type { Access } from './access.ts'
import { groupCommitted } from './batching.ts'
import { commentQuota } from './comment-quota.ts'
import { requireRevision } from './revisions.ts'
import { editSpaces, type SpaceEdit } from './space-edit.ts'
import { bytesOf, requireOpen } from './space-rules.ts'
import { checkAttestation, makeStanding } from './standing-verdicts.ts'
import { isLive, toComment } from './wire.ts'

interface CommentPost {
  access: Access
  /** If this is 0, the comment goes on the revision that is the latest at the commit. */
  revision: number
  request: NewComment
  /** Who is signed in. */
  person: Named | undefined
}

/** Comments that arrive together share one transaction and one flush to disk. Each is answered after that flush. */
export function createCommentAdder(context: Context): (post: CommentPost) => Promise<Comment> {
  const commit = (posts: readonly CommentPost[]): Promise<(Comment | Refusal)[]> => {
    const accesses = posts.map((post) => post.access)
    return editSpaces(context, accesses, (edit) => addComments(edit, posts)).catch(async (error) => {
      if (!(error instanceof Refusal)) throw error
      if (posts.length === 1) return [error]
      // The server's storage has no room for the whole batch, but it may have for some of the comments.
      return (await Promise.all(posts.map((post) => commit([post])))).flat()
    })
  }
  return groupCommitted<CommentPost, Comment>(commit)
}

async function addComments(edit: SpaceEdit, posts: readonly CommentPost[]): Promise<(Comment | Refusal)[]> {
  const known = await findRetried(edit, posts)
  const checkQuota = await commentQuota(edit, bytesOf(...posts.map(({ request }) => request.ciphertext)))
  const added: CommentRow[] = []
  const verdicts: (() => Promise<void>)[] = []
  const results = posts.map((post): LiveCommentRow | Refusal => {
    try {
      const { spaceId } = post.access
      const space = edit.spaceOf(post.access)
      const { person, request } = post
      const { requestId, verdictOn, decision } = request
      checkAttestation(request, person)
      const earlier = requestId && known.find((row) => row.requestId === requestId && row.spaceId === spaceId)
      if (earlier && isLive(earlier)) return earlier
      if (earlier) throw new Refusal('conflict', 'This comment was posted, and has been deleted since.')
      requireOpen(space)
      const revision = post.revision || space.latestRevision
      requireRevision(revision, space)
      if (person && verdictOn) requireRevision(verdictOn, space)
      const bytes = bytesOf(request.ciphertext)
      checkQuota(space, bytes)
      const at = edit.record(space, { comments: 1, bytes: rowBytes + bytes })
      const row = newRow(post, revision, space.version, at)
      added.push(row)
      if (requestId) known.push(row)
      if (person && verdictOn && decision) {
        verdicts.push(() => makeStanding(edit, row, person, { decision, revision: verdictOn }))
      }
      return row
    } catch (error) {
      if (error instanceof Refusal) return error
      throw error
    }
  })
  // The rows usually go with the commit, which saves a round trip. A verdict needs its row before that.
  if (verdicts.length > 0) await insertComments(edit.tx, added)
  else if (added.length > 0) edit.atCommit(insertComments(edit.tx, added))
  for (const record of verdicts) await record()
  return results.map((result) => (result instanceof Refusal ? result : toComment(result)))
}

async function findRetried({ tx }: SpaceEdit, posts: readonly CommentPost[]): Promise<CommentRow[]> {
  const wanted = posts.flatMap(({ access, request: { requestId } }) =>
    requestId ? [{ spaceId: access.spaceId, requestId }] : [],
  )
  return wanted.length > 0 ? Array.from(await findCommentsByRequest(tx, wanted)) : []
}

function newRow({ access, request, person }: CommentPost, revision: number, version: number, at: Date): LiveCommentRow {
  return {
    id: randomUUID(),
    spaceId: access.spaceId,
    revision,
    ciphertext: request.ciphertext,
    resolved: false,
    linkId: access.linkId,
    authorId: request.authorSecret ? hashSecret(request.authorSecret) : null,
    requestId: request.requestId ?? null,
    replyTo: request.replyTo ?? null,
    isReminder: request.isReminder ?? false,
    verdictOn: request.verdictOn ?? null,
    personId: person?.id ?? null,
    personName: person?.name ?? null,
    standing: null,
    version,
    createdAt: at,
    updatedAt: at,
    editedAt: null,
  }
}
