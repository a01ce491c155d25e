import { randomId } from '../../protocol/encryption.ts'
import { hasCode } from '../../protocol/errors.ts'
import type { Comment } from '../../protocol/plans/replies.ts'
import type { CommentContent } from '../../protocol/plans/requests.ts'
import { type DecryptedComment, decryptComment, encryptComment } from '../../protocol/review/comment.ts'
import { composeComment, saysTheSame, subjectOf, type Words } from '../../protocol/review/compose.ts'
import { missedByWld } from '../../protocol/review/hand-over.ts'
import { setThreadResolved } from '../../protocol/review/set-resolved.ts'
import { hasOutdatedQuote, type Thread } from '../../protocol/review/threads.ts'
import { loadModule } from '../ui/transport.ts'
import type { Draft } from './drafts.ts'
import type { OpenSpace } from './open-space.ts'
import type { Visit } from './visit.tsx'
import { visitor } from './visitor.tsx'

/**
 * Posts a draft on the latest revision, whichever was being read, and returns the id of its thread. The draft is
 * removed only once the server has the comment. An edit of a comment that was deleted meanwhile is posted anew.
 */
export async function post(visit: Visit, draft: Draft): Promise<string> {
  const { space, identity, drafts } = visit
  const words = { subject: draft.subject, displayName: identity.signature, text: draft.text }
  const id = await space.change(async () => {
    const edited = space.comments.get(draft.editOf ?? '')
    const verdict = !edited && draft.subject.verdict
    // The threads go first, because an agent that waits for the verdict pulls as soon as it arrives.
    if (verdict && verdict.decision === 'request_changes') await handOverMissed(visit, identity.id)
    const stored = edited ?? (await addOnce(visit, draft, await encrypted(space, words, space.summary.latestRevision)))
    // If an earlier try had arrived after all, the server still has the words that the draft had then.
    if (!saysTheSame(stored, words)) await replace(visit, stored, words)
    if (verdict) await resolveUnmarkedVerdicts(visit)
    const thread = space.threads.find(({ id }) => id === draft.threadId)
    if (!edited && thread?.first.resolved) await setResolved(space, thread, false)
    return thread?.id ?? draft.subject.replyTo ?? stored.id
  })
  identity.rename(identity.name)
  drafts.remove(draft)
  return id
}

/** Brings the open threads that wld would miss to the latest revision. `judgingAuthor` is about to give a verdict. */
export async function handOverMissed(visit: Visit, judgingAuthor?: string): Promise<void> {
  const { space } = visit
  await space.sync()
  const missed = missedByWld(space.threads, space.summary.latestRevision, space.links, judgingAuthor)
  if (missed.length > 0) await (await loadModule(() => import('../comments/hand-over.ts'))).handOver(visit, missed)
}

/** The server cannot tell that a comment from version 0.1 is a verdict, and would go on listing it to wld as open. */
async function resolveUnmarkedVerdicts({ space, identity }: Visit): Promise<void> {
  for (const { id, payload, authorId, verdictOn, resolved } of space.comments.values()) {
    const isUnmarked = payload?.verdict && !verdictOn && authorId === identity.id
    if (isUnmarked && !resolved) await space.client.setCommentState(id, 'resolve')
  }
}

async function addOnce(
  { space, identity, drafts }: Visit,
  draft: Draft,
  content: CommentContent,
): Promise<DecryptedComment> {
  const { person } = visitor
  const send = async (requestId: string): Promise<Comment> => {
    await drafts.update(draft, { requestId })
    // The server learns which way a verdict goes only if it is to vouch for it.
    const signed = person && { personId: person.id, decision: draft.subject.verdict?.decision }
    return space.client.addComment({ ...content, ...signed, requestId, authorSecret: identity.secret })
  }
  const stored = await send(draft.requestId ?? randomId()).catch(async (error) => {
    // The cause may be that this browser has signed in or out in another tab.
    void visitor.refresh()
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

export function setResolved(space: OpenSpace, thread: Thread, resolved: boolean): Promise<void> {
  return space.change((client) => setThreadResolved(client, thread, resolved))
}
