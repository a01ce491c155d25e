// The package's entry. wld calls `deliver` and `confirm`; Planhouse prefers the rest.
import type {
  CheckResult,
  Confirmation,
  DeliveryResult,
  ExportContext,
  Limits,
  Observation,
} from '../protocol/exporters/contract.ts'
import { request, sendRoute } from './api.ts'
import { toOtlp } from './attributes.ts'
import { checkConnection, verifyProject } from './connection.ts'
import { encodeJson } from './otlp/json.ts'
import { refused } from './otlp/results.ts'
import { sendSpans, type Transport } from './otlp/send.ts'
import { withSpans } from './otlp/span.ts'
import { idsPerRead, readBack } from './read-back.ts'
import { classify } from './replies.ts'
import { toSpan } from './span.ts'

export const limits: Limits = {
  // A batch goes as several requests, which spreads the host's work for each call over more items.
  deliverBatch: 1500,
  confirmBatch: idsPerRead,
  // Langfuse Cloud's free plan refuses an organization's 30th read of a minute.
  readsPerMinute: 25,
}

export async function deliver(observation: Observation, context: ExportContext): Promise<DeliveryResult> {
  const [result] = await deliverBatch([observation], context)
  return result as DeliveryResult
}

export async function deliverBatch(
  observations: readonly Observation[],
  context: ExportContext,
): Promise<DeliveryResult[]> {
  const refusal = await verifyProject(context)
  if (refusal) return observations.map(() => refusal)
  const transport: Transport = {
    encode: (spans) => encodeJson(spans, 'planhouse'),
    post: async (body, spans) => classify(await request(context, sendRoute, body), spans),
  }
  const invalid = refused('permanent', 'invalid_observation')
  return withSpans(observations.map(toSpan), (spans) => sendSpans(spans.map(toOtlp), transport), invalid)
}

export async function confirm(observation: Observation, context: ExportContext): Promise<Confirmation> {
  const [confirmation] = await confirmBatch([observation], context)
  return confirmation as Confirmation
}

export function confirmBatch(observations: readonly Observation[], context: ExportContext): Promise<Confirmation[]> {
  return withSpans(observations.map(toSpan), (spans) => readBack(spans, context), { status: 'not_found_yet' })
}

export function check(context: ExportContext): Promise<CheckResult> {
  return checkConnection(context)
}
