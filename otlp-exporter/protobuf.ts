// OTLP's protobuf form, by OpenTelemetry's own serializer.
import { type HrTime, SpanKind, SpanStatusCode, TraceFlags } from '@opentelemetry/api'
import { ProtobufTraceSerializer } from '@opentelemetry/otlp-transformer'
import { ATTR_SERVICE_NAME } from '@opentelemetry/semantic-conventions'
import { type Answer, parseObject } from '../langfuse-exporter/otlp/http.ts'
import type { OtlpSpan } from '../langfuse-exporter/otlp/span.ts'

export const protobufType = 'application/x-protobuf'

type SdkSpan = Parameters<typeof ProtobufTraceSerializer.serializeRequest>[0][number]

export function encodeProtobuf(spans: OtlpSpan[], serviceName: string): Uint8Array {
  return ProtobufTraceSerializer.serializeRequest(toSdkSpans(spans, serviceName)) as Uint8Array
}

/** Makes what the serializer would get from the SDK. The SDK itself would choose ids and times, and retry sends. */
export function toSdkSpans(spans: OtlpSpan[], serviceName: string): SdkSpan[] {
  // The serializer groups spans by the identity of these two.
  const resource = { attributes: { [ATTR_SERVICE_NAME]: serviceName } } as unknown as SdkSpan['resource']
  const instrumentationScope = { name: 'planhouse' }
  return spans.map(({ traceId, spanId, parentSpanId, name, isClient, isError, startTime, endTime, attributes }) => {
    const contextOf = (id: string) => ({ traceId, spanId: id, traceFlags: TraceFlags.SAMPLED })
    // `Object.fromEntries` would take several times as long.
    const byName: SdkSpan['attributes'] = {}
    for (const [key, value] of attributes) byName[key] = value
    return {
      name,
      kind: isClient ? SpanKind.CLIENT : SpanKind.INTERNAL,
      spanContext: () => contextOf(spanId),
      parentSpanContext: parentSpanId ? contextOf(parentSpanId) : undefined,
      startTime: hrTime(startTime),
      endTime: hrTime(endTime),
      duration: hrTime(endTime - startTime),
      ended: true,
      status: { code: isError ? SpanStatusCode.ERROR : SpanStatusCode.UNSET },
      attributes: byName,
      links: [],
      events: [],
      resource,
      instrumentationScope,
      droppedAttributesCount: 0,
      droppedEventsCount: 0,
      droppedLinksCount: 0,
    }
  })
}

const hrTime = (ms: number): HrTime => [Math.floor(ms / 1000), (ms % 1000) * 1_000_000]

/** Reads the body of a success, which may be empty. Returns undefined if it is not OTLP's, such as a sign-in page. */
export function decodeResponse({
  contentType,
  bytes,
}: Answer): { rejectedSpans: number; hasWarning: boolean } | undefined {
  if (!bytes || contentType.includes('html')) return undefined
  try {
    const response = bytes.length === 0 ? {} : readMessage(bytes, contentType)
    const { rejectedSpans = 0, errorMessage } = Object(response?.partialSuccess)
    return response && { rejectedSpans: Number(rejectedSpans), hasWarning: Boolean(errorMessage) }
  } catch {
    return undefined
  }
}

/** A receiver should answer in protobuf, but some use JSON. */
function readMessage(bytes: Uint8Array, contentType: string): { partialSuccess?: unknown } | undefined {
  if (contentType.startsWith(protobufType)) return ProtobufTraceSerializer.deserializeResponse(bytes)
  const json = parseObject(bytes)
  return json && Object.keys(json).every((key) => key === 'partialSuccess') ? json : undefined
}
