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
  let askedMs = 0
  for (const result of results) {
    if (result.outcome === 'uncertain') uncertain = result
    if (result.outcome !== 'not_accepted' || result.retry === 'permanent') continue
    if (result.retry === 'needs_correction') correction = result
    refusal = result
    askedMs = Math.max(askedMs, result.retryAfterMs ?? 0)
  }
  const worst = correction ?? uncertain ?? refusal
  if (!worst) return null

  const uncertainSends = (before?.uncertainSends ?? 0) + (uncertain ? 1 : 0)
  const waitMs = uncertain && uncertainSends > 1 ? doubling(minute, uncertainSends - 2, 60 * minute) : 0
  return {
    ...failed(before, codeOf(worst), now, askedMs),
    isPaused: !!correction,
    isDown: false,
    uncertainSends,
    trialAt: now + Math.max(waitMs, askedMs),
  }
}

/** `problem` is null if the probe passed. An exporter that cannot start counts as a failed probe. */
export function afterProbe(before: Backoff | null, problem: string | null, now: number, askedMs = 0): Backoff | null {
  if (problem) return failed(before, problem, now, askedMs)
  if (!before) return null
  const probeAt = now >= before.trialAt ? null : Math.min(before.trialAt, now + longestBetweenProbes)
  return { ...before, isDown: false, probeAt }
}

/** `askedMs` is how long the destination has asked to be left alone. */
function failed(before: Backoff | null, code: string, now: number, askedMs: number): Backoff {
  const { failures = 0, uncertainSends = 0, trialAt = now } = before ?? {}
  const probeAt = now + Math.max(askedMs, doubling(second, failures, longestBetweenProbes))
  return { code, isPaused: false, isDown: true, failures: failures + 1, uncertainSends, probeAt, trialAt }
}

/** Returns how many items may go now. `window` is how many would go if all were well. */
export function allowance(backoff: Backoff | null, window: number): number {
  if (!backoff) return window
  return backoff.isPaused || backoff.probeAt !== null ? 0 : 1
}
