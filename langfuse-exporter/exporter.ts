// The package's entry. wld calls `deliver` and `confirm`; Planhouse prefers the rest.
import type {
  Confirmation,
  DeliveryResult,
  ExportContext,
  Limits,
  Observation,
} from '../protocol/exporters/contract.ts'
import { request, sendRoute } from './api.ts'
import { toOtlp } from './attributes.ts'
import { verifyProject } from './connection.ts'
import { encodeJson } from './otlp/json.ts'
import { batchLimit, sendAsSpans } from './otlp/send.ts'
import { idsPerRead, readBack } from './read-back.ts'
import { classify } from './replies.ts'
import { toSpan } from './span.ts'

export { checkConnection as check } from './connection.ts'

export const limits: Limits = {
  deliverBatch: batchLimit,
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
  return sendAsSpans(observations, context, {
    toSpan(observation) {
      const span = toSpan(observation)
      return span && toOtlp(span)
    },
    encode: (spans) => encodeJson(spans, 'planhouse'),
    post: async (body, spans) => classify(await request(context, sendRoute, body), spans),
  })
}

export async function confirm(observation: Observation, context: ExportContext): Promise<Confirmation> {
  const [confirmation] = await confirmBatch([observation], context)
  return confirmation as Confirmation
}

export function confirmBatch(observations: readonly Observation[], context: ExportContext): Promise<Confirmation[]> {
  return readBack(observations.map(toSpan), context)
}
