// Turns the sums that the database returns into the figures of a report.
import {
  type Counted,
  type DaySums,
  type DeviceSums,
  dayAmounts,
  type ModelSums,
  type ReportedProject,
  type ShareAmounts,
} from '../../db/usage/report.ts'
import type { UsageAmounts } from '../../db/usage/sums.ts'
import { groupBy } from '../../protocol/usage/groups.ts'
import {
  type Day,
  gapReasons,
  type Measure,
  type ModelDays,
  type Outcomes,
  type Share,
  type Summary,
} from '../../protocol/usage/report.ts'
import { gapBits, isUnreadable, reasonsOf } from './gaps.ts'
import { addUsd } from './rules/measures.ts'
import type { CountFigure, SpanFigure } from './rules/sums-builder.ts'

/** What is known of one Project, or of several together, over a period. */
export interface PeriodSums {
  projects: ReportedProject[]
  byDevice: DeviceSums[]
  byModel: ModelSums[]
  counts: Counted[]
  /** Of the sources other than wld. */
  runs: number
  /** For each day, its `gapBits`. */
  gaps: Uint8Array
  /** For each day, 1 if it is active. */
  active: Uint8Array
}

/** The summary's `daily` is left empty, because a long report's days are made only while it is written out. */
export function summarize({ projects, byDevice, byModel, counts, runs, gaps, active }: PeriodSums): Summary {
  const byFigure = groupBy(counts, ({ figure }) => figure)
  const countsOf = (figure: CountFigure | SpanFigure | 'tool'): Counted[] => byFigure.get(figure) ?? []
  const count = (figure: CountFigure | SpanFigure): number => sumOf(countsOf(figure), (it) => it.count)
  const latest = projects.reduce((max, { recordedThrough }) => Math.max(max, Number(recordedThrough)), 0)
  const gapDays = gapReasons.map((reason) => [reason, countDays(gaps, gapBits[reason])])
  const { spend, subscriptionUsd, ...measures } = shareOf(byDevice, counts)
  const sourceOf = new Map<number | null, string>(projects.map(({ generation, source }) => [generation, source]))
  const ofTranscripts = byDevice.filter(({ generation }) => sourceOf.get(generation) !== 'wld')
  const hasTranscripts = projects.some(({ source }) => source !== 'wld')
  const hasWld = !hasTranscripts || projects.some(({ source }) => source === 'wld')
  const sharesBy = (part: 'model' | 'backend' | 'agent'): Record<string, Share> =>
    recordBy(
      byModel.filter((it) => it[part]),
      (it) => it[part],
      shareOf,
    )

  return {
    recordedThrough: latest ? new Date(latest).toISOString() : null,
    totals: {
      inputTokens: measureOf(byDevice, 'inputTokens'),
      outputTokens: measureOf(byDevice, 'outputTokens'),
      cacheReadTokens: measureOf(byDevice, 'cacheReadTokens'),
      cacheWriteTokens: measureOf(byDevice, 'cacheWriteTokens'),
      ...measures,
      activeDays: countDays(active, 1),
      activeDaysExclusions: count('unclear_start'),
      ...(hasWld && {
        publishedChanges: count('published_change'),
        publishedChangesExclusions: count('unclear_publication'),
        validationAttempts: count('validation_attempt'),
        repairRounds: count('repair_round'),
        ongoing: count('ongoing'),
        abandoned: count('abandoned'),
      }),
      ...(hasTranscripts && {
        requests: sumOf(ofTranscripts, (it) => it.observations),
        runs,
        cacheWrite1hTokens: sumOf(ofTranscripts, (it) => it.cacheWrite1hTokens),
        reasoningTokens: sumOf(ofTranscripts, (it) => it.reasoningTokens),
      }),
    },
    spend,
    subscriptionUsd,
    unfinished: {
      tokens: sumOf(byDevice, (it) => it.unfinishedTokens),
      reportedCostUsd: usdOf(byDevice, (it) => it.unfinishedReportedCostUsd),
      estimatedCostUsd: usdOf(byDevice, (it) => it.unfinishedEstimatedCostUsd),
      spendUsd: usdOf(byDevice, (it) => (it.isSubscription ? 0 : it.unfinishedCostUsd)),
    },
    daily: [],
    models: sharesBy('model'),
    sources: recordBy(byDevice, ({ generation }) => sourceOf.get(generation) ?? '', shareOf),
    backends: sharesBy('backend'),
    coverage: {
      gapDays: Object.fromEntries(gapDays.filter(([, days]) => days)),
      incompleteOperations: count('incomplete_execution'),
      legacyRecords: count('legacy_row'),
      unavailableProjects: projects.filter(isUnreadable).length,
      damagedLines: sumOf(projects, (it) => it.damagedLines),
      tornTails: projects.filter(({ journals }) => journals.some((it) => it.tornTail)).length,
      overlappingUsage: sumOf(byDevice, (it) => it.overlappingRows),
      alternativeRowsSummed: count('alternative_row'),
      alternativeTokensSummed: count('alternative_token'),
    },
    extras: {
      agents: sharesBy('agent'),
      executions: outcomesOf(countsOf('execution')),
      tools: recordBy(countsOf('tool'), (it) => it.name, outcomesOf),
      commands: recordBy(countsOf('command'), (it) => it.name, outcomesOf),
    },
  }
}

/** Usage that went unrecorded belongs to no model or laptop, so it is an exclusion only where `counts` are given. */
export function shareOf(sums: ShareAmounts[], counts: Counted[] = []): Share {
  const unrecorded = sumOf(counts, (it) => (it.figure === ('unrecorded_usage' satisfies CountFigure) ? it.count : 0))
  return {
    tokens: {
      value: sumOf(sums, (it) => it.tokens),
      exclusions: sumOf(sums, (it) => it.tokensExclusions) + unrecorded,
    },
    reportedCostUsd: {
      value: usdOf(sums, (it) => it.reportedCostUsd),
      exclusions: sumOf(sums, (it) => it.reportedCostUsdExclusions) + unrecorded,
    },
    estimatedCostUsd: {
      value: usdOf(sums, (it) => it.estimatedCostUsd),
      exclusions: sumOf(sums, (it) => it.estimatedCostUsdExclusions) + unrecorded,
    },
    latencyMs: { value: sumOf(sums, (it) => it.latencyMs), exclusions: sumOf(sums, (it) => it.latencyMsExclusions) },
    ...spendOf(sums),
  }
}

type Costs = Pick<
  ShareAmounts,
  'isSubscription' | 'costUsd' | 'reportedCostUsd' | 'unfinishedReportedCostUsd' | 'unpricedTokens'
>

export function spendOf(sums: Costs[]): Pick<Share, 'spend' | 'subscriptionUsd'> {
  const paid = sums.filter((it) => !it.isSubscription)
  const usd = usdOf(paid, (it) => it.costUsd)
  const reportedUsd = usdOf(paid, (it) => addUsd(it.reportedCostUsd, it.unfinishedReportedCostUsd))
  const unpricedTokens = sumOf(sums, (it) => it.unpricedTokens)
  return {
    spend: { usd, reportedUsd, estimatedUsd: addUsd(usd, -reportedUsd), unpricedTokens },
    subscriptionUsd: usdOf(sums, (it) => (it.isSubscription ? it.costUsd : 0)),
  }
}

function measureOf(sums: UsageAmounts[], field: `${'input' | 'output' | 'cacheRead' | 'cacheWrite'}Tokens`): Measure {
  const exclusions = `${field}Exclusions` as const
  return { value: sumOf(sums, (it) => it[field]), exclusions: sumOf(sums, (it) => it[exclusions]) }
}

export function outcomesOf(counts: Pick<Counted, 'outcome' | 'count'>[]): Outcomes {
  return recordBy(
    counts,
    (it) => it.outcome,
    (same) => sumOf(same, (it) => it.count),
  )
}

/** One model's usage on one day. */
export type ModelDay = Record<(typeof dayAmounts)[number], number> & Pick<DaySums, 'model' | 'isSubscription'>

/** Returns a function that gives the usage of the day with that index, in the order of the models' names. */
export function usageByDay(sums: DaySums[], dayCount: number): (day: number) => ModelDay[] {
  const indexed = sums
    .toSorted((a, b) => (a.model < b.model ? -1 : 1))
    .map((some) => {
      const positions = new Int16Array(dayCount).fill(-1)
      for (const [position, day] of some.days.entries()) positions[day] = position
      return { some, positions }
    })
  return (day) =>
    indexed.flatMap(({ some, positions }) => {
      const position = positions[day] ?? -1
      if (position < 0) return []
      const usage = { model: some.model, isSubscription: some.isSubscription } as ModelDay
      for (const amount of dayAmounts) usage[amount] = some[amount][position] ?? 0
      return usage
    })
}

export function dayOf(date: string, index: number, { gaps, active }: PeriodSums, usage: ModelDay[]): Day {
  const knownTokens = sumOf(usage, (it) => it.tokens)
  return {
    date,
    tokens: gaps[index] ? null : knownTokens,
    knownTokens,
    spendUsd: usdOf(usage, (it) => (it.isSubscription ? 0 : it.costUsd)),
    reportedCostUsd: usdOf(usage, (it) => it.reportedCostUsd),
    estimatedCostUsd: usdOf(usage, (it) => it.estimatedCostUsd),
    active: active[index] === 1,
    gaps: reasonsOf(gaps[index] ?? 0),
  }
}

export function modelDaysOf(days: Day[]): ModelDays {
  return {
    tokens: days.map((day) => day.knownTokens),
    spendUsd: days.map((day) => day.spendUsd),
    reportedCostUsd: days.map((day) => day.reportedCostUsd),
    estimatedCostUsd: days.map((day) => day.estimatedCostUsd),
  }
}

/** The keys are sorted, so that a report does not depend on the order in which rows arrived. */
export function recordBy<Item, Value>(
  items: Item[],
  keyOf: (item: Item) => string,
  valueFor: (group: Item[]) => Value,
): Record<string, Value> {
  const groups = [...groupBy(items, keyOf)].sort(([a], [b]) => (a < b ? -1 : 1))
  return Object.fromEntries(groups.map(([key, group]) => [key, valueFor(group)]))
}

export function sumOf<Item>(items: Item[], amountOf: (item: Item) => number): number {
  return items.reduce((sum, item) => sum + amountOf(item), 0)
}

export function usdOf<Item>(items: Item[], costOf: (item: Item) => number): number {
  return items.reduce((sum, item) => addUsd(sum, costOf(item)), 0)
}

function countDays(days: Uint8Array, bit: number): number {
  let count = 0
  for (const day of days) if (day & bit) count++
  return count
}
