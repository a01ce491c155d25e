// OTLP over HTTP: where a request goes, with which headers, and what its reply proves.
import { type Answer, fetchOnce } from '../langfuse-exporter/otlp/http.ts'
import {
  type CodedResult,
  refused,
  refusedAsGroup,
  resultOfNoAnswer,
  resultOfStatus,
} from '../langfuse-exporter/otlp/results.ts'
import type { SpanSender } from '../langfuse-exporter/otlp/send.ts'
import type { ExportContext } from '../protocol/exporters/contract.ts'
import { decodeResponse, encodeProtobuf, protobufType } from './protobuf.ts'
import { toSpan } from './span.ts'

export function senderTo({ endpoint, externalProject, credentials, deadline }: ExportContext): SpanSender {
  const headers = parseHeaders(credentials.headers ?? '')
  return {
    toSpan,
    encode: (spans) => encodeProtobuf(spans, externalProject),
    async post(body, spans) {
      if (!URL.canParse(endpoint)) return refused('needs_correction', 'invalid_configuration')
      if (!headers) return refused('needs_correction', 'invalid_headers')
      const sending = { headers: { ...headers, 'content-type': protobufType }, body, deadline }
      const reply = await fetchOnce(tracesUrl(endpoint), sending)
      return reply.kind === 'answer' ? resultOf(reply, spans) : resultOfNoAnswer(reply)
    },
  }
}

/** Vendors' guides give the endpoint both with and without the path for traces. */
function tracesUrl(endpoint: string): string {
  const url = new URL(endpoint)
  url.pathname = `${url.pathname.replace(/(\/v1\/traces)?\/*$/, '')}/v1/traces`
  return url.href
}

/** `fetch` sets these itself or refuses them, and the last would misdescribe the body. */
const reservedHeaders = /^(?:host|expect|upgrade|keep-alive|transfer-encoding|content-length|content-encoding)$/

/**
 * Reads the form of `OTEL_EXPORTER_OTLP_HEADERS`, which is what vendors hand out, and also `Name: value`. Returns
 * undefined if a header could not be sent.
 */
function parseHeaders(text: string): Record<string, string> | undefined {
  const headers = new Headers()
  try {
    for (const pair of text.split(',').filter((it) => it.trim())) {
      const [, name = '', value = ''] = /^([^=:]*)[=:](.*)$/s.exec(pair) ?? []
      const decoded = decodeURIComponent(value)
      if (reservedHeaders.test(name.trim().toLowerCase()) || /[^\t -~]/.test(decoded)) return undefined
      headers.set(name.trim(), decoded)
    }
  } catch {
    return undefined
  }
  return Object.fromEntries(headers)
}

function resultOf(answer: Answer, spans: number): CodedResult {
  const { status, contentType, waitMs } = answer
  const response = status < 300 && decodeResponse(answer)
  if (response) {
    const { rejectedSpans, hasWarning } = response
    if (rejectedSpans === 0) return { outcome: 'accepted', code: hasWarning ? 'otlp_warning' : 'otlp_success' }
    // OTLP forbids sending any of a partial success again, and does not say which spans were rejected.
    return rejectedSpans >= spans
      ? refused('permanent', 'otlp_rejected')
      : { outcome: 'uncertain', code: 'otlp_partial' }
  }
  // OTLP would also retry a 502, a 504 and every 503. But a proxy gives those after it has passed a request on, too.
  const isShedding = status === 503 && (waitMs !== undefined || contentType.startsWith(protobufType))
  if (isShedding) return refused('retryable', 'http_503', waitMs)
  // A receiver explains a 400 in protobuf or JSON. Text is a proxy's, and no fault of the spans.
  if (status === 400 && !contentType.startsWith('text/')) return refusedAsGroup('http_400', spans)
  return resultOfStatus(answer, spans)
}
