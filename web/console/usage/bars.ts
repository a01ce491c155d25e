// Computes the bars of the daily chart.
import type { GapReason, ModelDays, Report } from '../../../protocol/usage/report.ts'
import { daysSoFar, firstDayOf } from '../../../protocol/usage/shown.ts'
import type { MeasureName } from './figures.tsx'

export interface Bar {
  first: string
  last: string
  /** An amount for each series. */
  parts: number[]
  known: number
  gaps: GapReason[]
  /** Whether all its days are yet to come, or lie before the first row. Such a bar is not drawn as 0. */
  isBlank: boolean
}

export interface Bars {
  series: string[]
  unit: 'day' | 'week' | 'month'
  bars: Bar[]
}

/** More colours than these could not be told apart. */
const maxSeries = 7

export function barsOf(report: Report, measure: MeasureName): Bars {
  const { total, dailyModels } = report
  const begunDays = daysSoFar(report).length
  const firstDay = firstDayOf(report) ?? ''
  // Models are ranked by their largest share of tokens or Spend, so that each keeps its colour from chart to chart.
  const weightOf = (days: ModelDays): number =>
    Math.max(sum(days.tokens) / (total.totals.tokens.value || 1), sum(days.spendUsd) / (total.spend.usd || 1))
  const models = Object.entries(dailyModels)
    .map(([name, days]) => ({ name, values: days[measure], weight: weightOf(days) }))
    .filter((it) => it.weight > 0)
    .sort((a, b) => b.weight - a.weight)
  const ownCount = models.length > maxSeries ? maxSeries - 1 : maxSeries
  const groups = models.slice(0, ownCount).map((it) => ({ name: it.name, members: [it] }))
  const others = models.slice(ownCount)
  if (others.length > 0) groups.push({ name: `${others.length} other models`, members: others })

  const unit = total.daily.length <= 100 ? 'day' : total.daily.length <= 500 ? 'week' : 'month'
  const bars: Bar[] = []
  total.daily.forEach(({ date, gaps }, index) => {
    const starts = { day: true, week: new Date(date).getUTCDay() === 1, month: date.endsWith('-01') }[unit]
    const open = starts ? undefined : bars.pop()
    const parts = groups.map(
      ({ members }, at) => (open?.parts[at] ?? 0) + sum(members.map((it) => it.values[index] ?? 0)),
    )
    const allGaps = [...new Set([...(open?.gaps ?? []), ...(index < begunDays ? gaps : [])])]
    bars.push({
      first: open?.first ?? date,
      last: date,
      parts,
      known: sum(parts),
      gaps: allGaps,
      isBlank: (open?.isBlank ?? true) && (index >= begunDays || (date < firstDay && gaps.length === 0)),
    })
  })
  return { series: groups.map((it) => it.name), unit, bars }
}

/** Returns round values from 0 to at least `max`. */
export function ticksUpTo(max: number): number[] {
  if (max <= 0) return [0]
  const power = 10 ** Math.floor(Math.log10(max / 4))
  const step = power * ([1, 2, 5].find((it) => it * power >= max / 4) ?? 10)
  return Array.from({ length: Math.ceil(max / step) + 1 }, (_, index) => index * step)
}

function sum(values: number[]): number {
  return values.reduce((total, value) => total + value, 0)
}
