// An OTLP receiver that decodes with code generated from OpenTelemetry's .proto files. That code comes with an older
// release of the official serializer, and shares nothing with the one that the exporter uses.
import { once } from 'node:events'
import { createServer } from 'node:http'
import { buffer } from 'node:stream/consumers'
import root from 'otlp-definitions/build/src/generated/root.js'
import { onTestFinished } from 'vitest'

const { ExportTraceServiceRequest, ExportTraceServiceResponse } = root.opentelemetry.proto.collector.trace.v1

export const protobuf = { 'content-type': 'application/x-protobuf' }

export const partly = (partialSuccess) => ({
  headers: protobuf,
  body: ExportTraceServiceResponse.encode({ partialSuccess }).finish(),
})

const hex = (bytes) => Buffer.from(bytes ?? []).toString('hex')
const attributesOf = ({ attributes = [] }) =>
  Object.fromEntries(
    attributes.map(({ key, value }) => [key, 'intValue' in value ? Number(value.intValue) : Object.values(value)[0]]),
  )

export function decodeSpans(body) {
  const { resourceSpans = [] } = ExportTraceServiceRequest.toObject(ExportTraceServiceRequest.decode(body), {
    longs: String,
  })
  return resourceSpans.flatMap(({ resource, scopeSpans }) =>
    scopeSpans.flatMap(({ spans }) =>
      spans.map((span) => ({
        ...span,
        traceId: hex(span.traceId),
        spanId: hex(span.spanId),
        parentSpanId: hex(span.parentSpanId),
        attributes: attributesOf(span),
        resource: attributesOf(resource),
      })),
    ),
  )
}

/** Set `answer(spans)` to return `{status, headers, body}` or 'reset'. It stores a request that it has no answer for. */
export async function startOtlpReceiver() {
  const receiver = {
    requests: [],
    spans: [],
    answer: () => undefined,
    sum: (name) => receiver.spans.reduce((sum, { attributes }) => sum + (attributes[name] ?? 0), 0),
    tokens: () => receiver.sum('gen_ai.usage.input_tokens') + receiver.sum('gen_ai.usage.output_tokens'),
  }
  const server = createServer(async (request, response) => {
    const body = await buffer(request)
    const spans = decodeSpans(body)
    receiver.requests.push({ url: request.url, headers: request.headers, spans, size: body.length })
    const answer = receiver.answer(spans)
    if (answer === 'reset') return void request.socket.destroy()
    if (!answer) receiver.spans.push(...spans)
    response.writeHead(answer?.status ?? 200, answer ? answer.headers : protobuf).end(answer?.body)
  })
  await once(server.listen(0, '127.0.0.1'), 'listening')
  receiver.url = `http://127.0.0.1:${server.address().port}/`
  onTestFinished(() => new Promise((resolve) => server.close(resolve).closeAllConnections()))
  return receiver
}
