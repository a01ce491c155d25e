// What the command's table and the console agree on when they show a report.
import { counted } from '../counted.ts'
import { calendarOf } from './dates.ts'
import { priceCommand } from './prices.ts'
import type { Day, GapReason, Measure, Measures, Named, Report, ReportGrouping, Share } from './report.ts'
import type { Outlay, PlanCost } from './runs.ts'

const gapNames: Record<GapReason, string> = {
  disabled: 'recording off',
  incomplete: 'unfinished or lost',
  legacy: 'old wld',
  not_yet_collected: 'not collected',
  unavailable: 'not measured',
}

export function personLabel({ name, isRemoved }: Named & { isRemoved?: boolean }): string {
  return isRemoved ? `${name} (removed)` : name
}

/** The date of the report's first row, in its time zone. */
export function firstDayOf({ recordedFrom, timeZone }: Report): string | undefined {
  return recordedFrom ? calendarOf(timeZone)(new Date(recordedFrom)) : undefined
}

/** Returns a function that says why a day's sums may lack something. It gives an empty text for a complete day. */
export function gapsOfDays(report: Report): (day: Day) => string {
  const firstDay = firstDayOf(report) ?? ''
  return ({ date, gaps }) =>
    gaps.map((gap) => gapNames[gap]).join(', ') || (date < firstDay ? 'before the first row' : '')
}

/** Whether no token was seen in the period, and no day is known to have been idle. A sum of 0 then says nothing. */
export function isSpendUnknown(report: Report): boolean {
  const { daily, totals } = report.total
  const firstDay = firstDayOf(report) ?? report.period.end
  const isEmpty = totals.tokens.value + report.total.spend.usd + report.total.spend.unpricedTokens === 0
  return isEmpty && daily.every((day) => day.tokens === null || day.date < firstDay)
}

/** Whether the spend is unknown, and nothing else was seen either. */
export function isBlank(report: Report): boolean {
  const { models, totals, extras } = report.total
  const wasSeen = [models, extras.executions, extras.commands, extras.tools].some((it) => Object.keys(it).length > 0)
  // `ongoing` is left out, because it counts attempts that began at any earlier time.
  const { activeDays, publishedChanges = 0, validationAttempts = 0, repairRounds = 0, abandoned = 0 } = totals
  const hasDeliveries = activeDays + publishedChanges + validationAttempts + repairRounds + abandoned > 0
  return !wasSeen && !hasDeliveries && isSpendUnknown(report)
}

/** A project without a usage row in the period may be idle or uncollected, so a line of zeros would claim too much. */
export function hasUsage({ tokens, reportedCostUsd, estimatedCostUsd, latencyMs }: Measures): boolean {
  return [tokens, reportedCostUsd, estimatedCostUsd, latencyMs].some(({ value, exclusions }) => value + exclusions > 0)
}

/** A sum of 0 that leaves something out says nothing. */
export function isUnknown({ value, exclusions }: Measure): boolean {
  return value === 0 && exclusions > 0
}

/** The period's days, without those that are yet to come. A row from a clock that runs ahead keeps its day. */
export function daysSoFar({ total, today }: Report): Day[] {
  const last = total.daily.findLastIndex((day) => day.date <= today || day.knownTokens + day.spendUsd > 0)
  return total.daily.slice(0, last + 1)
}

const sourceLabels: Record<string, string> = { claude: 'Claude Code', codex: 'Codex', pi: 'Pi' }

export const sourceLabel = (source: string): string => sourceLabels[source] ?? source

/** `key` is what selects it in a filter. */
export type NamedShare = Share & { key: string; name: string }

export function sharesBy({ total, people, repositories }: Report, by: ReportGrouping): NamedShare[] {
  if (by === 'model' || by === 'source') return namedShares(by === 'model' ? total.models : total.sources)
  if (by === 'person') return dearestFirst(people.map((it) => ({ ...it, key: it.id, name: personLabel(it) })))
  return dearestFirst(repositories.map((it) => ({ ...it, key: it.name })))
}

export function namedShares(shares: Record<string, Share>): NamedShare[] {
  return dearestFirst(Object.entries(shares).map(([name, share]) => ({ ...share, key: name, name })))
}

/** It leaves out those without usage. */
export function dearestFirst<T extends Share>(shares: T[]): T[] {
  return shares
    .filter(hasUsage)
    .sort(
      (a, b) => b.spend.usd - a.spend.usd || b.subscriptionUsd - a.subscriptionUsd || b.tokens.value - a.tokens.value,
    )
}

export function outlayOfShare({ tokens, spend, subscriptionUsd }: Share): Outlay {
  return { tokens: tokens.value, spendUsd: spend.usd, subscriptionUsd, unpricedTokens: spend.unpricedTokens }
}

/** Whether its requests recorded neither tokens nor a cost. */
export function isUnmeasured(share: Share): boolean {
  return isUnknown(share.tokens) && share.spend.usd + share.subscriptionUsd + share.spend.unpricedTokens === 0
}

/** Whether a Spend of 0 only means that nothing had a price. */
export function isUnpriced({ spendUsd, subscriptionUsd, unpricedTokens }: Partial<Outlay>): boolean {
  return !spendUsd && !subscriptionUsd && Boolean(unpricedTokens)
}

/** Writes a Plan's cost as "3 runs, $41 so far". */
export function costSoFar(plan: PlanCost): string {
  const rounded = (value: number): string =>
    value < 10 ? formatUsd(value) : `$${Math.round(value).toLocaleString('en')}`
  const runs = counted(plan.runs, 'run')
  if (isUnpriced(plan)) return `${runs} so far, without a price`
  const covered = plan.subscriptionUsd > 0 ? `, and ${rounded(plan.subscriptionUsd)} by subscription` : ''
  return `${runs}, ${rounded(plan.spendUsd)} so far${covered}`
}

/** What Spend leaves out for want of a price, and for each such model, most tokens first, the command that mends it. */
export function unpricedIn({ total }: Report): { sentence: string; commands: string[] } | undefined {
  const { unpricedTokens } = total.spend
  if (unpricedTokens === 0) return undefined
  const models = Object.entries(total.models)
    .filter(([, { spend }]) => spend.unpricedTokens > 0)
    .sort(([, a], [, b]) => b.spend.unpricedTokens - a.spend.unpricedTokens)
    .map(([name]) => name)
  const share = formatShare(unpricedTokens / (total.totals.tokens.value + total.unfinished.tokens))
  return {
    sentence: `${share} of tokens have no price, and are not in Spend.`,
    // A request that names no model cannot be given a price.
    commands: models.filter((name) => !name.endsWith('/unavailable')).map(priceCommand),
  }
}

const usd = { style: 'currency', currency: 'USD' } as const

/** Money that was spent never shows as $0.00. */
export function formatUsd(value: number): string {
  if (value > 0 && value < 0.0001) return '<$0.0001'
  return (value < 0.1 ? smallSums : cents).format(value)
}

const cents = new Intl.NumberFormat('en', usd)
const smallSums = new Intl.NumberFormat('en', { ...usd, maximumFractionDigits: 4 })

export const formatShare = new Intl.NumberFormat('en', { style: 'percent', maximumSignificantDigits: 2 }).format

export function formatDuration(ms: number): string {
  if (ms < 120_000) return `${Number((ms / 1000).toFixed(1))} s`
  return ms < 7_200_000 ? `${Math.round(ms / 60_000)} min` : `${Math.round(ms / 3_600_000).toLocaleString('en')} h`
}

/** Names a laptop that leaves a gap, and says since when. */
export function silenceOf({ name, person, readToEndAt }: Report['silentLaptops'][number], timeZone: string): string {
  const since = readToEndAt
    ? `has been silent since ${formatTime(readToEndAt, timeZone)}`
    : 'has not sent all of its journals yet'
  return `${name} (${person.name}) ${since}.`
}

export function formatTime(time: string, timeZone: string): string {
  return new Intl.DateTimeFormat('en', { timeZone, dateStyle: 'medium', timeStyle: 'short' }).format(new Date(time))
}
