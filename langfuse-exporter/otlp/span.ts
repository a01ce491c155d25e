// This folder is shared with otlp-exporter/, whose build bundles it. It imports no package, so that wld can install
// langfuse-exporter/ straight from a clone.
import { createHash } from 'node:crypto'
import type { Observation, ObservationKind } from '../../protocol/exporters/contract.ts'

/** Where and when a span is in its trace. Ids are hex, and times are milliseconds since 1970. */
export interface SpanPlace {
  traceId: string
  spanId: string
  parentSpanId?: string
  startTime: number
  endTime: number
}

export interface OtlpSpan extends SpanPlace {
  name: string
  /** Whether it stands for a call to another service. */
  isClient?: boolean
  isError?: boolean
  attributes: Record<string, string | number | boolean | string[]>
}

type Fields = Observation['fields']

const durationFields: Partial<Record<ObservationKind, string>> = {
  execution_finished: 'elapsedMs',
  tool_call_finished: 'durationMs',
}

/** Each execution is one trace. Returns undefined for what is not an observation of contract 1. */
export function placeOf(observation: Observation): SpanPlace | undefined {
  const { kind, observationId, occurredAt, projectRef, executionRef, fields } = observation
  const endTime = observationId && fields ? (instant(fields.endedAt) ?? instant(occurredAt)) : undefined
  if (endTime === undefined) return undefined
  const startTime = instant(fields.startedAt) ?? endTime - (count(fields[durationFields[kind] ?? '']) ?? 0)

  // An execution's row comes last, so those beneath it find their parent's id from the reference alone.
  const own = digest(`observation:${observationId}`)
  const trace = executionRef ? digest(`execution:${projectRef}:${executionRef}`) : own
  const isExecution = kind === 'execution_finished'
  // Only what is made from a transcript has a `source`. A transcript records no end of a run, so no parent would come.
  const hasParent = executionRef && !isExecution && !fields.source
  return {
    traceId: trace.slice(0, 32),
    spanId: (isExecution ? trace : own).slice(32, 48),
    parentSpanId: hasParent ? trace.slice(32, 48) : undefined,
    startTime: startTime > 0 && startTime < endTime ? startTime : endTime,
    endTime,
  }
}

function digest(text: string): string {
  return createHash('sha256').update(`planhouse:${text}`).digest('hex')
}

function instant(value: unknown): number | undefined {
  const time = typeof value === 'string' ? Date.parse(value) : Number.NaN
  return time > 0 ? time : undefined
}

export function count(value: unknown): number | undefined {
  return Number.isSafeInteger(value) && (value as number) >= 0 ? (value as number) : undefined
}

export function costInUsd({ costAmount, costCurrency, costSource }: Fields): number | undefined {
  const isUsable = typeof costAmount === 'number' && costAmount >= 0 && costCurrency === 'USD'
  return isUsable && costSource !== 'unavailable' ? costAmount : undefined
}

export function hasFailed({ outcome, isError }: Fields): boolean {
  return isError === true || outcome === 'error' || outcome === 'failed'
}

/** Calls `add` with each measured field, named in snake case. The times are left out, because the span has them. */
export function forEachField(fields: Fields, add: (name: string, value: string | number | boolean) => void): void {
  for (const name in fields) {
    const value = fields[name]
    if (value === null || value === undefined || name === 'startedAt' || name === 'endedAt') continue
    if (typeof value !== 'object') add(snakeCase(name), value)
    else forEachField(value, (part, text) => add(`${snakeCase(name)}_${part}`, text))
  }
}

/** The same few dozen names come up in every span. */
const snakeCases = new Map<string, string>()

export function snakeCase(name: string): string {
  if (!snakeCases.has(name)) snakeCases.set(name, name.replace(/[A-Z]/g, '_$&').toLowerCase())
  return snakeCases.get(name) as string
}

/** Returns a result for each observation, in order. An observation that makes no span gets `otherwise`. */
export async function withSpans<Span, Result>(
  spans: (Span | undefined)[],
  work: (spans: Span[]) => Promise<Result[]>,
  otherwise: Result,
): Promise<Result[]> {
  const valid = spans.filter((span) => span !== undefined)
  const results = (valid.length > 0 ? await work(valid) : []).values()
  return spans.map((span) => (span && results.next().value) ?? otherwise)
}
