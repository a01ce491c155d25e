// This folder is shared with otlp-exporter/, whose build bundles it. It imports no package, so that wld can install
// langfuse-exporter/ straight from a clone.
import { hash } from 'node:crypto'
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
  attributes: Attribute[]
}

export type Attribute = [key: string, value: string | number | boolean | string[]]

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
  const trace = executionRef ? traceOf(projectRef, executionRef) : own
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

/** Neighbouring observations mostly share their execution, so its digest is made once for them. */
let last = { projectRef: '', executionRef: '', trace: '' }

function traceOf(projectRef: string, executionRef: string): string {
  if (executionRef !== last.executionRef || projectRef !== last.projectRef)
    last = { projectRef, executionRef, trace: digest(`execution:${projectRef}:${executionRef}`) }
  return last.trace
}

function digest(text: string): string {
  return hash('sha256', `planhouse:${text}`)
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

/** Calls `add` with each measured field that is not `leftOut`. The times are left out too, because the span has them. */
export function forEachField(
  fields: Fields,
  leftOut: ReadonlySet<string> | undefined,
  add: (name: string, value: string | number | boolean) => void,
): void {
  for (const name in fields) {
    const value = fields[name]
    if (value === null || value === undefined || name === 'startedAt' || name === 'endedAt' || leftOut?.has(name))
      continue
    if (typeof value !== 'object') add(name, value)
    else forEachField(value, undefined, (part, text) => add(`${name}_${part}`, text))
  }
}

/** The same few dozen names come up in every span, so what is made of each is remembered. */
export function forNames(make: (name: string) => string): (name: string) => string {
  const made = new Map<string, string>()
  return (name) => made.get(name) ?? (made.set(name, make(name)).get(name) as string)
}

export const snakeCase = forNames((name) => name.replace(/[A-Z]/g, '_$&').toLowerCase())
