// What a laptop writes into a review. Nothing here makes a verdict: only a person on the review page gives one.
import { randomId } from '../../protocol/encryption.ts'
import { Failure } from '../../protocol/errors.ts'
import {
  type DecryptedComment,
  decryptComment,
  encryptComment,
  maxCommentLength,
  maxNameLength,
} from '../../protocol/review/comment.ts'
import {
  aboutPlan,
  aboutRevision,
  aboutThread,
  composeComment,
  type Subject,
  saysTheSame,
} from '../../protocol/review/compose.ts'
import { setThreadResolved } from '../../protocol/review/set-resolved.ts'
import { buildThreads, notesOn, type Thread } from '../../protocol/review/threads.ts'
import { type Author, authorSecrets } from '../author.ts'
import type { ClientContext } from '../context.ts'
import { type FetchedDiscussion, fetchDiscussion } from '../discussion.ts'
import type { Target } from '../target.ts'
import { findThreads } from './find-threads.ts'

export interface Note {
  author: Author
  text: string
}

/** Throws unless these words can be posted. */
export function checkWords({ author: { name }, text }: Note): void {
  if (!text.trim()) throw new Failure('empty_comment', 'The text is empty. Write something.')
  if (text.trim().length > maxCommentLength) {
    const limit = maxCommentLength.toLocaleString('en')
    throw new Failure('too_large', `A comment can have ${limit} characters. Shorten this one, or post it in parts.`)
  }
  if (!name.trim() || name.trim().length > maxNameLength) {
    throw new Failure('bad_option', `A name has 1 to ${maxNameLength} characters. Give one with --name.`)
  }
}

async function post(
  { home }: ClientContext,
  target: Target,
  { author, text }: Note,
  subject: Subject,
  latestRevision: number,
): Promise<DecryptedComment> {
  checkWords({ author, text })
  const { client, cipher, link } = target
  const writing = { displayName: author.name, text, latestRevision, now: new Date() }
  const payload = composeComment({ ...subject, byAgent: author.isAgent || undefined }, writing)
  const authorSecret = (await authorSecrets(home))(link)
  const request = { ...(await encryptComment(cipher, payload)), authorSecret, requestId: randomId() }
  return decryptComment(cipher, await client.addComment(request, latestRevision))
}

/** Starts a thread on the whole Plan, or on one line. `file` names that line's file in a Plan of several. */
export async function addComment(
  context: ClientContext,
  target: Target,
  author: Author,
  text: string,
  { line, file }: { line?: number; file?: string } = {},
): Promise<{ id: string }> {
  if (line !== undefined && target.link.isSession) {
    throw new Failure('is_session', 'A Session has no lines. Comment on it without --line.')
  }
  // With a wrong key in the link, nobody could read the comment.
  const { revision, payloadCiphertext } = await target.client.revision((await target.client.space()).latestRevision)
  await target.cipher.decrypt(payloadCiphertext)
  const subject =
    line === undefined ? aboutPlan(revision) : await (await import('./about-line.ts')).aboutLine(target, line, file)
  const { id } = await post(context, target, { author, text }, subject, revision)
  return { id }
}

/** As on the page, a reply reopens a resolved thread, unless it is to `resolve` it. */
export async function addReply(
  context: ClientContext,
  target: Target,
  author: Author,
  id: string,
  text: string,
  { resolve: resolved = false }: { resolve?: boolean } = {},
): Promise<{ id: string; threadId: string; resolved: boolean }> {
  const { space, comments } = await fetchDiscussion(target)
  const [thread] = findThreads(comments, [id]) as [Thread]
  const { first, replies } = thread
  if (!first.payload) throw new Failure('unreadable_comment', `That comment takes no reply. ${first.reason}`)
  const subject = aboutThread(first)
  // If the thread ends in these very words, an earlier try has arrived.
  const earlier = replies.slice(-1).find((last) => saysTheSame(last, { subject, displayName: author.name, text }))
  const reply = earlier ?? (await post(context, target, { author, text }, subject, space.latestRevision))
  if (resolved || first.resolved) {
    await setThreadResolved(
      target.client,
      { first, replies: [...replies, ...(reply.payload ? [reply] : [])] },
      resolved,
    )
  }
  return { id: reply.id, threadId: thread.id, resolved }
}

/** Returns the threads' ids. If any id is wrong, nothing is changed. */
export async function resolveThreads(target: Target, ids: string[], resolved = true): Promise<string[]> {
  const threads = findThreads((await fetchDiscussion(target)).comments, ids)
  for (const thread of threads) await setThreadResolved(target.client, thread, resolved)
  return threads.map(({ id }) => id)
}

/** Adds a note to a revision, unless it has these words already. */
export async function addNote(
  context: ClientContext,
  target: Target,
  { space, comments }: FetchedDiscussion,
  revision: number,
  note: Note,
): Promise<void> {
  if (notesOn(buildThreads(comments), revision).some(({ text }) => text === note.text.trim())) return
  const { id } = await post(context, target, note, aboutRevision(revision), space.latestRevision)
  // wld's agent would take an open note for feedback.
  await target.client.setCommentState(id, 'resolve')
}
