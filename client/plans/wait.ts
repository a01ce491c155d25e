import { setTimeout as sleep } from 'node:timers/promises'
import { type Failure, hasCode, Refusal } from '../../protocol/errors.ts'
import type { DecryptedComment } from '../../protocol/review/comment.ts'
import { verdictOf } from '../discussion.ts'
import type { Target } from '../target.ts'
import { isTemporary } from '../transport.ts'
import { fetchReviewState, fileDiffers, type Review, type ReviewState, withThreads } from './review.ts'

export type WaitOutcome =
  'approved' | 'changes_requested' | 'commented' | 'file_differs' | 'closed' | 'revoked' | 'deleted' | 'timed_out'

export interface WaitResult {
  outcome: WaitOutcome
  /** Missing if the Plan can no longer be read, or the server was away at the end. */
  review?: Review
}

export interface WaitOptions {
  timeoutMs?: number
  /** Ends the wait as if its time had passed. */
  signal?: AbortSignal
  /** Tells whether the review has reached an outcome. By default, any verdict that counts is one. */
  decide?(state: ReviewState): WaitOutcome | undefined | Promise<WaitOutcome | undefined>
  /** If given, the wait is for one of the comments that this picks, or for approval. */
  unread?(state: ReviewState): DecryptedComment[]
  /** Is called when the wait begins, and again when the server is back after an outage. */
  onWaiting?(revision: number): void
  /** Is called once for each outage. */
  onOutage?(failure: Failure): void
}

const firstPauseMs = 1000
const longestPauseMs = 5000
const longestWatchMs = 3_600_000
// A server that has not answered once in this time is taken for a wrong address, which no waiting mends.
const firstContactMs = 5000

/** Follows a Plan until its latest revision has a verdict or cannot get one. An outage does not end the wait. */
export async function waitForVerdict(target: Target, options: WaitOptions = {}): Promise<WaitResult> {
  const { timeoutMs = Number.POSITIVE_INFINITY, signal, onWaiting, onOutage } = options
  const start = Date.now()
  const timeLeft = (): number => (signal?.aborted ? 0 : Math.max(0, start + timeoutMs - Date.now()))
  let hasAnswered = false
  let failures = 0
  for (;;) {
    try {
      const state = await fetchReviewState(target)
      const outcome = (await outcomeNow(target, state, options)) ?? (timeLeft() === 0 ? 'timed_out' : undefined)
      if (outcome) return { outcome, review: await withThreads(target, state) }
      if (!hasAnswered || failures > 0) onWaiting?.(state.space.latestRevision)
      hasAnswered = true
      failures = 0
      await nextChange(target, state.version, Math.min(timeLeft(), longestWatchMs), signal)
    } catch (error) {
      if (hasCode(error, 'forbidden')) return { outcome: 'revoked' }
      if (hasCode(error, 'not_found')) return { outcome: 'deleted' }
      hasAnswered ||= error instanceof Refusal
      const isStarting = hasCode(error, 'unreachable') && Date.now() - start < Math.min(firstContactMs, timeoutMs)
      // While a server is being replaced, the proxy in front of it may answer anything.
      const isOutage = hasAnswered && (isTemporary(error) || hasCode(error, 'not_a_plan_server'))
      if (!isStarting && !isOutage) throw error
      if (timeLeft() === 0) return { outcome: 'timed_out' }
      if (failures === 0) onOutage?.(error as Failure)
      const pause = Math.min(timeLeft(), longestWatchMs, pauseMs(error, ++failures))
      await sleep(pause, undefined, { signal }).catch(() => {})
    }
  }
}

function pauseMs(error: unknown, failures: number): number {
  const requestedMs = error instanceof Refusal ? (error.retryAfterSeconds ?? 0) * 1000 : 0
  return Math.max(requestedMs, Math.min(failures * firstPauseMs, longestPauseMs))
}

async function outcomeNow(
  target: Target,
  state: ReviewState,
  { decide = ({ verdicts }) => verdictOf(verdicts), unread }: WaitOptions,
): Promise<WaitOutcome | undefined> {
  const [decided, news] = [await decide(state), unread?.(state)]
  // Someone who waits for an answer may be editing the file meanwhile, and knows of the verdicts that they have read.
  const isVerdictDue = !news || decided === 'approved' || news.some(({ payload }) => payload?.verdict)
  if (isVerdictDue && (await fileDiffers(target, state))) return 'file_differs'
  if (isVerdictDue && decided) return decided
  if (news?.length) return 'commented'
  return state.space.status === 'closed' ? 'closed' : undefined
}

/** Returns when the space is no longer at this version, or may not be. Without an event stream, this is polling. */
async function nextChange(
  { client }: Target,
  version: number | undefined,
  limitMs: number,
  signal?: AbortSignal,
): Promise<void> {
  const done = new AbortController()
  const stop = (): void => done.abort()
  const timer = setTimeout(stop, limitMs)
  signal?.addEventListener('abort', stop)
  // The next reading shows why a stream has ended, so its own error is not needed.
  await client.watch((current) => current !== version && done.abort(), done.signal).catch(() => {})
  await sleep(firstPauseMs, undefined, { signal: done.signal }).catch(() => {})
  clearTimeout(timer)
  signal?.removeEventListener('abort', stop)
}
