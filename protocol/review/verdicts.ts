import type { Decision, DecryptedComment, ReadableComment } from './comment.ts'
import { inServerOrder } from './threads.ts'

export interface Verdict {
  comment: ReadableComment
  decision: Decision
  revision: number
  /** False if it was given on another revision, or on other content under this number. */
  counts: boolean
}

/** Each author's last verdict on this revision or, failing that, their last on any. */
export function verdictsOn(comments: Iterable<DecryptedComment>, revision: number, hash: string): Verdict[] {
  const byAuthor = new Map<string, Verdict>()
  for (const comment of [...comments].filter(({ payload }) => payload?.verdict).sort(inServerOrder)) {
    const verdict = comment.payload?.verdict
    if (!comment.payload || !verdict) continue
    // The server vouches for `authorId`, so nobody can overrule another by taking their name.
    const author = comment.authorId ?? `name:${comment.payload.displayName}`
    const counts = verdict.revision === revision && verdict.hash === hash
    if (counts || !byAuthor.get(author)?.counts) {
      byAuthor.set(author, { comment, decision: verdict.decision, revision: verdict.revision, counts })
    }
  }
  return [...byAuthor.values()]
}

/** A request for changes wins over any number of approvals. */
export function outcomeOf(verdicts: Verdict[]): Decision | undefined {
  const decisions = verdicts.filter(({ counts }) => counts).map(({ decision }) => decision)
  return decisions.includes('request_changes') ? 'request_changes' : decisions[0]
}
