// OTLP's JSON form. A test holds it to what OpenTelemetry's own serializer writes. It is built as text, which takes
// about half as long as stringifying two objects for each attribute.
import { type Attribute, forNames, type OtlpSpan } from './span.ts'

export function encodeJson(spans: OtlpSpan[], serviceName: string): Buffer {
  const resource = `{"attributes":${list([['service.name', serviceName]], keyValue)}}`
  // A scope with "langfuse" in its name would count as an official SDK, which Langfuse may refuse as outdated.
  const start = `{"resourceSpans":[{"resource":${resource},"scopeSpans":[{"scope":{"name":"planhouse"},"spans":[`
  // Each span becomes bytes at once, so that the many pieces of its text die young.
  const messages = spans.map((span, index) => Buffer.from(index > 0 ? `,${spanMessage(span)}` : spanMessage(span)))
  return Buffer.concat([Buffer.from(start), ...messages, Buffer.from(']}]}]}')])
}

function spanMessage(span: OtlpSpan): string {
  const parent = span.parentSpanId ? `,"parentSpanId":"${span.parentSpanId}"` : ''
  const ids = `"traceId":"${span.traceId}","spanId":"${span.spanId}"${parent}`
  const what = `"name":${quoted(span.name)},"kind":${span.isClient ? 3 : 1}`
  const times = `"startTimeUnixNano":"${span.startTime}000000","endTimeUnixNano":"${span.endTime}000000"`
  const status = span.isError ? ',"status":{"code":2}' : ''
  return `{${ids},${what},${times},"attributes":${list(span.attributes, keyValue)}${status}}`
}

const opening = forNames((key) => JSON.stringify({ key, value: 0 }).slice(0, -'0}'.length))

function keyValue([key, value]: Attribute): string {
  return `${opening(key)}${anyValue(value)}}`
}

function anyValue(value: Attribute[1]): string {
  if (typeof value === 'string') return `{"stringValue":${quoted(value)}}`
  if (typeof value === 'boolean') return `{"boolValue":${value}}`
  if (typeof value === 'number') return `{"${Number.isInteger(value) ? 'intValue' : 'doubleValue'}":${value}}`
  return `{"arrayValue":{"values":${list(value, anyValue)}}}`
}

function quoted(text: string): string {
  return /[^\w.:-]/.test(text) ? JSON.stringify(text) : `"${text}"`
}

/** `join` would copy the text once more at each level. */
function list<Item>(items: Item[], encode: (item: Item) => string): string {
  let text = ''
  for (const item of items) text = text === '' ? encode(item) : `${text},${encode(item)}`
  return `[${text}]`
}
