// The package's entry. wld calls `deliver`; Planhouse prefers the rest. OTLP has no way to read a span back.
import { refused } from '../langfuse-exporter/otlp/results.ts'
import { sendSpans } from '../langfuse-exporter/otlp/send.ts'
import { withSpans } from '../langfuse-exporter/otlp/span.ts'
import type { CheckResult, DeliveryResult, ExportContext, Limits, Observation } from '../protocol/exporters/contract.ts'
import { toSpan } from './span.ts'
import { transportTo } from './transport.ts'

// A batch goes as several requests, which spreads the host's work for each call over more items.
export const limits: Partial<Limits> = { deliverBatch: 3000 }

export async function deliver(observation: Observation, context: ExportContext): Promise<DeliveryResult> {
  const [result] = await deliverBatch([observation], context)
  return result as DeliveryResult
}

export function deliverBatch(observations: readonly Observation[], context: ExportContext): Promise<DeliveryResult[]> {
  const invalid = refused('permanent', 'invalid_observation')
  return withSpans(observations.map(toSpan), (spans) => sendSpans(spans, transportTo(context)), invalid)
}

/** OTLP asks a receiver to answer a request without spans as a success. */
export async function check(context: ExportContext): Promise<CheckResult> {
  const { encode, post } = transportTo(context)
  const result = await post(encode([]), 0)
  const { outcome, code } = result
  if (outcome === 'accepted') return { ok: true }
  if (outcome !== 'not_accepted') return { ok: false, code: code === 'ambiguous_response' ? 'not_otlp' : code }
  // Some receivers call such a request malformed. They have then taken the address and the headers.
  return result.retry === 'permanent' ? { ok: true } : { ok: false, code, retryAfterMs: result.retryAfterMs }
}
