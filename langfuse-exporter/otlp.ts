// OTLP/HTTP in its JSON form, with the attributes that Langfuse maps.
import type { LangfuseSpan } from './span.ts'

export function encodeSpan(span: LangfuseSpan): string {
  const texts: [key: string, text: string | undefined][] = [
    ['observation.type', span.type],
    ['observation.level', span.level],
    ['observation.status_message', span.statusMessage],
    ['observation.model.name', span.model],
    ['observation.usage_details', jsonUnlessEmpty(span.usageDetails)],
    ['observation.cost_details', jsonUnlessEmpty(span.costDetails)],
    ['session.id', span.sessionId],
    ['user.id', span.userId],
    ['trace.name', span.traceName],
  ]
  for (const [key, text] of Object.entries(span.metadata)) texts.push([`observation.metadata.${key}`, text])
  // One attribute without a value makes Langfuse lose the whole batch, after it has answered 200.
  const attributes: object[] = texts
    .filter(([, text]) => text !== undefined)
    .map(([key, stringValue]) => ({ key: `langfuse.${key}`, value: { stringValue } }))
  const values = span.tags.map((stringValue) => ({ stringValue }))
  attributes.push({ key: 'langfuse.trace.tags', value: { arrayValue: { values } } })
  return JSON.stringify({
    traceId: span.traceId,
    spanId: span.id,
    parentSpanId: span.parentObservationId,
    name: span.name,
    kind: 1,
    startTimeUnixNano: `${span.startTime}000000`,
    endTimeUnixNano: `${span.endTime}000000`,
    attributes,
  })
}

/** A scope with "langfuse" in its name would count as an official SDK, which Langfuse may refuse as outdated. */
export function encodeRequest(encodedSpans: string[]): string {
  const resource = '{"attributes":[{"key":"service.name","value":{"stringValue":"planhouse"}}]}'
  const scopeSpans = `[{"scope":{"name":"planhouse"},"spans":[${encodedSpans.join(',')}]}]`
  return `{"resourceSpans":[{"resource":${resource},"scopeSpans":${scopeSpans}}]}`
}

function jsonUnlessEmpty(details: object = {}): string | undefined {
  return Object.keys(details).length > 0 ? JSON.stringify(details) : undefined
}
