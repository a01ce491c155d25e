// OTLP's JSON form. A test holds it to what OpenTelemetry's own serializer writes.
import type { OtlpSpan } from './span.ts'

export function encodeJson(spans: OtlpSpan[], serviceName: string): Buffer {
  const resource = { attributes: keyValues({ 'service.name': serviceName }) }
  // A scope with "langfuse" in its name would count as an official SDK, which Langfuse may refuse as outdated.
  const scopeSpans = [{ scope: { name: 'planhouse' }, spans: spans.map(spanMessage) }]
  return Buffer.from(JSON.stringify({ resourceSpans: [{ resource, scopeSpans }] }))
}

function spanMessage(span: OtlpSpan): object {
  return {
    traceId: span.traceId,
    spanId: span.spanId,
    parentSpanId: span.parentSpanId,
    name: span.name,
    kind: span.isClient ? 3 : 1,
    startTimeUnixNano: `${span.startTime}000000`,
    endTimeUnixNano: `${span.endTime}000000`,
    attributes: keyValues(span.attributes),
    status: span.isError ? { code: 2 } : undefined,
  }
}

function keyValues(attributes: OtlpSpan['attributes']): object[] {
  return Object.keys(attributes).map((key) => ({ key, value: anyValue(attributes[key]) }))
}

function anyValue(value: unknown): object {
  if (typeof value === 'string') return { stringValue: value }
  if (typeof value === 'boolean') return { boolValue: value }
  if (Array.isArray(value)) return { arrayValue: { values: value.map(anyValue) } }
  return Number.isInteger(value) ? { intValue: value } : { doubleValue: value }
}
