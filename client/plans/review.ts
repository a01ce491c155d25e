import pLimit from 'p-limit'
import { Failure, hasCode } from '../../protocol/errors.ts'
import { digest } from '../../protocol/hashes.ts'
import { decryptPlan } from '../../protocol/plans/payload.ts'
import { type PlanFile, toPlanFile } from '../../protocol/plans/plan-file.ts'
import { titleOf } from '../../protocol/plans/title.ts'
import { type PlanDocument, parseDocument } from '../../protocol/review/document.ts'
import { type Placement, Placer, readingOrder } from '../../protocol/review/placement.ts'
import { lineAt } from '../../protocol/review/source-map.ts'
import { belongsOn, buildThreads, isLoneVerdict, quoteOf, type Thread } from '../../protocol/review/threads.ts'
import { type Verdict, verdictsOn } from '../../protocol/review/verdicts.ts'
import { type FetchedDiscussion, fetchDiscussion, parallelRequests } from '../discussion.ts'
import type { Target } from '../target.ts'
import { contentHash, readPlanFile } from './local-file.ts'
import { fetchPayload } from './revisions.ts'

/** A Plan's latest revision, and where its review stands. */
export interface ReviewState extends FetchedDiscussion {
  title: string
  file: PlanFile
  verdicts: Verdict[]
}

export interface ThreadInFile extends Thread {
  placement: Placement
  /** The lines that the thread is on. They count the front matter too. */
  lines?: [first: number, last: number]
  /** The words that the thread is on now, if they are no longer its quote. */
  currentText?: string
}

export interface Review extends ReviewState {
  /** The threads that are on the latest revision or still open from earlier ones, in the order of the text. */
  threads: ThreadInFile[]
}

export async function fetchReview(target: Target): Promise<Review> {
  return withThreads(target, await fetchReviewState(target))
}

export async function fetchReviewState(target: Target): Promise<ReviewState> {
  const discussion = await fetchDiscussion(target)
  const { space, comments, links } = discussion
  const { payloadCiphertext } = await target.client.revision(space.latestRevision)
  const payload = await decryptPlan(target.cipher, payloadCiphertext)
  if (payload.planId.trim() !== space.planId) {
    throw new Failure('wrong_plan', 'The latest revision belongs to another Plan than this space. Ask its maintainer.')
  }
  const verdicts = verdictsOn(comments, space.latestRevision, digest(payloadCiphertext), links)
  return { ...discussion, title: titleOf(payload), file: toPlanFile(payload), verdicts }
}

/** Whether the target's file has other text than the latest revision. Returns undefined if a link named the target. */
export async function fileDiffers({ binding }: Target, { file }: ReviewState): Promise<boolean | undefined> {
  return binding && (await readPlanFile(binding.file).then(contentHash, () => undefined)) !== contentHash(file)
}

export async function withThreads(target: Target, state: ReviewState): Promise<Review> {
  const latest = state.space.latestRevision
  const threads = buildThreads(state.comments).filter((thread) => {
    const { first, replies } = thread
    if (!belongsOn(thread, latest) || isLoneVerdict(thread)) return false
    return (first.payload && !first.resolved) || [first, ...replies].some(({ revision }) => revision === latest)
  })
  const quotedRevisions = new Set(threads.filter(quoteOf).map(({ revision }) => revision))
  const document = parseDocument(quotedRevisions.size > 0 ? state.file.body : '')
  const origins = new Map<number, PlanDocument | undefined>()
  await pLimit(parallelRequests).map(quotedRevisions, async (revision) => {
    origins.set(revision, revision === latest ? document : await fetchDocument(target, revision))
  })

  const placer = new Placer(document)
  const linesAbove = state.file.preface.split('\n').length - 1
  const placed = threads.map((thread): ThreadInFile => {
    const placement = placer.place(thread, origins.get(thread.revision))
    if (placement.kind !== 'placed') return { ...thread, placement }
    const { start, end } = placement.span
    return {
      ...thread,
      placement,
      currentText: placement.isReworded ? document.text.slice(start, end) : undefined,
      lines: [linesAbove + lineAt(document, start), linesAbove + lineAt(document, end - 1)],
    }
  })
  return { ...state, threads: placed.sort((a, b) => readingOrder(a.placement) - readingOrder(b.placement)) }
}

/** Returns undefined for a revision that cannot be read. Its threads are then outdated. */
async function fetchDocument(target: Target, revision: number): Promise<PlanDocument | undefined> {
  try {
    return parseDocument((await fetchPayload(target, revision)).body)
  } catch (error) {
    if (hasCode(error, 'wrong_key', 'not_a_plan')) return undefined
    throw error
  }
}
