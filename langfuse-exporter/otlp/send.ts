import type { DeliveryResult } from '../../protocol/exporters/contract.ts'
import { type CodedResult, refused } from './results.ts'
import type { OtlpSpan } from './span.ts'

/** Proxies commonly refuse a body of 1 MB or more. */
const maxBytes = 999_999
/** A request that ends uncertain leaves no more than this many items unconfirmed. */
const maxSpans = 300

export interface Transport {
  encode(spans: OtlpSpan[]): Uint8Array
  /** Makes one request, and returns what its reply proves of all its spans. */
  post(body: Uint8Array, spans: number): Promise<CodedResult>
}

/** Sends the spans in as many requests as they need, one after another, and returns a result for each span. */
export async function sendSpans(spans: OtlpSpan[], { encode, post }: Transport): Promise<DeliveryResult[]> {
  const results: DeliveryResult[] = []
  let failure: DeliveryResult | undefined
  let size = maxSpans
  while (results.length < spans.length && !failure) {
    const some = spans.slice(results.length, results.length + size)
    const body = encode(some)
    if (body.length > maxBytes && some.length > 1) {
      size = Math.floor((some.length * maxBytes) / body.length) || 1
      continue
    }
    const result = await post(body, some.length)
    results.push(...new Array(some.length).fill(result))
    // Sending on into an outage would only leave more items unconfirmed.
    if (result.outcome === 'uncertain') failure = refused('retryable', 'held_back')
    else if (result.outcome === 'not_accepted' && result.retry !== 'permanent') failure = result
  }
  return results.concat(new Array(spans.length - results.length).fill(failure))
}
