import { randomId } from '../../protocol/encryption.ts'
import { hasCode } from '../../protocol/errors.ts'
import type { Comment } from '../../protocol/plans/replies.ts'
import type { CommentContent } from '../../protocol/plans/requests.ts'
import { type DecryptedComment, decryptComment, encryptComment } from '../../protocol/review/comment.ts'
import { composeComment, saysTheSame, subjectOf, type Words } from '../../protocol/review/compose.ts'
import { hasOutdatedQuote, type Thread } from '../../protocol/review/threads.ts'
import type { Draft } from './drafts.ts'
import type { OpenSpace } from './open-space.ts'
import type { Visit } from './visit.tsx'

/**
 * Posts a draft on the latest revision, whichever was being read, and returns the id of its thread. The draft is
 * removed only once the server has the comment. An edit of a comment that was deleted meanwhile is posted anew.
 */
export async function post(visit: Visit, draft: Draft): Promise<string> {
  const { space, identity, drafts } = visit
  const words = { subject: draft.subject, displayName: identity.name, text: draft.text }
  const id = await space.change(async () => {
    const edited = space.comments.get(draft.editOf ?? '')
    const stored = edited ?? (await addOnce(visit, draft, await encrypted(space, words, space.summary.latestRevision)))
    // If an earlier try had arrived after all, the server still has the words that the draft had then.
    if (!saysTheSame(stored, words)) await replace(visit, stored, words)
    const thread = space.threads.find(({ id }) => id === draft.threadId)
    if (!edited && thread?.first.resolved) await setResolved(space, thread, false)
    return thread?.id ?? draft.subject.replyTo ?? stored.id
  })
  identity.rename(identity.name)
  drafts.remove(draft)
  return id
}

async function addOnce(
  { space, identity, drafts }: Visit,
  draft: Draft,
  content: CommentContent,
): Promise<DecryptedComment> {
  const send = async (requestId: string): Promise<Comment> => {
    await drafts.update(draft, { requestId })
    return space.client.addComment({ ...content, requestId, authorSecret: identity.secret })
  }
  const stored = await send(draft.requestId ?? randomId()).catch(async (error) => {
    if (!hasCode(error, 'conflict')) throw error
    await space.sync()
    // In an open space, a conflict means that the comment which an earlier try made has been deleted.
    if (!space.isOpen) throw error
    return send(randomId())
  })
  return decryptComment(space.cipher, stored)
}

async function replace({ space, identity }: Visit, { id, revision }: Comment, words: Words): Promise<void> {
  await space.client.editComment(id, { ...(await encrypted(space, words, revision)), authorSecret: identity.secret })
}

function encrypted(
  { cipher }: OpenSpace,
  { subject, ...words }: Words,
  latestRevision: number,
): Promise<CommentContent> {
  return encryptComment(cipher, composeComment(subject, { ...words, latestRevision, now: new Date() }))
}

const savedAgain = new WeakSet<DecryptedComment>()

/**
 * Version 0.1 put a copy of a comment into each reply, and only the reply's author can take it out. So this browser
 * saves its own replies again, without the copy, once the original has been edited or deleted.
 */
export function removeOutdatedQuotes(visit: Visit): void {
  for (const thread of visit.space.threads) {
    for (const reply of [thread.first, ...thread.replies]) {
      const isMine = reply.authorId === visit.identity.id
      if (!reply.payload || !isMine || !hasOutdatedQuote(reply, thread) || savedAgain.has(reply)) continue
      savedAgain.add(reply)
      const words = { subject: subjectOf(reply), displayName: reply.payload.displayName, text: reply.text }
      // After a failure the reply keeps its warning, and the next change to the threads tries again.
      replace(visit, reply, words).catch(() => savedAgain.delete(reply))
    }
  }
}

/** Marks the replies too, because wld shows each comment's own state. */
export function setResolved(space: OpenSpace, { first, replies }: Thread, resolved: boolean): Promise<void> {
  return space.change(async (client) => {
    const set = ({ id }: Comment): Promise<void> => client.setCommentState(id, resolved ? 'resolve' : 'reopen')
    await Promise.all(replies.filter((reply) => reply.resolved !== resolved).map(set))
    // The first comment goes last, so that a thread whose replies failed still offers the same button.
    await set(first)
  })
}
