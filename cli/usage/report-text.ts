import { isDeepStrictEqual } from 'node:util'
import { counted } from '../../protocol/counted.ts'
import { addDays, calendarOf } from '../../protocol/usage/dates.ts'
import {
  gapExplanations,
  gapReasons,
  type Measure,
  type Outcomes,
  type Report,
  type Spend,
  type Summary,
} from '../../protocol/usage/report.ts'
import {
  formatDuration,
  gapNames,
  hasUsage,
  isBlank,
  isSpendUnknown,
  personLabel,
  silenceOf,
} from '../../protocol/usage/shown.ts'
import { table } from '../terminal.ts'

type Format = (value: number) => string

const whole = new Intl.NumberFormat('en').format

/** All money in a report has as many decimals, so that it lines up. Only a sum that would show as 0 gets more. */
function moneyIn({ totals }: Summary): Format {
  const decimals = Math.max(totals.reportedCostUsd.value, totals.estimatedCostUsd.value) < 10 ? 4 : 2
  const usd = { style: 'currency', currency: 'USD' } as const
  const usual = new Intl.NumberFormat('en', { ...usd, minimumFractionDigits: decimals })
  const tiny = new Intl.NumberFormat('en', { ...usd, maximumSignificantDigits: 1 })
  return (value) => (value > 0 && value < 1 / 10 ** decimals ? tiny : usual).format(value)
}

/** A sum that misses something is a lower bound, and a lower bound of 0 says nothing. */
function atLeast(value: number, isPartial: boolean, format: Format): string {
  if (!isPartial) return format(value)
  return value === 0 ? 'unknown' : `≥ ${format(value)}`
}

const measured = ({ value, exclusions }: Measure, format: Format): string => atLeast(value, exclusions > 0, format)

export function reportText(report: Report): string {
  const { timeZone, period, total, repositories, people, devices } = report
  const title = `Usage from ${period.start} through ${addDays(period.end, -1)}, ${timeZone}`
  const projects = Object.values(report.projects)
  if (projects.length === 0)
    return `${title}\n\nNothing has been collected. "planhouse collect" sends a laptop's usage.`
  const latest = total.recordedThrough && `latest row from ${calendarOf(timeZone)(new Date(total.recordedThrough))}`
  const heading = `${title}\n${counted(projects.length, 'project')}, ${latest ?? 'no row yet'}`
  if (isBlank(report)) {
    return [heading, 'No usage is recorded for these days. --start and --end choose others.', coverage(report)].join(
      '\n\n',
    )
  }
  const usd = moneyIn(total)
  const breakdowns: Record<string, [string, Spend][]> = {
    Project: projects.map(({ name, person, totals }) => [`${name} (${person.name})`, totals]),
    Repository: repositories.length < projects.length ? repositories.map((it) => [it.name, it]) : [],
    Person: people.map((person) => [personLabel(person), person]),
    Laptop: devices.length > people.length ? devices.map((it) => [`${it.name} (${it.person.name})`, it]) : [],
    Model: Object.entries(total.models),
    Backend: Object.entries(total.backends),
    Agent: Object.entries(total.extras.agents),
  }
  const sections = [
    heading,
    totals(report, usd),
    unfinished(total, usd),
    days(total, usd),
    ...Object.entries(breakdowns).map(([noun, entries]) => breakdown(noun, entries, usd)),
    starts('Executions', Object.keys(total.extras.executions).length ? { all: total.extras.executions } : {}),
    starts('Tool', total.extras.tools),
    starts('Command', total.extras.commands),
    coverage(report),
    '≥ marks a sum that leaves something unmeasured out.',
  ]
  return sections.filter(Boolean).join('\n\n')
}

function totals(report: Report, usd: Format): string {
  const { totals } = report.total
  const line = (name: string, figure: string, exclusions: number): string[] => [
    name,
    figure,
    exclusions ? counted(exclusions, 'exclusion') : '',
  ]
  const sum = (name: string, { value, exclusions }: Measure, format: Format = whole): string[] =>
    line(name, atLeast(value, exclusions > 0 || (value === 0 && isSpendUnknown(report)), format), exclusions)
  const count = (name: string, value: number, exclusions = 0): string[] =>
    line(name, measured({ value, exclusions }, whole), exclusions)
  return figures(1, [
    sum('Tokens', totals.tokens),
    sum('  input', totals.inputTokens),
    sum('  output', totals.outputTokens),
    sum('  cache read', totals.cacheReadTokens),
    sum('  cache write', totals.cacheWriteTokens),
    sum('Reported cost', totals.reportedCostUsd, usd),
    sum('Estimated cost', totals.estimatedCostUsd, usd),
    // Every response takes some time, so a sum of 0 means that none was measured.
    totals.latencyMs.value > 0
      ? sum('Model time', totals.latencyMs, formatDuration)
      : line('Model time', 'unknown', totals.latencyMs.exclusions),
    count('Active days', totals.activeDays, totals.activeDaysExclusions),
    count('Published changes', totals.publishedChanges, totals.publishedChangesExclusions),
    count('Validation attempts', totals.validationAttempts),
    count('Repair rounds', totals.repairRounds),
    count('Ongoing deliveries', totals.ongoing),
    count('Abandoned deliveries', totals.abandoned),
  ])
}

function unfinished({ unfinished }: Summary, usd: Format): string {
  const spent = [
    unfinished.tokens && counted(unfinished.tokens, 'token'),
    unfinished.reportedCostUsd && `${usd(unfinished.reportedCostUsd)} reported`,
    unfinished.estimatedCostUsd && `${usd(unfinished.estimatedCostUsd)} estimated`,
  ].filter(Boolean)
  return spent.length ? `Also spent, by unfinished executions: ${spent.join(', ')}.` : ''
}

const spendHeading = ['Tokens', 'Reported', 'Estimated']

function days({ daily }: Summary, usd: Format): string {
  const rows = daily.map(({ date, knownTokens, reportedCostUsd, estimatedCostUsd, active, gaps }) => [
    date,
    atLeast(knownTokens, gaps.length > 0, whole),
    ...[reportedCostUsd, estimatedCostUsd].map((cost) => atLeast(cost, gaps.length > 0, usd)),
    active ? 'yes' : '',
    gaps.map((gap) => gapNames[gap]).join(', '),
  ])
  return figures(3, [['Day', ...spendHeading, 'Active', 'Gaps'], ...foldRuns(rows)])
}

/** Three or more consecutive days that are alike and have no activity share one line. */
function foldRuns(days: string[][]): string[][] {
  const runs: string[][][] = []
  for (const day of days) {
    const run = runs.at(-1)
    if (run && !day.includes('yes') && isDeepStrictEqual(run[0]?.slice(1), day.slice(1))) run.push(day)
    else runs.push([day])
  }
  return runs.flatMap((run) => {
    const [[first, ...cells] = []] = run
    return run.length < 3 ? run : [[`${first} to ${run.at(-1)?.[0]}`, ...cells]]
  })
}

function breakdown(title: string, entries: [string, Spend][], usd: Format): string {
  const rows = entries
    .filter(([, spend]) => hasUsage(spend))
    .sort(([, a], [, b]) => b.tokens.value - a.tokens.value)
    .map(([name, spend]) => [
      name,
      measured(spend.tokens, whole),
      ...[spend.reportedCostUsd, spend.estimatedCostUsd].map((cost) => measured(cost, usd)),
    ])
  return rows.length ? figures(3, [[title, ...spendHeading], ...rows]) : ''
}

function starts(title: string, byName: Record<string, Outcomes>): string {
  const rows = Object.entries(byName)
    .map(([name, outcomes]) => ({ name, outcomes, count: Object.values(outcomes).reduce((a, b) => a + b, 0) }))
    .sort((a, b) => b.count - a.count)
    .map(({ name, outcomes, count }) => {
      const parts = Object.entries(outcomes).toSorted(([, a], [, b]) => b - a)
      return [name, whole(count), parts.map(([outcome, times]) => `${whole(times)} ${outcome}`).join(', ')]
    })
  return rows.length ? figures(1, [[title, 'Started', 'Outcomes'], ...rows]) : ''
}

function coverage({ total: { coverage }, timeZone, silentLaptops, unselectedProjects }: Report): string {
  const gaps = gapReasons.flatMap((reason) => {
    const days = coverage.gapDays[reason]
    return days ? `On ${counted(days, 'day')} ${gapExplanations[reason]}.` : []
  })
  const counts: [string, number][] = [
    ['Unfinished executions, begun in or before these days', coverage.incompleteOperations],
    ['Projects that cannot be read', coverage.unavailableProjects],
    ['Projects on connected laptops that are not selected', unselectedProjects],
    ['Rows of the older format, which holds no usage', coverage.legacyRecords],
    ['Damaged lines, at any date', coverage.damagedLines],
  ]
  const silences = silentLaptops.map((laptop) => `The laptop ${silenceOf(laptop, timeZone)}`)
  const notes = counts.filter(([, count]) => count).map(([name, count]) => `${name}: ${whole(count)}.`)
  return [...gaps, ...silences, ...notes].join('\n')
}

/** Makes a table in which the given number of columns after the first are aligned right. */
function figures(columns: number, rows: string[][]): string {
  const width = (column: number): number => Math.max(...rows.map((row) => row[column]?.length ?? 0))
  const widths = Array.from({ length: columns }, (_, index) => width(index + 1))
  return table(rows.map((row) => row.map((cell, column) => cell.padStart(widths[column - 1] ?? 0))))
}
