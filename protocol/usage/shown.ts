// What the command's table and the console agree on when they show a report.
import { calendarOf } from './dates.ts'
import type { GapReason, Named, Report, Spend } from './report.ts'

export const gapNames: Record<GapReason, string> = {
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

/** Whether no token was seen in the period, and no day is known to have been idle. A sum of 0 then says nothing. */
export function isSpendUnknown(report: Report): boolean {
  const { daily, totals } = report.total
  const firstDay = firstDayOf(report) ?? report.period.end
  return totals.tokens.value === 0 && daily.every((day) => day.tokens === null || day.date < firstDay)
}

/** Whether the spend is unknown, and nothing else was seen either. */
export function isBlank(report: Report): boolean {
  const { models, totals, extras } = report.total
  const wasSeen = [models, extras.executions, extras.commands, extras.tools].some((it) => Object.keys(it).length > 0)
  // `ongoing` is left out, because it counts attempts that began at any earlier time.
  const { activeDays, publishedChanges, validationAttempts, repairRounds, abandoned } = totals
  const hasDeliveries = activeDays + publishedChanges + validationAttempts + repairRounds + abandoned > 0
  return !wasSeen && !hasDeliveries && isSpendUnknown(report)
}

/** A project without a usage row in the period may be idle or uncollected, so a line of zeros would claim too much. */
export function hasUsage({ tokens, reportedCostUsd, estimatedCostUsd, latencyMs }: Spend): boolean {
  return [tokens, reportedCostUsd, estimatedCostUsd, latencyMs].some(({ value, exclusions }) => value + exclusions > 0)
}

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
