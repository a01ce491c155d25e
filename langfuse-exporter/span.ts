// One observation becomes one span. The same observation always gives the same span, which read-back relies on.
import { createHash } from 'node:crypto'
import type { Observation, ObservationKind } from '../protocol/exporters/contract.ts'
import { count, type LangfuseUsage, usageOf } from './usage.ts'

/** The fields are named as in Langfuse's read API. */
export interface LangfuseSpan extends Partial<Omit<LangfuseUsage, 'rest'>> {
  id: string
  traceId: string
  parentObservationId?: string
  type: Shape['type']
  name: string
  startTime: number
  endTime: number
  level: 'DEFAULT' | 'WARNING' | 'ERROR'
  statusMessage?: string
  traceName: string
  userId: string
  sessionId?: string
  tags: string[]
  metadata: Record<string, string>
}

interface Shape {
  name: string
  type: 'span' | 'generation' | 'tool' | 'event'
  /** The field that says how long it took. */
  duration?: string
}

const shapes = new Map<ObservationKind, Shape>([
  ['execution_finished', { name: 'execution', type: 'span', duration: 'elapsedMs' }],
  ['model_usage', { name: 'model_usage', type: 'generation' }],
  ['tool_call_finished', { name: 'tool_call', type: 'tool', duration: 'durationMs' }],
  ['validation_attempt', { name: 'validation', type: 'event' }],
  ['repair_round_finished', { name: 'repair', type: 'event' }],
  ['publication_confirmed', { name: 'publication', type: 'event' }],
  ['workflow_abandoned', { name: 'abandonment', type: 'event' }],
])
const references = ['ownerRef', 'projectRef', 'planRef', 'attemptRef', 'executionRef', 'parentExecutionRef'] as const
const longestMetadata = 200

/** Returns undefined for what is not an observation of contract 1. */
export function toSpan(observation: Observation): LangfuseSpan | undefined {
  const { kind, observationId, executionRef, sessionRef, personName, projectName } = observation
  const shape = shapes.get(kind)
  if (!shape || !observationId || !observation.fields) return undefined
  const times = timesOf(observation, shape)
  if (!times) return undefined

  // An execution's row comes last, so those beneath it find their parent's id from the reference alone.
  const own = digest(`observation:${observationId}`)
  const execution = executionRef ? digest(`execution:${observation.projectRef}:${executionRef}`) : undefined
  const trace = execution ?? own
  const isRoot = !execution || kind === 'execution_finished'
  const { rest = observation.fields, ...usage } = kind === 'model_usage' ? usageOf(observation.fields) : {}
  return {
    traceId: trace.slice(0, 32),
    id: (isRoot ? trace : own).slice(32, 48),
    parentObservationId: isRoot ? undefined : trace.slice(32, 48),
    type: shape.type,
    name: shape.name,
    ...times,
    ...severityOf(observation, shape),
    ...usage,
    traceName: execution ? 'execution' : shape.name,
    userId: personName ?? `u_${observation.ownerRef}`,
    sessionId: sessionRef && `s_${sessionRef}`,
    tags: projectName ? ['planhouse', `project:${projectName}`] : ['planhouse'],
    metadata: metadataOf(observation, rest),
  }
}

function digest(text: string): string {
  return createHash('sha256').update(`planhouse:${text}`).digest('hex')
}

function timesOf(
  { occurredAt, fields }: Observation,
  shape: Shape,
): Pick<LangfuseSpan, 'startTime' | 'endTime'> | undefined {
  const endTime = instant(fields.endedAt) ?? instant(occurredAt)
  if (endTime === undefined) return undefined
  const startTime = instant(fields.startedAt) ?? endTime - (count(shape.duration && fields[shape.duration]) ?? 0)
  return { startTime: startTime > 0 && startTime < endTime ? startTime : endTime, endTime }
}

function instant(value: unknown): number | undefined {
  const time = typeof value === 'string' ? Date.parse(value) : Number.NaN
  return time > 0 ? time : undefined
}

function severityOf({ fields }: Observation, { name, type }: Shape): Pick<LangfuseSpan, 'level' | 'statusMessage'> {
  const { outcome, isError } = fields
  if (isError === true || outcome === 'error' || outcome === 'failed') {
    // A check that finds something has done its job.
    return { level: type === 'event' ? 'WARNING' : 'ERROR', statusMessage: `${name}_failed` }
  }
  if (outcome === 'canceled' || outcome === 'interrupted' || outcome === 'incomplete' || outcome === 'rejected') {
    return { level: 'WARNING', statusMessage: `${name}_${outcome}` }
  }
  return { level: 'DEFAULT' }
}

function metadataOf(observation: Observation, fields: Observation['fields']): LangfuseSpan['metadata'] {
  const metadata: LangfuseSpan['metadata'] = {}
  const add = (name: string, value: unknown): void => {
    if (value !== null && value !== undefined) metadata[snakeCase(name)] = String(value).slice(0, longestMetadata)
  }
  for (const [name, value] of Object.entries(fields)) {
    if (name === 'startedAt' || name === 'endedAt') continue
    if (typeof value !== 'object') add(name, value)
    else for (const [part, text] of Object.entries(value ?? {})) add(`${name}_${part}`, text)
  }
  // Langfuse reads metadata as JSON where it can. The letter keeps a reference of digits from becoming a number.
  for (const name of references) add(name, observation[name] && `r_${observation[name]}`)
  add('recordRef', `r_${observation.observationId}`)
  add('projectName', observation.projectName)
  return metadata
}

/** The same few dozen names come up in every span. */
const snakeCases = new Map<string, string>()

function snakeCase(name: string): string {
  if (!snakeCases.has(name)) snakeCases.set(name, name.replace(/[A-Z]/g, '_$&').toLowerCase())
  return snakeCases.get(name) as string
}
