import type { DeliveryResult, ExportContext, Observation } from '../../protocol/exporters/contract.ts'
import { type CodedResult, refused } from './results.ts'
import type { OtlpSpan } from './span.ts'

/** Proxies commonly refuse a body of 1 MB or more. */
const maxBytes = 999_999
/** A request that ends uncertain leaves no more than this many items unconfirmed. */
const maxSpans = 300
/** A batch goes as several requests, which spreads the host's work for each call over more items. */
export const batchLimit = 10 * maxSpans

const invalid = refused('permanent', 'invalid_observation')

export interface SpanSender {
  /** Returns undefined for what is not an observation of contract 1. */
  toSpan(observation: Observation): OtlpSpan | undefined
  encode(spans: OtlpSpan[]): Uint8Array
  /** Makes one request, and returns what its reply proves of all its spans. */
  post(body: Uint8Array, spans: number): Promise<CodedResult>
}

/** Sends the observations in as many requests as they need, one after another, and returns a result for each. */
export async function sendAsSpans(
  observations: readonly Observation[],
  { deadline }: ExportContext,
  { toSpan, encode, post }: SpanSender,
): Promise<DeliveryResult[]> {
  const results: DeliveryResult[] = []
  // The deadline would cut off a request that starts late, and leave its items unconfirmed.
  const lastStartAt = (Date.now() + deadline) / 2
  let stop: DeliveryResult | undefined
  let size = maxSpans
  while (results.length < observations.length && !stop) {
    // Spans are made for one request at a time, because keeping a whole batch's alive is costly to the garbage collector.
    const made = observations.slice(results.length, results.length + size).map(toSpan)
    const spans = made.filter((span) => span !== undefined)
    const body = encode(spans)
    if (body.length > maxBytes && made.length > 1) {
      size = Math.floor((made.length * maxBytes) / body.length) || 1
      continue
    }
    const result = spans.length > 0 ? await post(body, spans.length) : invalid
    results.push(...made.map((span) => (span ? result : invalid)))
    // Sending on into an outage would only leave more items unconfirmed.
    if (result.outcome === 'uncertain') stop = refused('retryable', 'held_back')
    else if (result.outcome === 'not_accepted' && result.retry !== 'permanent') stop = result
    else if (Date.now() > lastStartAt) stop = refused('retryable', 'deadline_before_send')
  }
  return results.concat(new Array(observations.length - results.length).fill(stop))
}
