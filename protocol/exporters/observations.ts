import type { Field, Row } from '../usage/rows.ts'
import { isTranscriptRow, type TranscriptRow, tokenCounts } from '../usage/transcript-rows.ts'
import type { FieldValue, Observation, ObservationKind } from './contract.ts'

const fieldsByKind: Record<ObservationKind, Field[]> = {
  model_usage: [
    'startedAt',
    'endedAt',
    'reasoningTokens',
    'usageKind',
    'provider',
    'model',
    'backend',
    'inputTokens',
    'outputTokens',
    'cacheReadTokens',
    'cacheWriteTokens',
    'costAmount',
    'costCurrency',
    'costSource',
    'costAvailability',
    'measurementAvailability',
    'unavailableReason',
    'aggregationBasis',
    'inputCacheBasis',
  ],
  execution_finished: ['backend', 'outcome', 'reason', 'elapsedMs', 'callCount', 'coverage'],
  tool_call_finished: [
    'toolName',
    'outcome',
    'reason',
    'durationMs',
    'resultBytes',
    'resultTokens',
    'imageCount',
    'truncated',
    'isError',
  ],
  validation_attempt: [
    'attempt',
    'outcome',
    'phase',
    'findingCount',
    'advisoryCount',
    'initialFindingCount',
    'missedOriginalCount',
    'repairRegressionCount',
    'unclassifiedNewCount',
    'existingStillOpenCount',
    'fixConfirmedCount',
  ],
  repair_round_finished: ['outcome', 'phase'],
  publication_confirmed: ['outcome', 'planKind'],
  workflow_abandoned: ['outcome'],
}

export function isObservable(row: Row): boolean {
  // A transcript's tool call without an outcome has not finished.
  if (isTranscriptRow(row))
    return !row.isRetraction && (row.event === 'model_usage' || (row.event === 'tool_call' && !!row.outcome))
  return row.v === 2 && Object.hasOwn(fieldsByKind, row.event)
}

/** Returns the HMAC of a message under the team's key, in hex. */
export type Reference = (message: string) => string

/** Makes the observations of one Project's rows. */
export function observer(
  reference: Reference,
  project: { id: string; personId: string; source: string },
): (row: Row) => Observation {
  const linksOf = (name: string): Reference => {
    const known = new Map<string, string>()
    return (id) => known.get(id) ?? (known.set(id, reference(`${name}:${id}`)).get(id) as string)
  }
  const session = linksOf('sessionId')
  const plan = linksOf('planId')
  const execution = linksOf('executionId')
  const attempt = linksOf('attemptId')
  const ownerRef = reference(`owner:${project.personId}`)
  const projectRef = reference(`project:${project.id}`)

  const ofTranscript = (row: TranscriptRow): Observation => {
    const { runId, subagentId } = row
    const isRequest = row.event === 'model_usage'
    const observation: Observation = {
      contract: 1,
      kind: isRequest ? 'model_usage' : 'tool_call_finished',
      // The row's id is the same in every revision, even one that moves it to another Project.
      observationId: reference(`observation:${row.eventId}`),
      occurredAt: row.ts,
      ownerRef,
      projectRef,
      fields: { source: project.source, ...(isRequest ? requestFields(row) : toolFields(row)) },
    }
    if (!runId) return observation
    observation.sessionRef = session(runId)
    observation.executionRef = execution(subagentId ? `${runId}:${subagentId}` : runId)
    if (subagentId) observation.parentExecutionRef = execution(runId)
    return observation
  }

  return (row) => {
    if (isTranscriptRow(row)) return ofTranscript(row)
    const observation: Observation = {
      contract: 1,
      kind: row.event as ObservationKind,
      observationId: reference(`observation:${project.id}:${row.cwdHash ?? ''}:${row.eventId}`),
      occurredAt: row.ts,
      ownerRef,
      projectRef,
      fields: fieldsOf(row),
    }
    if (row.sessionId) observation.sessionRef = session(row.sessionId)
    if (row.planId) observation.planRef = plan(row.planId)
    if (row.executionId) observation.executionRef = execution(row.executionId)
    if (row.parentExecutionId) observation.parentExecutionRef = execution(row.parentExecutionId)
    if (row.attemptId) observation.attemptRef = attempt(row.attemptId)
    return observation
  }
}

function fieldsOf(row: Row): Observation['fields'] {
  const fields: Record<string, FieldValue> =
    row.event === 'model_usage' ? { startedAt: null, endedAt: null, reasoningTokens: null } : {}
  for (const name of fieldsByKind[row.event as ObservationKind]) {
    const value = row[name]
    if (value !== undefined) fields[name] = value
  }
  // The contract has no "alternative" basis. Such a row is sent only if no other row covers its request.
  if (fields.aggregationBasis === 'alternative') fields.aggregationBasis = 'request'
  return fields
}

/** The cost is added when the item is sent, if its model has a price then. */
function requestFields(row: TranscriptRow): Observation['fields'] {
  const fields: Record<string, FieldValue> = {
    startedAt: null,
    endedAt: null,
    usageKind: row.usageKind ?? 'request',
    aggregationBasis: 'request',
    inputCacheBasis: 'excludes_cache',
    measurementAvailability: 'complete',
    costAmount: null,
    costSource: 'unavailable',
    costAvailability: 'unavailable',
  }
  for (const count of tokenCounts) fields[count] = row[count] ?? 0
  // Not every agent tells how much of the output was reasoning.
  fields.reasoningTokens ||= null
  for (const name of ['provider', 'model', 'serviceTier', 'speed'] as const) if (row[name]) fields[name] = row[name]
  return fields
}

function toolFields({ toolName = null, outcome = null }: TranscriptRow): Observation['fields'] {
  return { toolName, outcome, isError: outcome === 'error' }
}
