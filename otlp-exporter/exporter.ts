// The package's entry. wld calls `deliver`; Planhouse prefers the rest. OTLP has no way to read a span back.
import { batchLimit, sendAsSpans } from '../langfuse-exporter/otlp/send.ts'
import type { CheckResult, DeliveryResult, ExportContext, Limits, Observation } from '../protocol/exporters/contract.ts'
import { senderTo } from './sender.ts'

export const limits: Partial<Limits> = { deliverBatch: batchLimit }

export async function deliver(observation: Observation, context: ExportContext): Promise<DeliveryResult> {
  const [result] = await deliverBatch([observation], context)
  return result as DeliveryResult
}

export function deliverBatch(observations: readonly Observation[], context: ExportContext): Promise<DeliveryResult[]> {
  return sendAsSpans(observations, context, senderTo(context))
}

/** OTLP asks a receiver to answer a request without spans as a success. */
export async function check(context: ExportContext): Promise<CheckResult> {
  const { encode, post } = senderTo(context)
  const result = await post(encode([]), 0)
  const { outcome, code } = result
  if (outcome === 'accepted') return { ok: true }
  if (outcome !== 'not_accepted') return { ok: false, code: code === 'ambiguous_response' ? 'not_otlp' : code }
  // Some receivers call such a request malformed. They have then taken the address and the headers.
  return result.retry === 'permanent' ? { ok: true } : { ok: false, code, retryAfterMs: result.retryAfterMs }
}
