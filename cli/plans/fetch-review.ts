import { Failure, hasCode } from '../../protocol/errors.ts'
import { digest } from '../../protocol/hashes.ts'
import { decryptPlan, type PlanPayload } from '../../protocol/plans/payload.ts'
import { type PlanFile, toPlanFile } from '../../protocol/plans/plan-file.ts'
import type { Space } from '../../protocol/plans/replies.ts'
import { type DecryptedComment, decryptComment } from '../../protocol/review/comment.ts'
import { lineAt, type PlanDocument, parseDocument } from '../../protocol/review/document.ts'
import { type Placement, Placer, readingOrder } from '../../protocol/review/placement.ts'
import { belongsOn, buildThreads, quoteOf, type Thread } from '../../protocol/review/threads.ts'
import { type Verdict, verdictsOn } from '../../protocol/review/verdicts.ts'
import type { Target } from './target.ts'

// Only routes of the stock protocol are used here, so that a link to any Plan Server can be pulled.

export interface LatestRevision {
  space: Space
  payload: PlanPayload
  file: PlanFile
  hash: string
  comments: DecryptedComment[]
}

export interface PlacedThread extends Thread {
  placement: Placement
  /** In the file, front matter included. */
  lines?: [first: number, last: number]
  /** The words that it is on now, if they are no longer its quote. */
  currentText?: string
}

export interface Review extends LatestRevision {
  threads: PlacedThread[]
  verdicts: Verdict[]
}

const parallelRequests = 8

export async function fetchLatest(target: Target): Promise<LatestRevision> {
  const space = await target.client.space()
  const [{ payloadCiphertext }, comments] = await Promise.all([
    target.client.revision(space.latestRevision),
    fetchComments(target, space.latestRevision),
  ])
  const payload = await decryptPlan(target.cipher, payloadCiphertext)
  if (payload.planId.trim() !== space.planId) {
    throw new Failure('wrong_plan', 'The latest revision belongs to another Plan than this space. Ask its maintainer.')
  }
  return { space, payload, file: toPlanFile(payload), hash: digest(payloadCiphertext), comments }
}

/** Adds the verdicts, and the threads that are on the latest revision or still open from earlier ones. */
export async function fetchReview(target: Target, latest: LatestRevision): Promise<Review> {
  const number = latest.space.latestRevision
  const earlierRevisions = Array.from({ length: number - 1 }, (_, index) => index + 1)
  const comments = [...(await inBatches(earlierRevisions, (n) => fetchComments(target, n))).flat(), ...latest.comments]
  const threads = buildThreads(comments).filter((thread) => {
    const { first, replies } = thread
    if (!belongsOn(thread, number) || (first.payload?.verdict && replies.length === 0)) return false
    return (first.payload && !first.resolved) || [first, ...replies].some(({ revision }) => revision === number)
  })
  return {
    ...latest,
    threads: await placeThreads(target, latest, threads),
    verdicts: verdictsOn(comments, number, latest.hash),
  }
}

async function placeThreads(
  target: Target,
  { space, file }: LatestRevision,
  threads: Thread[],
): Promise<PlacedThread[]> {
  const needed = new Set(threads.filter(quoteOf).map(({ revision }) => revision))
  const document = parseDocument(needed.size > 0 ? file.body : '')
  const origins = new Map(
    await inBatches(
      [...needed],
      async (n) => [n, n === space.latestRevision ? document : await fetchDocument(target, n)] as const,
    ),
  )
  const placer = new Placer(document)
  const linesAbove = file.preface.split('\n').length - 1
  const placed = threads.map((thread): PlacedThread => {
    const placement = placer.place(thread, origins.get(thread.revision))
    if (placement.kind !== 'placed') return { ...thread, placement }
    const { start, end } = placement.span
    const currentText = placement.isReworded ? document.text.slice(start, end) : undefined
    return {
      ...thread,
      placement,
      currentText,
      lines: [linesAbove + lineAt(document, start), linesAbove + lineAt(document, end - 1)],
    }
  })
  return placed.sort((a, b) => readingOrder(a.placement) - readingOrder(b.placement))
}

export async function fetchComments({ client, cipher }: Target, revision: number): Promise<DecryptedComment[]> {
  return Promise.all((await client.comments(revision)).map((comment) => decryptComment(cipher, comment)))
}

async function fetchDocument({ client, cipher }: Target, revision: number): Promise<PlanDocument | undefined> {
  try {
    return parseDocument((await decryptPlan(cipher, (await client.revision(revision)).payloadCiphertext)).body)
  } catch (error) {
    if (hasCode(error, 'wrong_key', 'not_a_plan')) return undefined
    throw error
  }
}

async function inBatches<T>(numbers: number[], fetchOne: (number: number) => Promise<T>): Promise<T[]> {
  const results: T[] = []
  for (let start = 0; start < numbers.length; start += parallelRequests) {
    results.push(...(await Promise.all(numbers.slice(start, start + parallelRequests).map(fetchOne))))
  }
  return results
}
