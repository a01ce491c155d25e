import pLimit from 'p-limit'
import { hasCode } from '../protocol/errors.ts'
import { decryptLinks, type LabelledLink } from '../protocol/plans/labelled-links.ts'
import type { Changes, Participant, Space } from '../protocol/plans/replies.ts'
import { type DecryptedComment, decryptComment } from '../protocol/review/comment.ts'
import { outcomeOf, type Verdict } from '../protocol/review/verdicts.ts'
import type { Target } from './target.ts'

/** A space with the comments of all its revisions. RunWield's own server gives no `links` and no `version`. */
export interface FetchedDiscussion {
  space: Space
  comments: DecryptedComment[]
  links: LabelledLink[]
  participants: Participant[]
  version?: number
}

export const parallelRequests = 8

export async function fetchDiscussion(target: Target): Promise<FetchedDiscussion> {
  const { client, cipher } = target
  const { space, comments, links, participants, version } = await client.changes(0).catch((error) => {
    if (hasCode(error, 'not_found')) return fetchFromStockServer(target)
    throw error
  })
  return {
    space,
    comments: await Promise.all(comments.map((comment) => decryptComment(cipher, comment))),
    links: await decryptLinks(cipher, links),
    participants,
    version,
  }
}

/** What the verdicts that count come to, in the words of `--json`. */
export function verdictOf(verdicts: Verdict[]): 'approved' | 'changes_requested' | undefined {
  const decision = outcomeOf(verdicts)
  return decision && (decision === 'approve' ? 'approved' : 'changes_requested')
}

/** Uses only the routes that every Plan Server has. If it is the space that is missing, this fails too. */
async function fetchFromStockServer({
  client,
}: Target): Promise<Pick<Changes, 'space' | 'comments' | 'links' | 'participants'> & { version?: undefined }> {
  const space = await client.space()
  const lists = await pLimit(parallelRequests).map(space.revisions, ({ revision }) => client.comments(revision))
  return { space, comments: lists.flat(), links: [], participants: [] }
}
