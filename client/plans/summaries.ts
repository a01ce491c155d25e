// Reduces many reviews to what a list shows of them.
import pLimit from 'p-limit'
import * as v from 'valibot'
import type { Cipher } from '../../protocol/encryption.ts'
import { hasCode } from '../../protocol/errors.ts'
import { digest } from '../../protocol/hashes.ts'
import type { Transport } from '../../protocol/plans/client.ts'
import type { PlanLink } from '../../protocol/plans/link.ts'
import { fetchOverviews } from '../../protocol/plans/overview.ts'
import { decryptPlan } from '../../protocol/plans/payload.ts'
import type { Link, Revision, Space } from '../../protocol/plans/replies.ts'
import { titleOf } from '../../protocol/plans/title.ts'
import { type DecryptedComment, decryptComment } from '../../protocol/review/comment.ts'
import { buildThreads, isCounted } from '../../protocol/review/threads.ts'
import { newsIn } from '../../protocol/review/unread.ts'
import { verdictsOn } from '../../protocol/review/verdicts.ts'
import { openManifest } from '../../protocol/session/wire.ts'
import { fetchDiscussion, parallelRequests, verdictOf } from '../discussion.ts'
import { openLink } from '../target.ts'

export const PlanSummary = v.object({
  version: v.number(),
  updatedAt: v.string(),
  revision: v.number(),
  /** The hash of that revision's ciphertext, which a verdict must name. */
  hash: v.string(),
  title: v.nullable(v.string()),
  outcome: v.nullable(v.picklist(['approved', 'changes_requested', 'closed'])),
  openThreads: v.number(),
  /** For each thread that others have written in, when they last did. */
  lastNews: v.array(v.string()),
})
export type PlanSummary = v.InferOutput<typeof PlanSummary>

export type Missing = 'deleted' | 'revoked' | 'sign_in_required'

export interface Asked {
  link: PlanLink
  cipher: Cipher
  /** This laptop's id as an author in that space. */
  authorId: string
  /** The summary from last time, which saves fetching what has not changed. */
  known: PlanSummary | undefined
}

interface Fetched {
  version?: number
  space: Space
  links: Pick<Link, 'id' | 'revokedAt'>[]
  comments: DecryptedComment[]
  /** Missing if the known one is still the latest. */
  revision?: Revision
}

/** Answers in the order of `asked`, all of which are on this server. */
export async function fetchSummaries(
  send: Transport,
  server: string,
  asked: Asked[],
): Promise<(PlanSummary | Missing)[]> {
  const spaces = asked.map(({ link: { spaceId, capability }, known }) => ({
    spaceId,
    capability,
    known: known && { version: known.version, revision: known.revision },
  }))
  const overviews = await fetchOverviews(send, server, { spaces, withRevisions: true }).catch((error) => {
    if (!hasCode(error, 'not_found')) throw error
  })
  // RunWield's own server has no overview.
  if (!overviews) return pLimit(parallelRequests).map(asked, (entry) => fetchAlone(send, entry))
  return Promise.all(
    asked.map(async (entry, index) => {
      const overview = overviews[index]
      if (overview?.state === 'unchanged' && entry.known) return entry.known
      if (overview?.state === 'sign_in_required') return overview.state
      if (overview?.state !== 'changed') return overview?.state === 'refused' ? 'revoked' : 'deleted'
      const comments = await Promise.all(overview.comments.map((comment) => decryptComment(entry.cipher, comment)))
      return summarize(entry, { ...overview, comments })
    }),
  )
}

async function fetchAlone(send: Transport, entry: Asked): Promise<PlanSummary | Missing> {
  try {
    const target = await openLink({ send }, entry.link)
    const discussion = await fetchDiscussion(target)
    return await summarize(entry, {
      ...discussion,
      revision: await target.client.revision(discussion.space.latestRevision),
    })
  } catch (error) {
    if (!hasCode(error, 'not_found', 'forbidden')) throw error
    return hasCode(error, 'forbidden') ? 'revoked' : 'deleted'
  }
}

async function summarize(
  entry: Asked,
  { version = 0, space, links, comments, revision }: Fetched,
): Promise<PlanSummary> {
  const hash = revision ? digest(revision.payloadCiphertext) : (entry.known?.hash ?? '')
  const verdict = verdictOf(verdictsOn(comments, space.latestRevision, hash, links))
  const threads = buildThreads(comments).filter((thread) => isCounted(thread) && thread.first.payload)
  return {
    version,
    updatedAt: space.updatedAt,
    revision: space.latestRevision,
    hash,
    title: revision ? await titleIn(entry, revision).catch(() => null) : (entry.known?.title ?? null),
    outcome: verdict ?? (space.status === 'closed' ? 'closed' : null),
    openThreads: threads.filter(({ first }) => !first.resolved).length,
    lastNews: threads.flatMap((thread) => newsIn(thread, entry.authorId).at(-1)?.createdAt ?? []),
  }
}

async function titleIn({ link, cipher }: Asked, { payloadCiphertext }: Revision): Promise<string> {
  if (link.isSession) return (await openManifest(cipher, payloadCiphertext)).header.name
  return titleOf(await decryptPlan(cipher, payloadCiphertext))
}
