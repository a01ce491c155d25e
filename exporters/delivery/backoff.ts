// Decides when a failing destination is tried again. The aim is to risk few items on an outage, and to see its end soon.
import type { DeliveryResult } from '../../protocol/exporters/contract.ts'
import type { Backoff } from '../../protocol/exporters/outbox.ts'

const second = 1000
const minute = 60 * second
const longestBetweenProbes = 30 * second

const doubling = (first: number, times: number, most: number): number => Math.min(first * 2 ** times, most)

export function codeOf(result: DeliveryResult): string {
  return result.code ?? result.outcome
}

export function pausedFor(code: string): Backoff {
  return { code, isPaused: true, isDown: false, failures: 0, uncertainSends: 0, probeAt: null, trialAt: 0 }
}

/** Returns null if the destination works, even if it has refused some items for good. */
export function afterSend(before: Backoff | null, results: DeliveryResult[], now: number): Backoff | null {
  let uncertain: DeliveryResult | undefined
  let correction: DeliveryResult | undefined
  let refusal: DeliveryResult | undefined
  let waitMs = 0
  for (const result of results) {
    if (result.outcome === 'uncertain') uncertain = result
    if (result.outcome !== 'not_accepted' || result.retry === 'permanent') continue
    if (result.retry === 'needs_correction') correction = result
    refusal = result
    waitMs = Math.max(waitMs, result.retryAfterMs ?? 0)
  }
  const worst = correction ?? uncertain ?? refusal
  if (!worst) return null

  const uncertainSends = (before?.uncertainSends ?? 0) + (uncertain ? 1 : 0)
  if (uncertain && uncertainSends > 1) waitMs = Math.max(waitMs, doubling(minute, uncertainSends - 2, 60 * minute))
  return {
    ...failed(before, codeOf(worst), now),
    isPaused: !!correction,
    isDown: false,
    uncertainSends,
    trialAt: now + waitMs,
  }
}

/** `problem` is null if the probe passed. An exporter that cannot start counts as a failed probe. */
export function afterProbe(before: Backoff | null, problem: string | null, now: number): Backoff | null {
  if (problem) return failed(before, problem, now)
  if (!before) return null
  const probeAt = now >= before.trialAt ? null : Math.min(before.trialAt, now + longestBetweenProbes)
  return { ...before, isDown: false, probeAt }
}

function failed(before: Backoff | null, code: string, now: number): Backoff {
  const { failures = 0, uncertainSends = 0, trialAt = now } = before ?? {}
  const probeAt = now + doubling(second, failures, longestBetweenProbes)
  return { code, isPaused: false, isDown: true, failures: failures + 1, uncertainSends, probeAt, trialAt }
}

/** Returns how many items may go now. `window` is how many would go if all were well. */
export function allowance(backoff: Backoff | null, window: number): number {
  if (!backoff) return window
  return backoff.isPaused || backoff.probeAt !== null ? 0 : 1
}
