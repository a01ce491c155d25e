// What comes from an exporter's process can be anything. Only what the contract knows is kept, and no free text.
import * as v from 'valibot'
import type { CheckResult, Confirmation, DeliveryResult } from '../../protocol/exporters/contract.ts'
import { networkProblem } from './reach.ts'

/**
 * A call's value, or the code of why there is none. `wasMade` is false if the call never reached the package. `notTaken`
 * is there if the process saw every request of the call fail before anything could be stored; see child.js.
 */
export type CallAnswer = ({ value: unknown } | { failure: string; wasMade: boolean }) & { notTaken?: unknown }

const hour = 3_600_000
const Code = v.fallback(v.pipe(v.string(), v.regex(/^[a-z0-9_]{1,64}$/)), 'unrecognized')
const code = v.pipe(
  v.optional(v.unknown()),
  v.transform((given) => (given == null ? undefined : v.parse(Code, given))),
)
const retryAfterMs = v.fallback(v.optional(v.pipe(v.number(), v.toMinValue(0), v.toMaxValue(hour))), undefined)
const limit = (usual: number, most: number) =>
  v.fallback(v.pipe(v.number(), v.integer(), v.minValue(1), v.toMaxValue(most)), usual)

const Delivered = v.variant('outcome', [
  v.object({ outcome: v.picklist(['accepted', 'uncertain']), code }),
  v.object({
    outcome: v.literal('not_accepted'),
    retry: v.picklist(['retryable', 'needs_correction', 'permanent']),
    code,
    retryAfterMs,
    asGroup: v.fallback(v.optional(v.boolean()), undefined),
  }),
])

const Confirmed = v.object({
  status: v.picklist(['present', 'not_found_yet', 'mismatch']),
  lookupFailed: v.optional(v.boolean()),
  code,
  retryAfterMs,
})

const shortText = v.pipe(v.string(), v.maxLength(200), v.regex(/^[^\p{Cc}\p{Surrogate}]*$/u))
const project = v.fallback(v.optional(v.object({ id: shortText, name: shortText })), undefined)
const Checked = v.variant('ok', [
  v.object({ ok: v.literal(true), project }),
  v.object({ ok: v.literal(false), code: Code, retryAfterMs, project }),
])

const Limits = v.object({
  deliverBatch: limit(1000, 5000),
  confirmBatch: limit(100, 1000),
  readsPerMinute: limit(600, 60_000),
})

export const Loaded = v.object({
  exports: v.pipe(v.array(v.string()), v.includes('deliver')),
  // In a package that was written for wld, an export of this name can mean anything.
  limits: v.fallback(Limits, v.getFallbacks(Limits)),
})
export type Loaded = v.InferOutput<typeof Loaded>

/** A batch call gives one result for all its `count` items, or one for each. This returns one for each. */
function oneForEach<T>(value: unknown, count: number, read: (value: unknown, isShared: boolean) => T): T[] {
  if (!Array.isArray(value) || value.length !== count) return new Array(count).fill(read(value, count > 1))
  // A batch's thousands of results are mostly alike, so each distinct one is checked once.
  const known = new Map<string, T>()
  return value.map((own) => {
    const key = JSON.stringify(own)
    if (!known.has(key)) known.set(key, read(own, false))
    return known.get(key) as T
  })
}

export function deliveryResults(answer: CallAnswer, count: number): DeliveryResult[] {
  return oneForEach('value' in answer ? answer.value : undefined, count, (value, isShared) => {
    const result = 'value' in answer ? readResult(value) : resultOfFailure(answer)
    if (result.outcome === 'uncertain' && typeof answer.notTaken === 'string') return certainlyNotTaken(answer.notTaken)
    if (result.outcome !== 'not_accepted' || result.retry !== 'permanent') return result
    // An item that was sent alone is at fault itself, whatever the package says.
    return { ...result, asGroup: count > 1 && (isShared || result.asGroup) }
  })
}

function readResult(value: unknown): DeliveryResult {
  const result = v.safeParse(Delivered, value)
  return result.success ? result.output : { outcome: 'uncertain', code: 'malformed_result' }
}

function resultOfFailure({ failure: code, wasMade }: { failure: string; wasMade: boolean }): DeliveryResult {
  return wasMade ? { outcome: 'uncertain', code } : { outcome: 'not_accepted', retry: 'retryable', code }
}

/** A redirect, or a request that cannot be built, would only happen again. A connection may work later. */
function certainlyNotTaken(cause: string): DeliveryResult {
  return /^(?:http_3\d\d|request_not_built)$/.test(cause)
    ? { outcome: 'not_accepted', retry: 'needs_correction', code: cause }
    : { outcome: 'not_accepted', retry: 'retryable', code: networkProblem(cause) }
}

/** A call that failed counts as a lookup that failed. */
export function confirmations(answer: CallAnswer, count: number): Confirmation[] {
  return oneForEach('value' in answer ? answer.value : undefined, count, (value) => {
    const result = v.safeParse(Confirmed, value)
    if (result.success) return result.output
    return {
      status: 'not_found_yet',
      lookupFailed: true,
      code: 'failure' in answer ? answer.failure : 'malformed_result',
    }
  })
}

export function checkResult(answer: CallAnswer): CheckResult {
  if ('failure' in answer) return { ok: false, code: answer.failure }
  const result = v.safeParse(Checked, answer.value)
  return result.success ? result.output : { ok: false, code: 'malformed_result' }
}
