// Journals far more tangled than wld writes. Ids come from small pools, so that rows keep meeting each other.
import fc from 'fast-check'

const one = fc.constantFrom
const maybe = (arbitrary) => fc.oneof({ arbitrary, weight: 6 }, one(null), one(undefined))
const pooled = (prefix, size) => fc.integer({ min: 1, max: size }).map((number) => `${prefix}${number}`)

/** Each has a change of the clocks, or an odd offset, within three days of `around`. */
export const zones = [
  { tz: 'UTC', around: '2026-12-31' },
  { tz: 'America/Los_Angeles', around: '2026-11-01' },
  { tz: 'Europe/Berlin', around: '2026-03-29' },
  { tz: 'America/Santiago', around: '2026-09-06' },
  { tz: 'America/Havana', around: '2026-11-01' },
  { tz: 'Australia/Lord_Howe', around: '2026-10-04' },
  { tz: 'Pacific/Chatham', around: '2026-04-05' },
  { tz: 'Asia/Kathmandu', around: '2028-02-29' },
  { tz: 'America/St_Johns', around: '2026-03-08' },
  { tz: 'Pacific/Kiritimati', around: '2026-06-01' },
]

const quarter = 900_000

function instantsNear({ tz, around }) {
  const calendar = new Intl.DateTimeFormat('en-CA', { timeZone: tz })
  const quarters = Array.from({ length: 6 * 96 }, (_, index) => Date.parse(around) + (index - 3 * 96) * quarter)
  const midnights = quarters.filter((time) => calendar.format(time) !== calendar.format(time - 1))
  const offsets = one(0, -1, 1, -quarter, quarter, 3_600_000, -3_600_000)
  return fc.tuple(fc.oneof(one(...midnights), one(...quarters)), offsets).map(([time, offset]) => time + offset)
}

export function arbitraryLines(zone) {
  const instant = instantsNear(zone)
  const ts = instant.map((time) => new Date(time).toISOString())
  const tokens = maybe(
    fc.oneof(
      fc.nat(5000),
      fc.nat().map((count) => count * 4),
    ),
  )
  const availability = maybe(one('complete', 'complete', 'complete', 'partial', 'unavailable'))
  const version2 = (event, fields) =>
    fc.record({ v: one(2), event, ts, eventId: pooled('event', 400), recorderId: pooled('recorder', 3), ...fields })
  const ofExecution = (event, fields) =>
    version2(one(event), {
      executionId: pooled('execution', 6),
      agent: maybe(one('engineer', 'constructor')),
      backend: maybe(one('pi', 'claude-cli')),
      provider: maybe(one('anthropic')),
      model: maybe(one('sonnet', 'haiku')),
      ...fields,
    })
  const usage = ofExecution('model_usage', {
    turnId: maybe(pooled('turn', 2)),
    sourceId: maybe(
      one('msg_1', 'msg_2', 'total', 'claude_model_0', 'claude_model_1:1', 'claude_model_0:2', 'claude_model_1:10'),
    ),
    aggregationBasis: maybe(one('turn', 'request', 'alternative', 'alternative', 'alternative')),
    inputCacheBasis: maybe(one('excludes_cache', 'excludes_cache', 'includes_cache', 'unknown')),
    inputTokens: tokens,
    outputTokens: tokens,
    cacheReadTokens: tokens,
    cacheWriteTokens: tokens,
    reasoningTokens: tokens,
    endedAt: fc.option(ts),
    costAmount: maybe(fc.nat(1e9).map((amount) => amount / 7e7)),
    costCurrency: one('USD', 'USD', 'USD', 'EUR'),
    costSource: one('reported', 'calculated', 'reported', 'calculated', 'unavailable'),
    costAvailability: fc.option(availability, { freq: 2 }),
    measurementAvailability: availability,
  })
  const start = ofExecution('execution_started', {
    userInitiated: maybe(fc.boolean()),
    dispatchKind: one('interactive', 'interactive', 'plan_execution', 'quick_fix', 'validation_repair', 'auxiliary'),
    executionKind: one('root', 'root', 'isolated', 'delegated'),
    mode: one('foreground', 'background'),
  })
  const finish = ofExecution('execution_finished', {
    outcome: one('succeeded', 'succeeded', 'failed', 'canceled', 'interrupted', 'incomplete'),
    coverage: maybe(fc.record({ usage: availability })),
  })
  const call = { callId: pooled('call', 2), toolName: one('bash', 'toString'), outcome: one('success', 'error') }
  const command = {
    commandId: pooled('command', 3),
    command: one('help', 'model'),
    outcome: one('succeeded', 'failed'),
  }
  const workflow = version2(
    one(
      'publication_confirmed',
      'workflow_abandoned',
      'validation_attempt',
      'repair_round',
      'workflow_transition_committed',
      'implementation_finished',
      'plan_execution_result',
      'repair_round_finished',
    ),
    {
      planId: maybe(one('plan')),
      attemptId: maybe(pooled('attempt', 3)),
      roundId: maybe(pooled('round', 2)),
      operationId: maybe(pooled('operation', 3)),
      outcome: one('succeeded', 'succeeded', 'failed'),
      planKind: one('PLANNED_CHANGE', 'PLANNED_CHANGE', 'PROJECT', 'QUICK_FIX'),
    },
  )
  const version1 = fc.record({
    v: one(1),
    ts,
    enabled: one(true, true, false),
    historyEpoch: one('epoch', undefined),
    event: one('collection_epoch', 'collection_epoch', 'history_epoch', 'measurement_gap', 'triage_reported'),
  })
  const line = fc.oneof(
    ...[
      [usage, 12],
      [workflow, 8],
      [start, 3],
      [finish, 4],
      [version1, 3],
    ].map(([arbitrary, weight]) => ({ arbitrary, weight })),
    ofExecution('response_latency', { totalLatencyMs: maybe(fc.nat(90_000)), completedAt: maybe(instant) }),
    ofExecution('context_snapshot'),
    ...['started', 'finished'].map((step) => ofExecution(`tool_call_${step}`, call)),
    ...['started', 'finished'].map((step) => version2(one(`command_${step}`), command)),
    one('{"v":2,"ts":'),
  )
  return fc.tuple(version1, fc.array(line, { maxLength: 90, size: 'max' })).map(([first, rest]) => [first, ...rest])
}
