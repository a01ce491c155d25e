import type { DecryptedComment, ReadableComment } from './comment.ts'

export interface Thread {
  /** The id that replies name. It stays when the first comment is deleted. */
  id: string
  first: DecryptedComment
  replies: ReadableComment[]
  /** The revision that the thread's first author was reading. */
  revision: number
}

/** Sorts comments oldest first, and keeps one of each: the server may list a comment under several revisions. */
export function inServerOrder(comments: Iterable<DecryptedComment>): DecryptedComment[] {
  const byId = new Map([...comments].map((comment) => [comment.id, comment]))
  return [...byId.values()].sort((a, b) => {
    const isOlder = a.createdAt === b.createdAt ? a.id < b.id : a.createdAt < b.createdAt
    return isOlder ? -1 : 1
  })
}

/** Groups the comments of all revisions, oldest first. A reply whose thread is gone starts that thread again. */
export function buildThreads(comments: Iterable<DecryptedComment>): Thread[] {
  const threads: Thread[] = []
  const threadOf = new Map<string, Thread>()
  const sorted = inServerOrder(comments)
  const ids = new Set(sorted.map(({ id }) => id))
  for (const comment of sorted) {
    const replyTo = comment.payload?.replyTo
    let thread = replyTo ? threadOf.get(replyTo) : undefined
    if (thread && comment.payload) {
      thread.replies.push(comment)
    } else {
      const id = replyTo && !ids.has(replyTo) ? replyTo : comment.id
      thread = { id, first: comment, replies: [], revision: revisionSeenIn(comment) }
      threads.push(thread)
      threadOf.set(thread.id, thread)
    }
    threadOf.set(comment.id, thread)
  }
  return threads
}

/** The revision that a comment's place refers to. It cannot be later than the one that the comment is stored on. */
export function revisionSeenIn({ payload, revision }: DecryptedComment): number {
  return Math.min(payload?.seenRevision || revision, revision)
}

/** The words that a thread is on; empty if it is about the whole Plan. */
export function quoteOf({ first: { payload } }: Pick<Thread, 'first'>): string {
  return payload && (payload.type === 'comment' || payload.replyTo) ? (payload.originalText ?? '') : ''
}

/** A verdict that nobody has replied to is listed with the verdicts, and is not counted as an open comment. */
function isLoneVerdict({ first, replies }: Thread): boolean {
  return Boolean(first.payload?.verdict) && replies.length === 0
}

/** A revision's note that nobody has replied to is not counted as an open comment either. */
export function isLoneNote({ first, replies }: Thread): boolean {
  return Boolean(first.payload?.isNote) && replies.length === 0
}

/** Whether a thread counts among the open or the resolved comments. */
export function isCounted(thread: Thread): boolean {
  return !isLoneVerdict(thread) && !isLoneNote(thread)
}

/** Whether a reply says only that its thread is still open. */
export function isBareReminder(comment: DecryptedComment): boolean {
  return Boolean(comment.payload?.stillOpen && !comment.text)
}

/** The notes of one revision, oldest first. */
export function notesOn(threads: Thread[], revision: number): ReadableComment[] {
  return threads.flatMap(({ first }) => (first.payload?.isNote && revisionSeenIn(first) === revision ? [first] : []))
}

/** Whether wld's pull lists a thread. It lists only those that have a comment on the latest revision. */
export function reachesWld(thread: Thread, latestRevision: number): boolean {
  return [thread.first, ...thread.replies].some((it) => it.revision >= latestRevision && !hasOutdatedQuote(it, thread))
}

/** Whether anyone wrote anything in a thread. Only a verdict with neither a note nor a reply has no words. */
export function hasWords(thread: Thread): boolean {
  return !isLoneVerdict(thread) || Boolean(thread.first.payload && thread.first.text)
}

/** A thread with words goes on to every later revision. A verdict without any stays on its own, as does a note. */
export function belongsOn(thread: Thread, revision: number): boolean {
  return hasWords(thread) && !isLoneNote(thread) ? thread.revision <= revision : thread.revision === revision
}

/**
 * Whether a reply holds words that the comment it answers no longer has, because that was edited or deleted. Only
 * replies that version 0.1 wrote can: they quote that comment, up to its first 2,000 characters.
 */
export function hasOutdatedQuote({ payload }: DecryptedComment, { first }: Pick<Thread, 'first'>): boolean {
  const excerpt = payload?.parent?.excerpt
  if (excerpt === undefined) return false
  const body = first.id === payload?.replyTo ? first.payload?.body : undefined
  return excerpt.endsWith('…') ? !body?.startsWith(excerpt.slice(0, -1)) : body !== excerpt
}
