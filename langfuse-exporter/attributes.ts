import { type Attribute, forNames, type OtlpSpan } from './otlp/span.ts'
import type { LangfuseSpan } from './span.ts'

const metadataKey = forNames((name) => `langfuse.observation.metadata.${name}`)

/** Gives a span the attributes that Langfuse maps to its own fields. */
export function toOtlp(span: LangfuseSpan): OtlpSpan {
  const attributes: Attribute[] = []
  const add = (key: string, text: string | undefined): void => {
    // One attribute without a value makes Langfuse lose the whole batch, after it has answered 200.
    if (text !== undefined) attributes.push([key, text])
  }
  add('langfuse.observation.type', span.type)
  add('langfuse.observation.level', span.level)
  add('langfuse.observation.status_message', span.statusMessage)
  add('langfuse.observation.model.name', span.model)
  add('langfuse.observation.usage_details', jsonUnlessEmpty(span.usageDetails))
  add('langfuse.observation.cost_details', jsonUnlessEmpty(span.costDetails))
  add('langfuse.session.id', span.sessionId)
  add('langfuse.user.id', span.userId)
  add('langfuse.trace.name', span.traceName)
  for (const [name, text] of span.metadata) add(metadataKey(name), text)
  attributes.push(['langfuse.trace.tags', span.tags])
  const { traceId, id: spanId, parentObservationId: parentSpanId, name, startTime, endTime } = span
  return { traceId, spanId, parentSpanId, name, startTime, endTime, attributes }
}

function jsonUnlessEmpty(details: object = {}): string | undefined {
  return Object.keys(details).length > 0 ? JSON.stringify(details) : undefined
}
