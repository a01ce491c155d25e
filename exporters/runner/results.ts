// What comes from an exporter's process can be anything. Only what the contract knows is kept, and no free text.
import * as v from 'valibot'
import type { CheckResult, Confirmation, DeliveryResult } from '../../protocol/exporters/contract.ts'

/** A call's value, or the code of why there is none. `wasMade` is false if the call never reached the package. */
export type Answer = { value: unknown } | { failure: string; wasMade: boolean }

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
  }),
])

const Confirmed = v.object({
  status: v.picklist(['present', 'not_found_yet', 'mismatch']),
  lookupFailed: v.optional(v.boolean()),
  retryAfterMs,
})

const shortText = v.pipe(v.string(), v.maxLength(200), v.regex(/^[^\p{Cc}\p{Surrogate}]*$/u))
const project = v.fallback(v.optional(v.object({ id: shortText, name: shortText })), undefined)
const Checked = v.variant('ok', [
  v.object({ ok: v.literal(true), project }),
  v.object({ ok: v.literal(false), code: Code, project }),
])

const Limits = v.object({
  deliverBatch: limit(1000, 5000),
  confirmBatch: limit(100, 1000),
  readsPerMinute: limit(600, 60_000),
})

export const Loaded = v.object({
  exports: v.pipe(v.array(v.string()), v.includes('deliver')),
  // To a package written for wld, the name can mean anything.
  limits: v.fallback(Limits, v.getFallbacks(Limits)),
})
export type Loaded = v.InferOutput<typeof Loaded>

/** One result for each of `count` items: a call gives one for all, or as many. */
function spread<T>(value: unknown, count: number, read: (value: unknown) => T): T[] {
  return Array.isArray(value) && value.length === count ? value.map(read) : new Array(count).fill(read(value))
}

export function deliveryResults(answer: Answer, count: number): DeliveryResult[] {
  if ('failure' in answer) {
    const { failure: code, wasMade } = answer
    return new Array(count).fill(
      wasMade ? { outcome: 'uncertain', code } : { outcome: 'not_accepted', retry: 'retryable', code },
    )
  }
  return spread(answer.value, count, (value) => {
    const result = v.safeParse(Delivered, value)
    return result.success ? result.output : { outcome: 'uncertain', code: 'malformed_result' }
  })
}

/** Undefined where the call failed. */
export function confirmations(answer: Answer, count: number): (Confirmation | undefined)[] {
  return spread('value' in answer ? answer.value : undefined, count, (value) => {
    const result = v.safeParse(Confirmed, value)
    return result.success ? result.output : undefined
  })
}

export function checkResult(answer: Answer): CheckResult {
  if ('failure' in answer) return { ok: false, code: answer.failure }
  const result = v.safeParse(Checked, answer.value)
  return result.success ? result.output : { ok: false, code: 'malformed_result' }
}
