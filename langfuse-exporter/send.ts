import type { DeliveryResult, ExportContext } from '../protocol/exporters/contract.ts'
import { request } from './http.ts'
import { encodeRequest, encodeSpan } from './otlp.ts'
import { classify, refused } from './replies.ts'
import type { Span } from './span.ts'

export const sendRoute = '/otel/v1/traces'

/** A common limit of proxies. */
const maxBytes = 1_000_000

export function sendSpans(spans: Span[], context: ExportContext): Promise<DeliveryResult[]> {
  return send(spans.map(encodeSpan), context)
}

/** What is too large, or refused for its content, goes again in halves. Nothing of a refused request is stored. */
async function send(spans: string[], context: ExportContext): Promise<DeliveryResult[]> {
  const body = encodeRequest(spans)
  const fits = Buffer.byteLength(body) < maxBytes
  const result = fits ? classify(await request(context, sendRoute, body)) : refused('permanent', 'http_413')
  if (!isPermanent(result) || spans.length === 1) return spans.map(() => result)

  const half = Math.ceil(spans.length / 2)
  const first = await send(spans.slice(0, half), context)
  const rest = spans.slice(half)
  const trouble = first.find((it) => it.outcome !== 'accepted' && !isPermanent(it))
  if (!trouble) return [...first, ...(await send(rest, context))]
  // Sending on into an outage would only put more items in doubt.
  const heldBack = trouble.outcome === 'not_accepted' ? trouble : refused('retryable', 'held_back')
  return [...first, ...rest.map(() => heldBack)]
}

function isPermanent(result: DeliveryResult): boolean {
  return result.outcome === 'not_accepted' && result.retry === 'permanent'
}
