// The package's entry. wld calls `deliver` and `confirm`; Planhouse prefers the rest.
import type {
  CheckResult,
  Confirmation,
  DeliveryResult,
  ExportContext,
  Limits,
  Observation,
} from '../protocol/exporters/contract.ts'
import { checkConnection, verifyProject } from './connection.ts'
import { idsPerRead, readBack } from './read-back.ts'
import { sendSpans } from './send.ts'
import { type LangfuseSpan, toSpan } from './span.ts'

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
  const invalid: DeliveryResult = { outcome: 'not_accepted', retry: 'permanent', code: 'invalid_observation' }
  return withSpans(observations, (spans) => sendSpans(spans, context), invalid)
}

export async function confirm(observation: Observation, context: ExportContext): Promise<Confirmation> {
  const [confirmation] = await confirmBatch([observation], context)
  return confirmation as Confirmation
}

export function confirmBatch(observations: readonly Observation[], context: ExportContext): Promise<Confirmation[]> {
  return withSpans<Confirmation>(observations, (spans) => readBack(spans, context), { status: 'not_found_yet' })
}

export function check(context: ExportContext): Promise<CheckResult> {
  return checkConnection(context)
}

/** Returns a result for each observation, in order. An observation that makes no span gets `otherwise`. */
async function withSpans<Result>(
  observations: readonly Observation[],
  work: (spans: LangfuseSpan[]) => Promise<Result[]>,
  otherwise: Result,
): Promise<Result[]> {
  const spans = observations.map(toSpan)
  const valid = spans.filter((span) => span !== undefined)
  const results = (valid.length > 0 ? await work(valid) : []).values()
  return spans.map((span) => (span && results.next().value) ?? otherwise)
}
