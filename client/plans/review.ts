import pLimit from 'p-limit'
import { Failure } from '../../protocol/errors.ts'
import { digest } from '../../protocol/hashes.ts'
import { decryptPlan } from '../../protocol/plans/payload.ts'
import { type PlanFile, toPlanFile } from '../../protocol/plans/plan-file.ts'
import { titleOf } from '../../protocol/plans/title.ts'
import type { ReadableComment } from '../../protocol/review/comment.ts'
import { inFile, type ThreadInFile } from '../../protocol/review/in-file.ts'
import { readingOrder } from '../../protocol/review/placement.ts'
import { Placer } from '../../protocol/review/placer.ts'
import { parsePlan } from '../../protocol/review/plan-document.ts'
import { belongsOn, buildThreads, isCounted, notesOn, quoteOf } from '../../protocol/review/threads.ts'
import { type Verdict, verdictsOn } from '../../protocol/review/verdicts.ts'
import { type FetchedDiscussion, fetchDiscussion, parallelRequests } from '../discussion.ts'
import type { Target } from '../target.ts'
import { bindingDiffers } from './differences.ts'
import { documentsOf } from './documents.ts'
import { readPlanFile } from './local-file.ts'

/** A Plan's latest revision, and where its review stands. */
export interface ReviewState extends FetchedDiscussion {
  title: string
  file: PlanFile
  /** Only wld sends a revision without the text of its front matter. */
  isFromWld: boolean
  verdicts: Verdict[]
}

export interface Review extends ReviewState {
  /** The threads that are on the latest revision or still open from earlier ones, in the order of the text. */
  threads: ThreadInFile[]
  /** What was said of the latest revision when it was pushed. */
  notes: ReadableComment[]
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
  return {
    ...discussion,
    title: titleOf(payload),
    file: toPlanFile(payload),
    isFromWld: payload.preface === undefined,
    verdicts,
  }
}

/** Whether the target's file has other text than the latest revision. Returns undefined if a link named the target. */
export async function fileDiffers({ binding, wldFile }: Target, { file }: ReviewState): Promise<boolean | undefined> {
  // wld rewrites the front matter by itself, and some versions trim the text.
  if (wldFile) return (await readPlanFile(wldFile).catch(() => undefined))?.body.trim() !== file.body.trim()
  return binding && bindingDiffers(binding, file)
}

export async function withThreads(target: Target, state: ReviewState): Promise<Review> {
  const latest = state.space.latestRevision
  const all = buildThreads(state.comments)
  const threads = all.filter((thread) => {
    const { first, replies } = thread
    if (!belongsOn(thread, latest) || !isCounted(thread)) return false
    return (first.payload && !first.resolved) || [first, ...replies].some(({ revision }) => revision === latest)
  })
  const document = parsePlan(threads.some(quoteOf) ? state.file.body : '')
  const [placer, documentOf] = [new Placer(document), documentsOf(target)]
  const linesAbove = await linesAboveBody(target, state)
  const placed = await pLimit(parallelRequests).map(threads, async (thread) => {
    const origin = thread.revision === latest || !quoteOf(thread) ? document : await documentOf(thread.revision)
    return inFile(thread, placer.place(thread, origin), document, linesAbove)
  })
  placed.sort((a, b) => readingOrder(a.placement) - readingOrder(b.placement))
  return { ...state, threads: placed, notes: notesOn(all, latest) }
}

/** The front matter in wld's file is not the revision's, and blank lines at the top of the text may differ too. */
async function linesAboveBody({ wldFile }: Target, { file }: ReviewState): Promise<number> {
  const countLines = (text: string): number => text.split('\n').length - 1
  const own = wldFile && (await readPlanFile(wldFile).catch(() => undefined))
  return own ? countLines(own.preface) - countLines(/^\s*/.exec(file.body)?.[0] ?? '') : countLines(file.preface)
}
