// What Langfuse makes of an OTLP span.

type Value = { stringValue?: string; intValue?: string | number; doubleValue?: number; boolValue?: boolean } & {
  arrayValue?: { values: Value[] }
}
type Attribute = { key: string; value?: Value | null }
type Attributes = Record<string, unknown>

interface OtlpSpan {
  traceId: string
  spanId: string
  parentSpanId?: string
  name: string
  startTimeUnixNano?: string
  endTimeUnixNano?: string
  status?: { code?: number }
  attributes?: Attribute[]
}

export interface ResourceSpans {
  resource?: { attributes?: Attribute[] }
  scopeSpans?: { scope?: Attributes; spans?: OtlpSpan[] }[]
}

export interface StoredSpan {
  id: string
  traceId: string
  parentObservationId: string | null
  type: string
  name: string
  startTime: string
  endTime: string
  level: 'DEBUG' | 'DEFAULT' | 'WARNING' | 'ERROR'
  statusMessage: string
  environment: string
  model: string
  usageDetails: Record<string, number>
  costDetails: Record<string, number>
  sessionId: string
  userId: string
  traceName: string
  tags: string[]
  metadata: Attributes
  added: { attributes: Attributes; resourceAttributes: Attributes; scope: Attributes }
}

const types = ['span', 'generation', 'event', 'tool', 'agent', 'chain', 'retriever', 'evaluator', 'embedding']
const levels = ['DEBUG', 'DEFAULT', 'WARNING', 'ERROR'] as const
const pricedModels = /^(anthropic\/)?claude-sonnet-4/i
const listPrices: Record<string, number> = {
  input: 3e-6,
  input_cached_tokens: 0.3e-6,
  input_cache_creation: 3.75e-6,
  output: 15e-6,
}

/** What v4 checks before it queues a batch. */
export function isWellFormed(resourceSpans: ResourceSpans[]): boolean {
  const hasIds = (span: OtlpSpan): boolean => Boolean(span.traceId && span.spanId)
  return resourceSpans.every(
    ({ scopeSpans = [] }) =>
      Array.isArray(scopeSpans) && scopeSpans.every(({ spans = [] }) => Array.isArray(spans) && spans.every(hasIds)),
  )
}

/** Nothing, if one attribute has no value: Langfuse's job then fails as a whole. */
export function ingest(resourceSpans: ResourceSpans[], version: 3 | 4): StoredSpan[] {
  const stored: StoredSpan[] = []
  for (const { resource, scopeSpans = [] } of resourceSpans) {
    const resourceAttributes = readAttributes(resource?.attributes)
    for (const { scope = {}, spans = [] } of scopeSpans) {
      for (const span of spans) {
        const attributes = readAttributes(span.attributes)
        if (!attributes || !resourceAttributes) return []
        stored.push(storeSpan(span, { attributes, resourceAttributes, scope }, version))
      }
    }
  }
  return stored
}

function storeSpan(span: OtlpSpan, all: StoredSpan['added'], version: 3 | 4): StoredSpan {
  const { attributes, resourceAttributes } = all
  const text = (key: string): string => String(attributes[key] ?? '')
  const type = text('langfuse.observation.type')
  const model = text('langfuse.observation.model.name')
  const usageDetails = usageOf(text('langfuse.observation.usage_details'))
  const ownMetadata = under('langfuse.observation.metadata.', attributes)
  return {
    id: span.spanId,
    traceId: span.traceId,
    parentObservationId: span.parentSpanId ?? null,
    type: (types.includes(type) ? type : model ? 'generation' : 'span').toUpperCase(),
    name: span.name,
    startTime: isoTime(span.startTimeUnixNano ?? span.endTimeUnixNano),
    endTime: isoTime(span.endTimeUnixNano ?? span.startTimeUnixNano),
    level:
      levels.find((level) => level === text('langfuse.observation.level')) ??
      (span.status?.code === 2 ? 'ERROR' : 'DEFAULT'),
    statusMessage: text('langfuse.observation.status_message'),
    environment: environmentOf(attributes['langfuse.environment'] ?? resourceAttributes['langfuse.environment']),
    model,
    usageDetails,
    costDetails: costOf(text('langfuse.observation.cost_details')) ?? estimate(model, usageDetails),
    sessionId: text('langfuse.session.id') || text('session.id'),
    userId: text('langfuse.user.id') || text('user.id'),
    traceName: text('langfuse.trace.name'),
    tags: (attributes['langfuse.trace.tags'] ?? []) as string[],
    metadata: version === 4 ? { ...ownMetadata, ...under('langfuse.trace.metadata.', attributes) } : ownMetadata,
    added: {
      ...all,
      attributes: Object.fromEntries(Object.entries(attributes).filter(([key]) => !key.startsWith('langfuse.'))),
    },
  }
}

function readAttributes(list: Attribute[] = []): Attributes | undefined {
  const attributes: Attributes = {}
  for (const { key, value } of list) {
    if (!value) return undefined
    attributes[key] = plain(value)
  }
  return attributes
}

function plain(value: Value): unknown {
  if (value.intValue !== undefined) return Number(value.intValue)
  return value.stringValue ?? value.doubleValue ?? value.boolValue ?? value.arrayValue?.values.map(plain) ?? '{}'
}

function under(prefix: string, attributes: Attributes): Attributes {
  const found: Attributes = {}
  for (const key in attributes) if (key.startsWith(prefix)) found[key.slice(prefix.length)] = attributes[key]
  return found
}

function isoTime(nanoseconds: string | undefined): string {
  return new Date(nanoseconds ? Number(BigInt(nanoseconds) / 1_000_000n) : Date.now()).toISOString()
}

function environmentOf(given: unknown = ''): string {
  const name = String(given)
    .toLowerCase()
    .replace(/^langfuse/, '')
    .slice(0, 40)
  return /^[a-z0-9_-]+$/.test(name) ? name : 'default'
}

/** Langfuse reads any text that is JSON as JSON. */
export function parsed(value: unknown): unknown {
  // Most text cannot be JSON, and a throw for each would make the double the slow part of a benchmark.
  if (typeof value !== 'string' || !/^\s*([-\d"[{]|true|false|null)/.test(value)) return value
  try {
    return JSON.parse(value)
  } catch {
    return value
  }
}

function numbersIn(json: string): [string, number][] {
  return Object.entries(Object(parsed(json))).filter((entry): entry is [string, number] => typeof entry[1] === 'number')
}

function sum(entries: [string, number][]): number {
  return entries.reduce((total, [, amount]) => total + amount, 0)
}

function usageOf(json: string): Record<string, number> {
  const counts = numbersIn(json).filter(([, count]) => Number.isInteger(count) && count >= 0)
  return counts.length === 0 ? {} : { total: sum(counts), ...Object.fromEntries(counts) }
}

function costOf(json: string): Record<string, number> | undefined {
  const parts = numbersIn(json).map(([key, usd]): [string, number] => [key, asStored(usd)])
  if (parts.length === 0) return undefined
  const isSummed = parts.every(([key]) => key === 'input' || key === 'output')
  return { ...(isSummed && { total: sum(parts) }), ...Object.fromEntries(parts) }
}

function estimate(model: string, usage: Record<string, number>): Record<string, number> {
  const parts = Object.entries(listPrices)
    .filter(([key]) => pricedModels.test(model) && key in usage)
    .map(([key, price]): [string, number] => [key, asStored(price * (usage[key] ?? 0))])
  return parts.length === 0 ? {} : { ...Object.fromEntries(parts), total: asStored(sum(parts)) }
}

function asStored(usd: number): number {
  return usd >= 1e6 ? 999999.999999 : Number(usd.toFixed(12))
}
