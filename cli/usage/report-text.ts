import { isDeepStrictEqual } from 'node:util'
import { counted } from '../../protocol/counted.ts'
import { addDays, calendarOf } from '../../protocol/usage/dates.ts'
import {
  gapExplanations,
  gapReasons,
  type Measure,
  type Report,
  type ReportGrouping,
  type Share,
} from '../../protocol/usage/report.ts'
import {
  daysSoFar,
  dearestFirst,
  formatDuration,
  gapsOfDays,
  isBlank,
  isSpendUnknown,
  isUnknown,
  isUnmeasured,
  isUnpriced,
  namedShares,
  outlayOfShare,
  sharesBy,
  silenceOf,
  unpricedIn,
} from '../../protocol/usage/shown.ts'
import { type Format, figures, moneyUpTo, type OutlayLine, outlays, starts, whole } from './tables.ts'

const titles = { person: 'Person', project: 'Project', model: 'Model', source: 'Source' }

/** With `by` it has only Spend and that one table. */
export function reportText(report: Report, by?: ReportGrouping, subject = 'Usage'): string {
  const { timeZone, period, total, people, devices } = report
  const title = `${subject} from ${period.start} through ${addDays(period.end, -1)}, ${timeZone}`
  const projectCount = Object.keys(report.projects).length
  if (projectCount === 0) return `${title}\n\nNothing has been collected. "planhouse collect" sends a laptop's usage.`
  const latest = total.recordedThrough && `latest row from ${calendarOf(timeZone)(new Date(total.recordedThrough))}`
  const heading = `${title}\n${counted(projectCount, 'project')}, ${latest ?? 'no row yet'}`
  const join = (sections: string[]): string => [heading, ...sections].filter(Boolean).join('\n\n')
  if (isBlank(report))
    return join(['No usage is recorded for these days. --start and --end choose others.', coverage(report)])

  const usd = moneyUpTo(Math.max(total.spend.usd, total.subscriptionUsd))
  const grouped = (it: ReportGrouping): string => breakdown(titles[it], sharesBy(report, it), usd)
  if (by) return join([spend(report, usd), grouped(by)])
  const laptops = devices.map((it) => ({ ...it, name: `${it.name} (${it.person.name})` }))
  return join([
    spend(report, usd),
    totals(report),
    days(report, usd),
    grouped('project'),
    grouped('person'),
    breakdown('Laptop', devices.length > people.length ? dearestFirst(laptops) : [], usd),
    grouped('model'),
    grouped('source'),
    breakdown('Backend', namedShares(total.backends), usd),
    breakdown('Agent', namedShares(total.extras.agents), usd),
    starts('Executions', Object.keys(total.extras.executions).length ? { all: total.extras.executions } : {}),
    starts('Tool', total.extras.tools),
    starts('Command', total.extras.commands),
    coverage(report),
  ])
}

function spend(report: Report, usd: Format): string {
  const { spend, subscriptionUsd, unfinished } = report.total
  const isKnown = !isSpendUnknown(report) && !isUnpriced({ ...spend, spendUsd: spend.usd, subscriptionUsd })
  const parts: [string, number | null, string][] = [
    ['  reported', spend.reportedUsd, ''],
    ['  estimated', spend.estimatedUsd, 'at list price'],
    ['  unfinished', unfinished.spendUsd, 'of these, by executions that have not finished'],
    ['Projected', report.projectedSpendUsd, 'by the end of the month'],
    ['By subscription', subscriptionUsd, 'at list price, and not in Spend'],
  ]
  const lines = parts.flatMap(([name, value, note]) => (value ? [[name, usd(value), note]] : []))
  const unpriced = unpricedIn(report)
  const unpricedNote = unpriced ? [unpriced.sentence, ...unpriced.commands.map((command) => `  ${command}`)] : []
  return [figures(1, [['Spend', isKnown ? usd(spend.usd) : 'unknown', ''], ...lines]), ...unpricedNote].join('\n')
}

function totals(report: Report): string {
  const { totals, unfinished } = report.total
  const line = (name: string, figure: string, exclusions = 0): string[] => [
    name,
    figure,
    exclusions ? counted(exclusions, 'exclusion') : '',
  ]
  const sum = (name: string, measure: Measure): string[] => {
    const isKnown = !isUnknown(measure) && (measure.value > 0 || !isSpendUnknown(report))
    return line(name, isKnown ? whole(measure.value) : 'unknown', measure.exclusions)
  }
  const count = (name: string, value: number | undefined, exclusions = 0): string[] =>
    value === undefined ? [] : line(name, isUnknown({ value, exclusions }) ? 'unknown' : whole(value), exclusions)
  const { latencyMs } = totals
  const hasWld = totals.publishedChanges !== undefined
  const lines = [
    sum('Tokens', totals.tokens),
    sum('  input', totals.inputTokens),
    sum('  output', totals.outputTokens),
    sum('  cache read', totals.cacheReadTokens),
    sum('  cache write', totals.cacheWriteTokens),
    count('Unfinished tokens', unfinished.tokens || undefined),
    count('Transcript requests', totals.requests),
    count('Transcript runs', totals.runs),
    // Every response takes some time, so a sum of 0 means that none was measured.
    hasWld
      ? line('Model time', latencyMs.value > 0 ? formatDuration(latencyMs.value) : 'unknown', latencyMs.exclusions)
      : [],
    count('Active days', totals.activeDays, totals.activeDaysExclusions),
    count('Published changes', totals.publishedChanges, totals.publishedChangesExclusions),
    count('Validation attempts', totals.validationAttempts),
    count('Repair rounds', totals.repairRounds),
    count('Ongoing deliveries', totals.ongoing),
    count('Abandoned deliveries', totals.abandoned),
  ]
  return figures(
    1,
    lines.filter(({ length }) => length > 0),
  )
}

function days(report: Report, usd: Format): string {
  const gapsOf = gapsOfDays(report)
  const rows = daysSoFar(report).map((day) => {
    const gaps = gapsOf(day)
    const known = (value: number, format: Format): string => (value === 0 && gaps ? 'unknown' : format(value))
    return [day.date, known(day.spendUsd, usd), known(day.knownTokens, whole), day.active ? 'yes' : '', gaps]
  })
  return figures(2, [['Day', 'Spend', 'Tokens', 'Active', 'Gaps'], ...foldRuns(rows)])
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

function breakdown(title: string, shares: (Share & { name: string })[], usd: Format): string {
  const lines = shares.map((share): OutlayLine => {
    const outlay = isUnmeasured(share) ? {} : outlayOfShare(share)
    return [share.name, isUnknown(share.tokens) ? { ...outlay, tokens: undefined } : outlay]
  })
  return outlays([title], lines, usd)
}

function coverage(report: Report): string {
  const {
    total: { coverage },
    timeZone,
    silentLaptops,
    unselectedProjects,
  } = report
  const gaps = gapReasons.flatMap((reason) => {
    const days = daysSoFar(report).filter(({ gaps }) => gaps.includes(reason)).length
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
