// When a destination that has failed is tried again. The aim is to spend few items on an outage, and to see its end soon.
import type { DeliveryResult } from '../../protocol/exporters/contract.ts'
import type { Trouble } from '../../protocol/exporters/parcels.ts'

const second = 1000
const minute = 60 * second
const longestBetweenProbes = 30 * second

const doubling = (first: number, times: number, most: number): number => Math.min(first * 2 ** times, most)

export function codeOf(result: DeliveryResult): string {
  return result.code ?? result.outcome
}

/** Null if the destination works, even where it refused items for good. */
export function afterSend(before: Trouble | null, results: DeliveryResult[], now: number): Trouble | null {
  let doubt: DeliveryResult | undefined
  let correction: DeliveryResult | undefined
  let refusal: DeliveryResult | undefined
  let waitMs = 0
  for (const result of results) {
    if (result.outcome === 'uncertain') doubt = result
    if (result.outcome !== 'not_accepted' || result.retry === 'permanent') continue
    if (result.retry === 'needs_correction') correction = result
    refusal = result
    waitMs = Math.max(waitMs, result.retryAfterMs ?? 0)
  }
  const worst = correction ?? doubt ?? refusal
  if (!worst) return null

  const doubts = (before?.doubts ?? 0) + (doubt ? 1 : 0)
  if (doubt && doubts > 1) waitMs = Math.max(waitMs, doubling(minute, doubts - 2, 60 * minute))
  return { ...failed(before, codeOf(worst), now), isPaused: !!correction, isDown: false, doubts, trialAt: now + waitMs }
}

/** `problem` is null if the probe passed. An exporter that cannot start counts as a failed probe. */
export function afterProbe(before: Trouble | null, problem: string | null, now: number): Trouble | null {
  if (problem) return failed(before, problem, now)
  if (!before) return null
  const probeAt = now >= before.trialAt ? null : Math.min(before.trialAt, now + longestBetweenProbes)
  return { ...before, isDown: false, probeAt }
}

function failed(before: Trouble | null, code: string, now: number): Trouble {
  const { failures = 0, doubts = 0, trialAt = now } = before ?? {}
  const probeAt = now + doubling(second, failures, longestBetweenProbes)
  return { code, isPaused: false, isDown: true, failures: failures + 1, doubts, probeAt, trialAt }
}

/** How many items may go now, where `window` would if all were well. */
export function allowance(trouble: Trouble | null, window: number): number {
  if (!trouble) return window
  return trouble.isPaused || trouble.probeAt !== null ? 0 : 1
}
