// One observation becomes one span. The same observation always gives the same span, which read-back relies on.
import type { Observation, ObservationKind } from '../protocol/exporters/contract.ts'
import { forEachField, hasFailed, placeOf, snakeCase } from './otlp/span.ts'
import { type LangfuseUsage, usageFields, usageOf } from './usage.ts'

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
  metadata: [name: string, text: string][]
}

interface Shape {
  name: string
  type: 'span' | 'generation' | 'tool' | 'event'
}

const shapes = new Map<ObservationKind, Shape>([
  ['execution_finished', { name: 'execution', type: 'span' }],
  ['model_usage', { name: 'model_usage', type: 'generation' }],
  ['tool_call_finished', { name: 'tool_call', type: 'tool' }],
  ['validation_attempt', { name: 'validation', type: 'event' }],
  ['repair_round_finished', { name: 'repair', type: 'event' }],
  ['publication_confirmed', { name: 'publication', type: 'event' }],
  ['workflow_abandoned', { name: 'abandonment', type: 'event' }],
])
const references = ['ownerRef', 'projectRef', 'planRef', 'attemptRef', 'executionRef', 'parentExecutionRef'] as const
const longestMetadata = 200

/** Returns undefined for what is not an observation of contract 1. */
export function toSpan(observation: Observation): LangfuseSpan | undefined {
  const { kind, executionRef, sessionRef, personName, projectName } = observation
  const shape = shapes.get(kind)
  const place = placeOf(observation)
  if (!shape || !place) return undefined
  const usage = kind === 'model_usage' ? usageOf(observation.fields) : undefined
  const { level, statusMessage } = severityOf(observation, shape)
  return {
    traceId: place.traceId,
    id: place.spanId,
    parentObservationId: place.parentSpanId,
    type: shape.type,
    name: shape.name,
    startTime: place.startTime,
    endTime: place.endTime,
    level,
    statusMessage,
    model: usage?.model,
    usageDetails: usage?.usageDetails,
    costDetails: usage?.costDetails,
    traceName: executionRef ? 'execution' : shape.name,
    userId: personName ?? `u_${observation.ownerRef}`,
    sessionId: sessionRef && `s_${sessionRef}`,
    tags: projectName ? ['planhouse', `project:${projectName}`] : ['planhouse'],
    metadata: metadataOf(observation, usage),
  }
}

function severityOf({ fields }: Observation, { name, type }: Shape): Pick<LangfuseSpan, 'level' | 'statusMessage'> {
  const { outcome } = fields
  if (hasFailed(fields)) {
    // A check that finds something has done its job.
    return { level: type === 'event' ? 'WARNING' : 'ERROR', statusMessage: `${name}_failed` }
  }
  if (outcome === 'canceled' || outcome === 'interrupted' || outcome === 'incomplete' || outcome === 'rejected') {
    return { level: 'WARNING', statusMessage: `${name}_${outcome}` }
  }
  return { level: 'DEFAULT' }
}

function metadataOf(observation: Observation, usage: LangfuseUsage | undefined): LangfuseSpan['metadata'] {
  const metadata: LangfuseSpan['metadata'] = []
  const add = (name: string, value: unknown): void => {
    if (value !== undefined) metadata.push([snakeCase(name), String(value).slice(0, longestMetadata)])
  }
  forEachField(observation.fields, usage && usageFields, add)
  if (usage) forEachField(usage.rest, undefined, add)
  // Langfuse reads metadata as JSON where it can. The letter keeps a reference of digits from becoming a number.
  for (const name of references) add(name, observation[name] && `r_${observation[name]}`)
  add('recordRef', `r_${observation.observationId}`)
  add('projectName', observation.projectName)
  return metadata
}
