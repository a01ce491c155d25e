import type { DeliveryResult, ExportContext } from '../protocol/exporters/contract.ts'
import { request } from './http.ts'
import { encodeRequest, encodeSpan } from './otlp.ts'
import { classify, refused } from './replies.ts'
import type { LangfuseSpan } from './span.ts'

export const sendRoute = '/otel/v1/traces'

/** Proxies commonly refuse a body of 1 MB or more. This leaves room for the request's own wrapping. */
const maxBytes = 999_000
/** A request that ends uncertain leaves no more than this many items unconfirmed. */
const maxSpans = 300

/** Sends the spans in as many requests as they need, one after another, and returns a result for each span. */
export async function sendSpans(spans: LangfuseSpan[], context: ExportContext): Promise<DeliveryResult[]> {
  const results: DeliveryResult[] = []
  let failure: DeliveryResult | undefined
  for (const encoded of inRequests(spans)) {
    const result = failure ?? classify(await request(context, sendRoute, encodeRequest(encoded)))
    const isPermanent = result.outcome === 'not_accepted' && result.retry === 'permanent'
    // Langfuse stores nothing of a request that it refuses, and does not say which span is at fault.
    results.push(
      ...new Array(encoded.length).fill(isPermanent && encoded.length > 1 ? { ...result, asGroup: true } : result),
    )
    // Sending on into an outage would only leave more items unconfirmed.
    if (result.outcome === 'uncertain') failure = refused('retryable', 'held_back')
    else if (result.outcome === 'not_accepted' && !isPermanent) failure = result
  }
  return results
}

function* inRequests(spans: LangfuseSpan[]): Generator<string[]> {
  let encoded: string[] = []
  let bytes = 0
  for (const span of spans) {
    const text = encodeSpan(span)
    const size = Buffer.byteLength(text) + 1
    if (encoded.length === maxSpans || (encoded.length > 0 && bytes + size > maxBytes)) {
      yield encoded
      encoded = []
      bytes = 0
    }
    encoded.push(text)
    bytes += size
  }
  yield encoded
}
