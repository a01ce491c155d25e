// What the table, the CSV and the console agree on when they show a report.
import type { GapReason, Spend, Summary } from './report.ts'

export const gapNames: Record<GapReason, string> = {
  disabled: 'recording off',
  incomplete: 'unfinished or lost',
  legacy: 'old wld',
  not_yet_collected: 'not collected',
  unavailable: 'not measured',
}

/** Whether no token was seen in the period, and no day is known to have been idle. A sum of 0 then says nothing. */
export function isSpendUnknown({ daily, totals }: Summary): boolean {
  return totals.tokens.value === 0 && daily.every((day) => day.tokens === null)
}

/** Whether nothing else was seen either. */
export function isBlank(summary: Summary): boolean {
  const { models, totals, extras } = summary
  const wasSeen = [models, extras.executions, extras.commands, extras.tools].some((it) => Object.keys(it).length > 0)
  // Not `ongoing`, which counts attempts begun at any earlier time.
  const { activeDays, publishedChanges, validationAttempts, repairRounds, abandoned } = totals
  const hasDeliveries = activeDays + publishedChanges + validationAttempts + repairRounds + abandoned > 0
  return !wasSeen && !hasDeliveries && isSpendUnknown(summary)
}

/** A project without a usage row in the period may be idle or uncollected, so a line of zeros would claim too much. */
export function hasUsage({ tokens, reportedCostUsd, estimatedCostUsd, latencyMs }: Spend): boolean {
  return [tokens, reportedCostUsd, estimatedCostUsd, latencyMs].some(({ value, exclusions }) => value + exclusions > 0)
}

export function formatDuration(ms: number): string {
  if (ms < 120_000) return `${Number((ms / 1000).toFixed(1))} s`
  return ms < 7_200_000 ? `${Math.round(ms / 60_000)} min` : `${Math.round(ms / 3_600_000).toLocaleString('en')} h`
}
