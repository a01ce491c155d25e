import type { Link } from '../plans/replies.ts'
import type { DecryptedComment, ReadableComment, VerdictDecision } from './comment.ts'
import { inServerOrder } from './threads.ts'

export interface Verdict {
  comment: ReadableComment
  decision: VerdictDecision
  revision: number
  counts: boolean
  /**
   * Why the verdict does not count: its link is revoked, its author has given another, it is on another revision, it
   * is on other content under this revision's number, or the server no longer holds it as its person's verdict.
   */
  reason?: 'revoked' | 'superseded' | 'stale' | 'other_content' | 'lapsed'
}

/**
 * Each author's last verdict on this revision or, failing that, their last on any. An author's other verdicts are
 * listed too while they have a note that is not resolved. A server other than Planhouse has no `links`.
 */
export function verdictsOn(
  comments: Iterable<DecryptedComment>,
  revision: number,
  hash: string,
  links: Pick<Link, 'id' | 'revokedAt'>[] = [],
): Verdict[] {
  const given = inServerOrder(comments).flatMap((comment) =>
    comment.payload?.verdict ? [{ comment, ...comment.payload.verdict }] : [],
  )
  type Given = (typeof given)[number]
  const isCurrent = (verdict?: Given): boolean => verdict?.revision === revision && verdict.hash === hash
  const standing = new Map<string, Given>()
  for (const verdict of given) {
    const author = authorOf(verdict.comment)
    if (isCurrent(verdict) || !isCurrent(standing.get(author))) standing.set(author, verdict)
    // Signing in and giving a verdict again replaces the one that the same browser gave under a typed name.
    if (verdict.comment.person) standing.delete(verdict.comment.authorId ?? '')
  }
  const revoked = new Set<string | undefined>(links.filter(({ revokedAt }) => revokedAt).map(({ id }) => id))
  return given.flatMap((verdict) => {
    const { comment, decision } = verdict
    const isSuperseded = standing.get(authorOf(comment)) !== verdict
    if (isSuperseded && (!comment.text || comment.resolved)) return []
    let reason: Verdict['reason']
    if (revoked.has(comment.linkId)) reason = 'revoked'
    else if (isSuperseded) reason = 'superseded'
    else if (comment.person && comment.standing !== decision) reason = 'lapsed'
    else if (verdict.revision !== revision) reason = 'stale'
    else if (verdict.hash !== hash) reason = 'other_content'
    return [{ comment, decision, revision: verdict.revision, counts: !reason, reason }]
  })
}

/** The server vouches for `person` and `authorId`, so nobody can overrule another by taking their name. */
function authorOf({ person, authorId, payload }: ReadableComment): string {
  return person?.id ?? authorId ?? `name:${payload.displayName}`
}

/** A request for changes wins over any number of approvals. */
export function outcomeOf(verdicts: Verdict[]): VerdictDecision | undefined {
  const decisions = verdicts.filter(({ counts }) => counts).map(({ decision }) => decision)
  return decisions.includes('request_changes') ? 'request_changes' : decisions[0]
}
