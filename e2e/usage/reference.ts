// The report of one journal, computed the slow and obvious way from its raw lines. It shares no code with the server.
const tokenFields = ['inputTokens', 'outputTokens', 'cacheReadTokens', 'cacheWriteTokens']
const controlEvents = ['collection_epoch', 'history_epoch', 'measurement_gap']
const endings = ['publication_confirmed', 'workflow_abandoned']
const deliverySteps = [
  ...endings,
  'workflow_transition_committed',
  'validation_attempt',
  'repair_round',
  'plan_execution_result',
  'implementation_finished',
]

const timeOf = (row) => row.completedAt ?? Date.parse(row.endedAt ?? row.ts)
const isShort = (availability) => availability === 'partial' || availability === 'unavailable'
const sum = (numbers) => numbers.reduce((total, number) => total + number, 0)
const distinct = (values) => [...new Set(values)]

export function referenceSummary({ lines, tornTail = false }, { start, end, tz }, readToEndAt) {
  const calendar = new Intl.DateTimeFormat('en-CA', { timeZone: tz })
  const dayOf = (row) => calendar.format(timeOf(row))
  const inRange = (row) => dayOf(row) >= start && dayOf(row) < end

  const sound = lines.filter((line) => typeof line === 'object')
  const old = sound.filter((row) => row.v === 1)
  const rows = sound.filter((row) => row.v === 2 && sound.find((other) => other.eventId === row.eventId) === row)
  const named = (event) => rows.filter((row) => row.event === event)
  const finishOf = (row) => named('execution_finished').findLast((it) => it.executionId === row.executionId)
  const startOf = (row) => named('execution_started').find((it) => it.executionId === row.executionId)
  const isIncomplete = (row) =>
    finishOf(row) ? ['interrupted', 'incomplete'].includes(finishOf(row).outcome) : startOf(row) !== undefined

  const countable = countableUsage(named('model_usage'))
  const summed = countable.filter((row) => !isIncomplete(row))
  const shortFinishes = named('execution_finished').filter((row) => isShort(row.coverage?.usage))
  const silentFinishes = shortFinishes.filter(
    (it) => !named('model_usage').some((row) => row.executionId === it.executionId),
  )

  const measure = (name, isWanted) => {
    const observed = (name === 'latencyMs' ? named('response_latency') : countable).filter(isWanted)
    const parts = observed.map((row) => (isIncomplete(row) ? [0, true] : observe(row, name)))
    return { value: sum(parts.map(([value]) => value)), exclusions: parts.filter(([, excluded]) => excluded).length }
  }
  const measures = (names, isWanted) => Object.fromEntries(names.map((name) => [name, measure(name, isWanted)]))
  const spend = ['tokens', 'reportedCostUsd', 'estimatedCostUsd']
  const breakdown = (keyOf) =>
    Object.fromEntries(
      distinct([...countable, ...named('response_latency')].filter(inRange).map(keyOf)).map((key) => [
        key,
        measures([...spend, 'latencyMs'], (row) => inRange(row) && keyOf(row) === key),
      ]),
    )
  const totals = measures([...tokenFields, ...spend, 'latencyMs'], inRange)
  for (const name of spend) totals[name].exclusions += silentFinishes.filter(inRange).length

  const ownStarts = named('execution_started').filter((row) => !['delegated', 'isolated'].includes(row.executionKind))
  const doubtful = ownStarts.filter((row) => row.dispatchKind === 'interactive' && row.userInitiated == null)
  const personal = ['interactive', 'plan_execution', 'quick_fix', 'validation_repair']
  const activity = [
    ...named('command_started'),
    ...ownStarts.filter((row) => row.userInitiated && row.mode !== 'background' && personal.includes(row.dispatchKind)),
  ]

  const times = [...old, ...rows].map((row) => row.ts).sort()
  const recordedThrough = times.at(-1)
  const boundaries = old.filter((row) => row.event.endsWith('_epoch')).sort((a, b) => timeOf(a) - timeOf(b))
  const legacy = old.filter((row) => !controlEvents.includes(row.event))
  const beforeDamage = lines.flatMap((line, index) => {
    const before = typeof line === 'string' && lines.slice(0, index).findLast((it) => typeof it === 'object')
    return before ? { ts: before.ts } : []
  })
  const marks = {
    disabled: boundaries.filter((row) => !row.enabled),
    incomplete: [
      ...old.filter((row) => row.event === 'measurement_gap'),
      ...rows.filter(isIncomplete),
      ...beforeDamage,
    ],
    legacy: legacy.filter((row) => !row.historyEpoch),
    not_yet_collected: [],
    unavailable: [
      ...summed.filter((row) => spend.some((name) => observe(row, name)[1])),
      ...shortFinishes,
      ...doubtful,
    ],
  }
  const daily = datesBetween(start, end).map((date) => {
    const isToday = (row) => dayOf(row) === date
    // At or before the day's start: the millisecond before it is on an earlier day.
    const atStart = boundaries.findLast((row) => calendar.format(timeOf(row) - 1) < date)
    const gaps = Object.keys(marks).filter(
      (reason) =>
        marks[reason].some(isToday) ||
        (reason === 'disabled' && atStart?.enabled === false) ||
        (reason === 'not_yet_collected' && dayOf({ ts: times[0] }) <= date && dayOf({ ts: readToEndAt }) <= date),
    )
    const [knownTokens, reportedCostUsd, estimatedCostUsd] = spend.map((name) => measure(name, isToday).value)
    const tokens = gaps.length ? null : knownTokens
    return { date, tokens, knownTokens, reportedCostUsd, estimatedCostUsd, active: activity.some(isToday), gaps }
  })

  const publications = named('publication_confirmed').filter((row) => inRange(row) && row.planKind !== 'PROJECT')
  const changes = publications.filter(
    (row) => row.planKind === 'PLANNED_CHANGE' && row.outcome === 'succeeded' && row.planId && row.attemptId,
  )
  const steps = rows.filter(
    (row) => deliverySteps.includes(row.event) && row.planId && row.attemptId && dayOf(row) < end,
  )
  const lastEndings = distinct(steps.map((row) => row.attemptId)).map((id) =>
    steps
      .filter((row) => row.attemptId === id && endings.includes(row.event))
      .sort((a, b) => timeOf(a) - timeOf(b))
      .at(-1),
  )
  const countDistinct = (event, idOf) => distinct(named(event).filter(inRange).map(idOf)).length
  const pending = rows.filter(
    (row) =>
      isIncomplete(row) &&
      dayOf(startOf(row) ?? finishOf(row)) < end &&
      !(finishOf(row) && dayOf(finishOf(row)) < start),
  )
  const outcomes = (kind, nameOf, isSame) => {
    const counts = new Map()
    for (const started of named(`${kind}_started`).filter(inRange)) {
      const outcome = named(`${kind}_finished`).findLast((row) => isSame(row, started))?.outcome ?? 'unfinished'
      const before = counts.get(nameOf(started)) ?? {}
      counts.set(nameOf(started), { ...before, [outcome]: (before[outcome] ?? 0) + 1 })
    }
    return Object.fromEntries(counts)
  }
  const alternatives = summed.filter((row) => inRange(row) && row.aggregationBasis === 'alternative')
  const known = (some, name) => sum(some.map((row) => observe(row, name)[0]))
  const unfinished = countable.filter((row) => inRange(row) && isIncomplete(row))
  const allGaps = daily.flatMap((day) => day.gaps)

  return {
    recordedThrough,
    totals: {
      ...totals,
      activeDays: daily.filter((day) => day.active).length,
      activeDaysExclusions: doubtful.filter(inRange).length,
      publishedChanges: changes.length,
      publishedChangesExclusions: publications.length - changes.length,
      validationAttempts: countDistinct('validation_attempt', (row) => row.operationId ?? row.eventId),
      repairRounds: countDistinct('repair_round', (row) => row.roundId ?? row.operationId ?? row.eventId),
      ongoing: lastEndings.filter((row) => !row).length,
      abandoned: lastEndings.filter((row) => row?.event === 'workflow_abandoned' && inRange(row)).length,
    },
    unfinished: Object.fromEntries(spend.map((name) => [name, known(unfinished, name)])),
    daily,
    models: breakdown((row) => `${row.provider ?? 'unavailable'}/${row.model ?? 'unavailable'}`),
    backends: breakdown((row) => row.backend ?? 'unavailable'),
    coverage: {
      gapDays: Object.fromEntries(distinct(allGaps).map((gap) => [gap, allGaps.filter((it) => it === gap).length])),
      incompleteOperations: distinct(pending.map((row) => row.executionId)).length,
      legacyRecords: legacy.filter(inRange).length,
      unavailableProjects: 0,
      damagedLines: lines.length - sound.length,
      tornTails: Number(tornTail),
      overlappingUsage: named('model_usage').filter((row) => inRange(row) && !countable.includes(row)).length,
      alternativeRowsSummed: alternatives.length,
      alternativeTokensSummed: known(alternatives, 'tokens'),
    },
    extras: {
      agents: breakdown((row) => row.agent ?? 'unavailable'),
      executions:
        outcomes(
          'execution',
          () => 'all',
          (a, b) => a.executionId === b.executionId,
        ).all ?? {},
      tools: outcomes(
        'tool_call',
        (row) => row.toolName,
        (a, b) => a.executionId === b.executionId && a.callId === b.callId,
      ),
      commands: outcomes(
        'command',
        (row) => row.command,
        (a, b) => a.commandId === b.commandId,
      ),
    },
  }
}

function countableUsage(usage) {
  const firsts = usage.filter(
    (row) =>
      !row.sourceId || usage.find((it) => it.recorderId === row.recorderId && it.sourceId === row.sourceId) === row,
  )
  const isPerModel = (row) => row.sourceId?.startsWith('claude_model_')
  const resultOf = (row) => Number(row.sourceId.split(':')[1] ?? 1)
  return firsts.filter((row) => {
    if (row.aggregationBasis !== 'alternative') return true
    const turn = firsts.filter((it) => it.recorderId === row.recorderId && (it.turnId ?? null) === (row.turnId ?? null))
    if (turn.some((it) => it.aggregationBasis === 'turn')) return false
    const alternatives = turn.filter((it) => it.aggregationBasis === 'alternative')
    if (!alternatives.every(isPerModel)) return !isPerModel(row)
    return resultOf(row) === Math.max(...alternatives.map(resultOf))
  })
}

/** What a row adds to a measure, and whether it is an exclusion. */
function observe(row, name) {
  if (name === 'latencyMs') return [row.totalLatencyMs ?? 0, row.totalLatencyMs == null]
  if (tokenFields.includes(name)) return [row[name] ?? 0, row[name] == null || isShort(row.measurementAvailability)]
  if (name === 'tokens') {
    const added = row.inputCacheBasis === 'excludes_cache' ? tokenFields : tokenFields.slice(0, 2)
    const isExcluded =
      tokenFields.some((field) => observe(row, field)[1]) || (row.inputCacheBasis ?? 'unknown') === 'unknown'
    return [sum(added.map((field) => row[field] ?? 0)), isExcluded]
  }
  const own = { reported: 'reportedCostUsd', calculated: 'estimatedCostUsd' }[row.costSource]
  if (!own || row.costAmount == null || row.costCurrency !== 'USD') return [0, true]
  if (own !== name) return [0, false]
  return [
    row.costAmount,
    row.costAvailability ? row.costAvailability !== 'complete' : row.measurementAvailability === 'partial',
  ]
}

function datesBetween(start, end) {
  const dates = []
  for (let time = Date.parse(start); time < Date.parse(end); time += 86_400_000) {
    dates.push(new Date(time).toISOString().slice(0, 10))
  }
  return dates
}
