import { addDays } from '../../protocol/usage/dates.ts'
import {
  gapExplanations,
  gapReasons,
  type Measure,
  type Outcomes,
  type Report,
  type Spend,
  type Summary,
} from '../../protocol/usage/report.ts'
import { counted } from '../team/format.ts'
import { table } from '../terminal.ts'

const whole = new Intl.NumberFormat('en').format
const usd = new Intl.NumberFormat('en', { style: 'currency', currency: 'USD', maximumFractionDigits: 4 }).format
const seconds = (ms: number): string => `${whole(Math.round(ms / 1000))} s`

/** A sum that misses something is marked, and one of which nothing is known is not shown as 0. */
function atLeast(value: number, isPartial: boolean, format: (value: number) => string): string {
  return isPartial ? (value === 0 ? '? ' : `${format(value)}+`) : `${format(value)} `
}

const measured = ({ value, exclusions }: Measure, format: (value: number) => string): string =>
  atLeast(value, exclusions > 0, format)

export function reportText(report: Report): string {
  const { timeZone, period, total } = report
  const title = `Usage from ${period.start} through ${addDays(period.end, -1)}, ${timeZone}`
  const projects = Object.values(report.projects)
  if (projects.length === 0)
    return `${title}\n\nNothing has been collected. "planhouse collect" sends a laptop's usage.`
  const { repositories, people, devices } = report
  const byName = <T extends Spend & { name: string }>(items: T[]): [string, Spend][] =>
    items.map((item) => [item.name, item])
  const sections = [
    `${title}\n${counted(projects.length, 'project')}, recorded through ${total.recordedThrough ?? 'no row yet'}`,
    totals(total),
    unfinished(total),
    days(total),
    breakdown(
      'Project',
      projects.map(({ name, person, totals }) => [`${name} (${person.name})`, totals]),
    ),
    repositories.length < projects.length && breakdown('Repository', byName(repositories)),
    breakdown('Person', byName(people)),
    devices.length > people.length &&
      breakdown(
        'Device',
        devices.map((device) => [`${device.name} (${device.person.name})`, device]),
      ),
    breakdown('Model', Object.entries(total.models)),
    breakdown('Backend', Object.entries(total.backends)),
    breakdown('Agent', Object.entries(total.extras.agents)),
    starts('Executions', Object.keys(total.extras.executions).length ? { all: total.extras.executions } : {}),
    starts('Tool', total.extras.tools),
    starts('Command', total.extras.commands),
    coverage(total),
    '+ marks a known subtotal, to which something unmeasured would add. ? means that nothing is known.',
  ]
  return sections.filter(Boolean).join('\n\n')
}

function totals({ totals }: Summary): string {
  const line = (name: string, measure: Measure, format: (value: number) => string = whole): string[] => [
    name,
    measured(measure, format),
    measure.exclusions ? counted(measure.exclusions, 'exclusion') : '',
  ]
  const count = (name: string, value: number, exclusions = 0): string[] => line(name, { value, exclusions })
  return figures(1, [
    line('Tokens', totals.tokens),
    line('  input', totals.inputTokens),
    line('  output', totals.outputTokens),
    line('  cache read', totals.cacheReadTokens),
    line('  cache write', totals.cacheWriteTokens),
    line('Reported cost', totals.reportedCostUsd, usd),
    line('Estimated cost', totals.estimatedCostUsd, usd),
    line('Response time', totals.latencyMs, seconds),
    count('Active days', totals.activeDays, totals.activeDaysExclusions),
    count('Published changes', totals.publishedChanges, totals.publishedChangesExclusions),
    count('Validation attempts', totals.validationAttempts),
    count('Repair rounds', totals.repairRounds),
    count('Ongoing deliveries', totals.ongoing),
    count('Abandoned deliveries', totals.abandoned),
  ])
}

function unfinished({ unfinished }: Summary): string {
  const spent = [
    unfinished.tokens && counted(unfinished.tokens, 'token'),
    unfinished.reportedCostUsd && `${usd(unfinished.reportedCostUsd)} reported`,
    unfinished.estimatedCostUsd && `${usd(unfinished.estimatedCostUsd)} estimated`,
  ].filter(Boolean)
  return spent.length ? `Besides, unfinished executions have used: ${spent.join(', ')}.` : ''
}

const spendHeading = ['Tokens ', 'Reported ', 'Estimated ']

function days({ daily }: Summary): string {
  const rows = daily.map(({ date, knownTokens, reportedCostUsd, estimatedCostUsd, active, gaps }) => [
    date,
    atLeast(knownTokens, gaps.length > 0, whole),
    ...[reportedCostUsd, estimatedCostUsd].map((cost) => atLeast(cost, gaps.length > 0, usd)),
    active ? 'yes' : '',
    gaps.join(', '),
  ])
  return figures(3, [['Day', ...spendHeading, 'Active', 'Gaps'], ...rows])
}

function breakdown(title: string, entries: [string, Spend][]): string {
  const rows = entries
    .toSorted(([, a], [, b]) => b.tokens.value - a.tokens.value)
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

function coverage({ coverage }: Summary): string {
  const gaps = gapReasons.flatMap((reason) => {
    const days = coverage.gapDays[reason]
    return days ? `On ${counted(days, 'day')} ${gapExplanations[reason]} (${reason}).` : []
  })
  const counts: [string, number][] = [
    ['Unfinished executions', coverage.incompleteOperations],
    ['Projects that cannot be read', coverage.unavailableProjects],
    ['Version 1 rows, which hold no usage', coverage.legacyRecords],
    ['Damaged lines', coverage.damagedLines],
  ]
  return [...gaps, ...counts.filter(([, count]) => count).map(([name, count]) => `${name}: ${whole(count)}.`)].join(
    '\n',
  )
}

/** A table in which so many columns after the first are aligned right. */
function figures(columns: number, rows: string[][]): string {
  const width = (column: number): number => Math.max(...rows.map((row) => row[column]?.length ?? 0))
  const widths = Array.from({ length: columns }, (_, index) => width(index + 1))
  return table(rows.map((row) => row.map((cell, column) => cell.padStart(widths[column - 1] ?? 0))))
}
