// The tables that the report and the lists of runs share.
import type { Outcomes } from '../../protocol/usage/report.ts'
import type { Outlay } from '../../protocol/usage/runs.ts'
import { isUnpriced } from '../../protocol/usage/shown.ts'
import { table } from '../terminal.ts'

export type Format = (value: number) => string

export const whole = new Intl.NumberFormat('en').format

/** All money in a table has as many decimals, so that it lines up. Only a sum that would show as 0 gets more. */
export function moneyUpTo(largest: number): Format {
  const decimals = largest < 10 ? 4 : 2
  const usd = { style: 'currency', currency: 'USD' } as const
  const usual = new Intl.NumberFormat('en', { ...usd, minimumFractionDigits: decimals })
  const tiny = new Intl.NumberFormat('en', { ...usd, maximumSignificantDigits: 1 })
  return (value) => (value > 0 && value < 1 / 10 ** decimals ? tiny : usual).format(value)
}

/** Makes a table in which the given number of columns after the first are aligned right. */
export function figures(columns: number, rows: string[][]): string {
  const width = (column: number): number => rows.reduce((most, row) => Math.max(most, row[column]?.length ?? 0), 0)
  const widths = Array.from({ length: columns }, (_, index) => width(index + 1))
  return table(rows.map((row) => row.map((cell, column) => cell.padStart(widths[column - 1] ?? 0))))
}

export type OutlayLine = [name: string, outlay: Partial<Outlay>, ...more: string[]]

/** Gives each line its Spend and tokens, and its value under a subscription if any line has one. */
export function outlays([title = '', ...more]: string[], lines: OutlayLine[], money?: Format): string {
  if (lines.length === 0) return ''
  const usd =
    money ?? moneyUpTo(lines.reduce((most, [, it]) => Math.max(most, it.spendUsd ?? 0, it.subscriptionUsd ?? 0), 0))
  const hasSubscription = lines.some(([, it]) => it.subscriptionUsd)
  const rows = lines.map(([name, it, ...rest]) => [
    name,
    isUnpriced(it) ? 'no price' : it.spendUsd === undefined ? 'unknown' : usd(it.spendUsd),
    ...(hasSubscription ? [it.subscriptionUsd ? usd(it.subscriptionUsd) : ''] : []),
    it.tokens === undefined ? 'unknown' : whole(it.tokens),
    ...rest,
  ])
  const headings = hasSubscription ? ['Spend', 'Subscription', 'Tokens'] : ['Spend', 'Tokens']
  return figures(headings.length, [[title, ...headings, ...more], ...rows])
}

export function starts(title: string, byName: Record<string, Outcomes>): string {
  const rows = Object.entries(byName)
    .map(([name, outcomes]) => ({ name, outcomes, count: Object.values(outcomes).reduce((a, b) => a + b, 0) }))
    .sort((a, b) => b.count - a.count)
    .map(({ name, outcomes, count }) => {
      const parts = Object.entries(outcomes).toSorted(([, a], [, b]) => b - a)
      return [name, whole(count), parts.map(([outcome, times]) => `${whole(times)} ${outcome}`).join(', ')]
    })
  return rows.length ? figures(1, [[title, 'Started', 'Outcomes'], ...rows]) : ''
}
