import type { Link } from '../plans/replies.ts'
import { isBareReminder, isCounted, reachesWld, type Thread } from './threads.ts'
import { verdictsOn } from './verdicts.ts'

/**
 * The open threads that wld's pull would miss. The note of a request for changes is one, unless it was replaced, is
 * about to be by `judgingAuthor`, or came through a link that is revoked.
 */
export function missedByWld(
  threads: Thread[],
  latestRevision: number,
  links: Pick<Link, 'id' | 'revokedAt'>[],
  judgingAuthor?: string,
): Thread[] {
  const firsts = threads.map(({ first }) => first)
  const requests = verdictsOn(firsts, latestRevision, '', links).flatMap(({ comment, decision, reason }) =>
    decision === 'request_changes' && reason === 'stale' && comment.text ? [comment] : [],
  )
  const isStanding = ({ first }: Thread): boolean =>
    requests.some((request) => request === first && (!judgingAuthor || request.authorId !== judgingAuthor))
  return threads.filter((thread) => {
    const { first, replies } = thread
    if (!first.payload || first.resolved || reachesWld(thread, latestRevision)) return false
    return first.payload.verdict && replies.every(isBareReminder) ? isStanding(thread) : isCounted(thread)
  })
}
