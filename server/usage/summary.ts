import { type Day, gapReasons, type Outcomes, type Spend, type Summary } from '../../protocol/usage/report.ts'
import { entryOf, Sums, sumOf } from './figures.ts'
import type { Period } from './period.ts'
import type { ProjectFigures } from './project-figures.ts'
import { gap, reasonsOf } from './rules/gaps.ts'
import type { Subject } from './subjects.ts'

type Spender = Extract<Subject, { kind: 'spender' }>

/** The figures of these Projects together. */
export function summarize(projects: ProjectFigures[], period: Period): Summary {
  const all = sumOf(projects.map(({ total }) => total))
  const unfinished = sumOf(projects.map((figures) => figures.unfinished))
  const daily = daysOf(projects, period)
  const countOf = (count: (figures: ProjectFigures) => number | boolean | undefined): number =>
    projects.reduce((sum, figures) => sum + Number(count(figures) ?? 0), 0)
  const latest = projects.reduce((max, { project }) => Math.max(max, project.recordedThrough?.getTime() ?? 0), 0)
  const gapDays = gapReasons.map((reason) => [reason, daily.filter(({ gaps }) => gaps.includes(reason)).length])

  return {
    recordedThrough: latest ? new Date(latest).toISOString() : null,
    totals: {
      inputTokens: all.measure('inputTokens'),
      outputTokens: all.measure('outputTokens'),
      cacheReadTokens: all.measure('cacheReadTokens'),
      cacheWriteTokens: all.measure('cacheWriteTokens'),
      ...spendOf(all),
      activeDays: daily.filter(({ active }) => active).length,
      activeDaysExclusions: all.get('activeDaysExclusions'),
      publishedChanges: all.get('publishedChanges'),
      publishedChangesExclusions: all.get('publishedChangesExclusions'),
      validationAttempts: countOf(({ spans }) => spans.validationAttempts),
      repairRounds: countOf(({ spans }) => spans.repairRounds),
      ongoing: countOf(({ spans }) => spans.ongoing),
      abandoned: countOf(({ spans }) => spans.abandoned),
    },
    unfinished: {
      tokens: unfinished.get('tokens'),
      reportedCostUsd: unfinished.cost('reportedCostUsd'),
      estimatedCostUsd: unfinished.cost('estimatedCostUsd'),
    },
    daily,
    models: inKeyOrder(spendBy(projects, ({ model }) => model)),
    backends: inKeyOrder(spendBy(projects, ({ backend }) => backend)),
    coverage: {
      gapDays: Object.fromEntries(gapDays.filter(([, days]) => days)),
      incompleteOperations: countOf(({ spans }) => spans.incompleteOperations),
      legacyRecords: all.get('legacyRecords'),
      unavailableProjects: countOf(({ project }) => project.isUnavailable),
      damagedLines: countOf(({ project }) => project.damagedLines),
      tornTails: countOf(({ project }) => project.hasTornTail),
      overlappingUsage: all.get('overlappingUsage'),
      alternativeRowsSummed: all.get('alternativeRowsSummed'),
      alternativeTokensSummed: all.get('alternativeTokensSummed'),
    },
    extras: {
      agents: inKeyOrder(spendBy(projects, ({ agent }) => agent)),
      executions: startsOf(projects, 'executions')[''] ?? {},
      tools: startsOf(projects, 'tools'),
      commands: startsOf(projects, 'commands'),
    },
  }
}

function daysOf(projects: ProjectFigures[], { days }: Period): Day[] {
  const sums = sumOf(
    projects.map((figures) => figures.days),
    days.length,
  )
  return days.map(({ date }, day) => {
    // Without a journal, nothing is known to be 0.
    let gaps = projects.length === 0 ? gap.not_yet_collected : 0
    for (const figures of projects) gaps |= figures.gaps[day] ?? 0
    const knownTokens = sums.get('tokens', day)
    return {
      date,
      tokens: gaps ? null : knownTokens,
      knownTokens,
      reportedCostUsd: sums.cost('reportedCostUsd', day),
      estimatedCostUsd: sums.cost('estimatedCostUsd', day),
      active: sums.get('activity', day) > 0,
      gaps: reasonsOf[gaps] ?? [],
    }
  })
}

export function spendOf(sums: Sums): Spend {
  return {
    tokens: sums.measure('tokens'),
    reportedCostUsd: sums.measure('reportedCostUsd'),
    estimatedCostUsd: sums.measure('estimatedCostUsd'),
    latencyMs: sums.measure('latencyMs'),
  }
}

/** A breakdown of the usage and latency rows. */
export function spendBy(
  projects: ProjectFigures[],
  keyOf: (spender: Spender, figures: ProjectFigures) => string,
): Map<string, Spend> {
  const groups = new Map<string, Sums>()
  for (const figures of projects) {
    for (const { subject, sums } of figures.subjects) {
      if (subject.kind === 'spender') entryOf(groups, keyOf(subject, figures), () => new Sums()).addAll(sums)
    }
  }
  return new Map([...groups].map(([key, sums]) => [key, spendOf(sums)]))
}

function startsOf(projects: ProjectFigures[], kind: 'executions' | 'tools' | 'commands'): Record<string, Outcomes> {
  const byName = new Map<string, Map<string, number>>()
  for (const { subject, sums } of projects.flatMap(({ subjects }) => subjects)) {
    if (subject.kind !== kind) continue
    const outcomes = entryOf(byName, subject.name, () => new Map<string, number>())
    outcomes.set(subject.outcome, (outcomes.get(subject.outcome) ?? 0) + sums.get('starts'))
  }
  return inKeyOrder([...byName].map(([name, outcomes]) => [name, inKeyOrder(outcomes)]))
}

/** So that not even the order of a report's keys tells which rows came first. */
export function inKeyOrder<Value>(entries: Iterable<[string, Value]>): Record<string, Value> {
  return Object.fromEntries([...entries].sort(([a], [b]) => (a < b ? -1 : 1)))
}
