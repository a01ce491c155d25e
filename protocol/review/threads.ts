import type { DecryptedComment, ReadableComment } from './comment.ts'

export interface Thread {
  /** The id that replies name. It stays when the first comment is deleted. */
  id: string
  first: DecryptedComment
  replies: ReadableComment[]
  /** The revision that its first author was reading. */
  revision: number
}

export function inServerOrder(a: DecryptedComment, b: DecryptedComment): number {
  const [left, right] = a.createdAt === b.createdAt ? [a.id, b.id] : [a.createdAt, b.createdAt]
  return left < right ? -1 : 1
}

/** Groups the comments of all revisions, oldest first. A reply whose thread is gone starts that thread again. */
export function buildThreads(comments: Iterable<DecryptedComment>): Thread[] {
  const threads: Thread[] = []
  const threadOf = new Map<string, Thread>()
  const sorted = [...comments].sort(inServerOrder)
  const ids = new Set(sorted.map(({ id }) => id))
  for (const comment of sorted) {
    const replyTo = comment.payload?.replyTo
    let thread = replyTo ? threadOf.get(replyTo) : undefined
    if (thread && comment.payload) {
      thread.replies.push(comment)
    } else {
      const revision = Math.min(comment.payload?.seenRevision || comment.revision, comment.revision)
      thread = { id: replyTo && !ids.has(replyTo) ? replyTo : comment.id, first: comment, replies: [], revision }
      threads.push(thread)
      threadOf.set(thread.id, thread)
    }
    threadOf.set(comment.id, thread)
  }
  return threads
}

/** The words that a thread is on; empty if it is about the whole Plan. */
export function quoteOf({ first: { payload } }: Thread): string {
  return payload && (payload.type === 'comment' || payload.replyTo) ? (payload.originalText ?? '') : ''
}

/** Threads go on to later revisions. A verdict does not, unless people went on talking about it. */
export function belongsOn(thread: Thread, revision: number): boolean {
  const staysBehind = thread.first.payload?.verdict && thread.replies.length === 0
  return staysBehind ? thread.revision === revision : thread.revision <= revision
}
