// The allow-list of all that may leave a laptop. The collector applies it, and so does the server, which trusts no one.
// A field is here only if the report or an exporter reads it.
import { amount, count, coverage, flag, hash, id, instant, modelName, name, oneOf, time } from './field-kinds.ts'

const availability = oneOf('complete', 'partial', 'unavailable')

export const kinds = {
  eventId: id,
  recorderId: id,
  cwdHash: hash,
  executionId: id,
  parentExecutionId: id,
  managedSessionId: id,
  sessionId: id,
  turnId: id,
  callId: id,
  sourceId: id,
  commandId: id,
  planId: id,
  attemptId: id,
  operationId: id,
  roundId: id,
  historyEpoch: id,
  runId: id,
  subagentId: id,
  spaceId: id,
  /** The `eventId` that the row had if it was sent before its agent gave the line an id. */
  formerId: id,

  agent: name,
  provider: modelName,
  model: modelName,
  backend: name,
  dispatchKind: name,
  toolName: name,
  command: name,

  startedAt: time,
  endedAt: time,
  completedAt: instant,
  /** When a fork copied the line. Of a row's copies, the earliest decides. */
  copiedAt: instant,

  inputTokens: count,
  outputTokens: count,
  cacheReadTokens: count,
  cacheWriteTokens: count,
  cacheWrite1hTokens: count,
  reasoningTokens: count,
  costAmount: amount,
  totalLatencyMs: count,
  elapsedMs: count,
  durationMs: count,
  callCount: count,
  resultBytes: count,
  resultTokens: count,
  imageCount: count,
  attempt: count,
  findingCount: count,
  advisoryCount: count,
  initialFindingCount: count,
  missedOriginalCount: count,
  repairRegressionCount: count,
  unclassifiedNewCount: count,
  existingStillOpenCount: count,
  fixConfirmedCount: count,
  revision: count,

  enabled: flag,
  userInitiated: flag,
  truncated: flag,
  isError: flag,
  isRetraction: flag,

  coverage: coverage(availability),
  costAvailability: availability,
  measurementAvailability: availability,
  costCurrency: oneOf('USD'),
  costSource: oneOf('reported', 'calculated', 'unavailable'),
  unavailableReason: oneOf('not_reported', 'source_unavailable'),
  usageKind: oneOf('turn', 'request', 'compaction', 'summary', 'standalone'),
  serviceTier: oneOf('priority', 'flex', 'batch'),
  speed: oneOf('fast'),
  aggregationBasis: oneOf('turn', 'request', 'alternative'),
  inputCacheBasis: oneOf('includes_cache', 'excludes_cache', 'unknown'),
  executionKind: oneOf('root', 'isolated', 'delegated'),
  mode: oneOf('foreground', 'background'),
  planKind: oneOf('PLANNED_CHANGE', 'PROJECT', 'QUICK_FIX', 'OPERATION'),
  phase: oneOf('mechanical', 'semantic', 'delivery', 'planning', 'start', 'opened', 'dispatched', 'finish', 'rejected'),
  outcome: oneOf(
    'succeeded',
    'failed',
    'canceled',
    'rejected',
    'interrupted',
    'success',
    'error',
    'incomplete',
    'ongoing',
    'approved',
    'feedback',
  ),
  reason: oneOf(
    'completed',
    'returned_error',
    'execution_error',
    'execution_canceled',
    'execution_settled',
    'canceled',
    'runaway_loop_guard',
    'failed',
    'aborted',
    'rejected',
    'unknown',
    'manual',
    'threshold',
    'overflow',
    'auth_failed',
    'non_zero_exit',
    'malformed_stream',
    'bridge_startup_failed',
    'empty_result',
    'not_found',
    'invalid_arguments',
    'gate_closed',
    'unavailable',
    'incomplete_append',
    'interior_corruption',
    'legacy_shared_journal',
    'damaged_line',
  ),
  category: oneOf(
    'routing',
    'planning',
    'model_selection',
    'execution',
    'model_usage',
    'tool_usage',
    'context',
    'command',
    'validation',
    'recovery',
  ),
}

export type Field = keyof typeof kinds

/** A journal line as it leaves the laptop. A field that is null or absent was not measured. */
export type Row = {
  /** Its place in the journal, from 1. Damaged lines count; blank ones, which an editor may add, do not. */
  line: number
  /** The version of wld's format, or `transcript` for the rows of transcript-rows.ts. */
  v: 1 | 2 | 'transcript'
  /** UTC, with milliseconds. */
  ts: string
  event: string
} & { [Name in Field]?: ReturnType<(typeof kinds)[Name]> }

const envelope: Field[] = ['eventId', 'cwdHash', 'recorderId', 'executionId', 'completedAt', 'endedAt']
const references: Field[] = ['sessionId', 'parentExecutionId', 'planId', 'attemptId']
const context: Field[] = ['agent', 'provider', 'model', 'backend']
const workflow: Field[] = [...references, 'operationId', 'outcome']

const version2: Record<string, Field[]> = {
  execution_started: [
    ...references,
    ...context,
    'managedSessionId',
    'dispatchKind',
    'executionKind',
    'mode',
    'userInitiated',
  ],
  execution_finished: [...references, 'backend', 'outcome', 'reason', 'elapsedMs', 'callCount', 'coverage'],
  response_latency: [...context, 'totalLatencyMs'],
  model_usage: [
    ...references,
    ...context,
    'managedSessionId',
    'turnId',
    'sourceId',
    'startedAt',
    'usageKind',
    'aggregationBasis',
    'inputCacheBasis',
    'inputTokens',
    'outputTokens',
    'cacheReadTokens',
    'cacheWriteTokens',
    'reasoningTokens',
    'costAmount',
    'costCurrency',
    'costSource',
    'costAvailability',
    'measurementAvailability',
    'unavailableReason',
  ],
  tool_call_started: ['callId', 'toolName'],
  tool_call_finished: [
    ...references,
    'callId',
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
  command_started: ['commandId', 'command'],
  command_finished: ['commandId', 'outcome'],
  validation_attempt: [
    ...workflow,
    'attempt',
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
  repair_round: [...workflow, 'roundId'],
  repair_round_finished: [...workflow, 'phase'],
  publication_confirmed: [...workflow, 'planKind'],
  workflow_abandoned: workflow,
  workflow_transition_committed: workflow,
  plan_execution_result: workflow,
  implementation_finished: workflow,
}

/** Of these events only the common fields leave the laptop. They tell on which days an execution ran. */
const envelopeOnly = [
  'retry_started',
  'retry_finished',
  'implementation_checkpoint_failed',
  'operation_completed_observed',
  'quick_fix_completed_observed',
  'feature_project_outcome',
  'tool_exposure_summary',
  'tool_exposure',
  'tool_operation',
  'native_tool_observed',
  'context_snapshot',
  'compaction_started',
  'compaction_finished',
  'command_dispatched',
  'mechanical_validation_finished',
  'execution_context_resolution',
  'review_complete',
  'guided_review_generation_result',
  'ai_review_generation_result',
  'operational_recovery',
]

/** The server sets the last two, and takes neither from a laptop. */
const ofTranscript: Field[] = ['eventId', 'runId', 'subagentId', 'copiedAt', 'revision', 'isRetraction']

const transcript: Record<string, Field[]> = {
  model_usage: [
    'provider',
    'model',
    'usageKind',
    'serviceTier',
    'speed',
    'inputTokens',
    'outputTokens',
    'cacheReadTokens',
    'cacheWriteTokens',
    'cacheWrite1hTokens',
    'reasoningTokens',
    'formerId',
  ],
  tool_call: ['toolName', 'outcome'],
  plan_linked: ['planId', 'spaceId'],
  measurement_gap: ['reason'],
}

export interface AllowedEvent {
  event: string
  fields: Field[]
}

const byEvent = (entries: [string, Field[]][]): Map<string, AllowedEvent> =>
  new Map(entries.map(([event, fields]) => [event, { event, fields }]))

const version2Events = byEvent(
  [...Object.keys(version2), ...envelopeOnly].map((event) => [event, [...envelope, ...(version2[event] ?? [])]]),
)
const transcriptEvents = byEvent(Object.entries(transcript).map(([event, own]) => [event, [...ofTranscript, ...own]]))
const controlEvents = byEvent([
  ['collection_epoch', ['enabled']],
  ['history_epoch', ['enabled']],
  ['measurement_gap', ['reason']],
])

/** Returns the name and the fields with which a row of this event may leave the laptop, or undefined if it may not. */
export function allowedEvent(v: Row['v'], event: string): AllowedEvent | undefined {
  if (v === 2) return version2Events.get(event)
  if (v === 'transcript') return transcriptEvents.get(event)
  const name = /^[a-z][a-z0-9_]{0,80}$/.test(event) ? event : 'other'
  return controlEvents.get(event) ?? { event: name, fields: ['category', 'historyEpoch'] }
}

/** Whether the row says that recording began, or was turned on or off. */
export function isBoundary(row: Row): boolean {
  return row.event === 'collection_epoch' || row.event === 'history_epoch'
}

/** The server stores a damaged line as a gap row with this reason. */
export function isDamaged(row: Row): boolean {
  return row.v !== 2 && row.reason === 'damaged_line'
}
