// Turns the sums that the database returns into the figures of a report.
import type { Counted, DaySums, DeviceSums, ModelSums, ReportedProject, SpendAmounts } from '../../db/usage/report.ts'
import type { UsageAmounts } from '../../db/usage/sums.ts'
import { groupBy } from '../../protocol/usage/groups.ts'
import {
  type Day,
  gapReasons,
  type Measure,
  type ModelDays,
  type Outcomes,
  type Spend,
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
  /** For each day, its `gapBits`. */
  gaps: Uint8Array
  /** For each day, 1 if it is active. */
  active: Uint8Array
}

/** The summary's `daily` is left empty, because a long report's days are made only while it is written out. */
export function summarize({ projects, byDevice, byModel, counts, gaps, active }: PeriodSums): Summary {
  const byFigure = groupBy(counts, ({ figure }) => figure)
  const countsOf = (figure: CountFigure | SpanFigure | 'tool'): Counted[] => byFigure.get(figure) ?? []
  const count = (figure: CountFigure | SpanFigure): number => sumOf(countsOf(figure), (it) => it.count)
  const latest = projects.reduce((max, { recordedThrough }) => Math.max(max, Number(recordedThrough)), 0)
  const gapDays = gapReasons.map((reason) => [reason, countDays(gaps, gapBits[reason])])

  return {
    recordedThrough: latest ? new Date(latest).toISOString() : null,
    totals: {
      inputTokens: measureOf(byDevice, 'inputTokens'),
      outputTokens: measureOf(byDevice, 'outputTokens'),
      cacheReadTokens: measureOf(byDevice, 'cacheReadTokens'),
      cacheWriteTokens: measureOf(byDevice, 'cacheWriteTokens'),
      ...spendOf(byDevice, counts),
      activeDays: countDays(active, 1),
      activeDaysExclusions: count('unclear_start'),
      publishedChanges: count('published_change'),
      publishedChangesExclusions: count('unclear_publication'),
      validationAttempts: count('validation_attempt'),
      repairRounds: count('repair_round'),
      ongoing: count('ongoing'),
      abandoned: count('abandoned'),
    },
    unfinished: {
      tokens: sumOf(byDevice, (it) => it.unfinishedTokens),
      reportedCostUsd: usdOf(byDevice, (it) => it.unfinishedReportedCostUsd),
      estimatedCostUsd: usdOf(byDevice, (it) => it.unfinishedEstimatedCostUsd),
    },
    daily: [],
    models: recordBy(byModel, (it) => it.model, spendOf),
    backends: recordBy(byModel, (it) => it.backend, spendOf),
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
      agents: recordBy(byModel, (it) => it.agent, spendOf),
      executions: outcomesOf(countsOf('execution')),
      tools: recordBy(countsOf('tool'), (it) => it.name, outcomesOf),
      commands: recordBy(countsOf('command'), (it) => it.name, outcomesOf),
    },
  }
}

/** Usage that went unrecorded belongs to no model or laptop, so it is an exclusion only where `counts` are given. */
export function spendOf(sums: SpendAmounts[], counts: Counted[] = []): Spend {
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
  }
}

function measureOf(sums: UsageAmounts[], field: `${'input' | 'output' | 'cacheRead' | 'cacheWrite'}Tokens`): Measure {
  const exclusions = `${field}Exclusions` as const
  return { value: sumOf(sums, (it) => it[field]), exclusions: sumOf(sums, (it) => it[exclusions]) }
}

function outcomesOf(counts: Counted[]): Outcomes {
  return recordBy(
    counts,
    (it) => it.outcome,
    (same) => sumOf(same, (it) => it.count),
  )
}

/** Adds these up, with a number for each day of the period. */
export function everyDayOf(sums: DaySums<unknown>[], dayCount: number): ModelDays {
  const zeros = (): number[] => Array(dayCount).fill(0)
  const all = { tokens: zeros(), reportedCostUsd: zeros(), estimatedCostUsd: zeros() }
  for (const some of sums) {
    some.days.forEach((day, index) => {
      all.tokens[day] = (all.tokens[day] ?? 0) + (some.tokens[index] ?? 0)
      for (const cost of ['reportedCostUsd', 'estimatedCostUsd'] as const) {
        all[cost][day] = addUsd(all[cost][day] ?? 0, some[cost][index] ?? 0)
      }
    })
  }
  return all
}

export function dayOf(date: string, index: number, { gaps, active }: PeriodSums, sums: ModelDays | undefined): Day {
  const knownTokens = sums?.tokens[index] ?? 0
  return {
    date,
    tokens: gaps[index] ? null : knownTokens,
    knownTokens,
    reportedCostUsd: sums?.reportedCostUsd[index] ?? 0,
    estimatedCostUsd: sums?.estimatedCostUsd[index] ?? 0,
    active: active[index] === 1,
    gaps: reasonsOf(gaps[index] ?? 0),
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

function sumOf<Item>(items: Item[], amountOf: (item: Item) => number): number {
  return items.reduce((sum, item) => sum + amountOf(item), 0)
}

function usdOf<Item>(items: Item[], costOf: (item: Item) => number): number {
  return items.reduce((sum, item) => addUsd(sum, costOf(item)), 0)
}

function countDays(days: Uint8Array, bit: number): number {
  let count = 0
  for (const day of days) if (day & bit) count++
  return count
}
