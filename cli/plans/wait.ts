import { setTimeout as sleep } from 'node:timers/promises'
import { hasCode, messageOf } from '../../protocol/errors.ts'
import { outcomeOf, verdictsOn } from '../../protocol/review/verdicts.ts'
import { printNote } from '../terminal.ts'
import { fetchLatest, type LatestRevision } from './fetch-review.ts'
import type { Target } from './target.ts'

export const waitExitCodes = {
  approved: 0,
  changes_requested: 2,
  file_differs: 3,
  closed: 4,
  revoked: 4,
  deleted: 4,
  timed_out: 5,
}

export interface WaitResult {
  outcome: keyof typeof waitExitCodes
  /** Missing if the Plan can no longer be read, or the server was away at the end. */
  latest?: LatestRevision
}

const retryMs = 1000

/** Follows a space until its latest revision has a verdict or cannot get one. It outlasts a server's restart. */
export async function waitForVerdict(
  target: Target,
  fileDiffers: (latest: LatestRevision) => Promise<boolean>,
  timeoutMs = Number.POSITIVE_INFINITY,
): Promise<WaitResult> {
  const done = new AbortController()
  const deadline = Date.now() + timeoutMs
  let wake = (): void => {}
  const follow = async (): Promise<void> => {
    while (!done.signal.aborted) {
      let seen = 0
      const onVersion = (version: number): void => {
        if (version !== seen) wake()
        seen = version
      }
      // Why a stream ended shows in the next reading.
      await target.client.watch(onVersion, done.signal).catch(() => {})
      wake()
      await sleep(retryMs, undefined, { signal: done.signal }).catch(() => {})
    }
  }

  let latest: LatestRevision | undefined
  try {
    for (let round = 0; ; round++) {
      const changed = new Promise<void>((resolve) => {
        wake = resolve
      })
      try {
        latest = await fetchLatest(target)
        const outcome = (await fileDiffers(latest)) ? 'file_differs' : decide(latest)
        if (outcome) return { outcome, latest }
      } catch (error) {
        if (hasCode(error, 'forbidden', 'not_found'))
          return { outcome: hasCode(error, 'forbidden') ? 'revoked' : 'deleted' }
        if (round === 0 || !hasCode(error, 'unreachable', 'unavailable', 'internal_error')) throw error
        if (latest) printNote(`${messageOf(error)} Still waiting.`)
        latest = undefined
      }
      if (round === 0) {
        printNote(`Waiting for a verdict on revision ${latest?.space.latestRevision}…`)
        void follow()
      }
      // After a failed reading the stream may have nothing more to say, so that is retried by the clock.
      const patience = Math.min(deadline - Date.now(), latest ? 3_600_000 : retryMs)
      if (patience <= 0) return { outcome: 'timed_out', latest }
      const pause = new AbortController()
      await Promise.race([changed, sleep(patience, undefined, { signal: pause.signal }).catch(() => {})])
      pause.abort()
    }
  } finally {
    done.abort()
  }
}

function decide({ space, comments, hash }: LatestRevision): WaitResult['outcome'] | undefined {
  const decision = outcomeOf(verdictsOn(comments, space.latestRevision, hash))
  if (decision) return decision === 'approve' ? 'approved' : 'changes_requested'
  return space.status === 'closed' ? 'closed' : undefined
}
