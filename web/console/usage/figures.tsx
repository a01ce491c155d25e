// Shows a figure, or says that it is not known.
import type { VNode } from 'preact'
import type { Measure } from '../../../protocol/usage/report.ts'
import type { Outlay } from '../../../protocol/usage/runs.ts'
import { isUnknown, isUnpriced } from '../../../protocol/usage/shown.ts'
import { counted, formatCount, formatTokens, formatUsd } from '../format.ts'
import type { Column } from '../parts.tsx'

export const measures = {
  spendUsd: { title: 'Spend', format: formatUsd },
  tokens: { title: 'Tokens', format: formatTokens },
  reportedCostUsd: { title: 'Reported cost', format: formatUsd },
  estimatedCostUsd: { title: 'Estimated cost', format: formatUsd },
}
export type MeasureName = keyof typeof measures

export function Unknown({ why = 'Not measured' }: { why?: string }): VNode {
  return (
    <span class="faint" title={why}>
      unknown
    </span>
  )
}

interface FigureProps {
  measure: Measure
  format(value: number): string
  /** Says what is missing. By default that is the number of rows that were not fully measured. */
  why?: string
}

export function Figure({ measure, format, why }: FigureProps): VNode {
  const { value, exclusions } = measure
  const missing = why ?? `${counted(exclusions, 'row')} not fully measured`
  if (value === 0) return isUnknown(measure) ? <Unknown why={missing} /> : <span class="faint">{format(0)}</span>
  const exact = format === formatTokens && value >= 1e6 && formatCount(value)
  return <span title={[exact, exclusions > 0 && missing].filter(Boolean).join('; ') || undefined}>{format(value)}</span>
}

export type SomeOutlay = Partial<Outlay> & Pick<Outlay, 'spendUsd' | 'tokens'>

export function SpendFigure({ outlay }: { outlay: SomeOutlay }): VNode {
  const { spendUsd, subscriptionUsd } = outlay
  if (isUnpriced(outlay)) return <span class="faint">no price</span>
  return (
    <>
      <span class={spendUsd > 0 ? 'spent' : 'faint'}>{formatUsd(spendUsd)}</span>
      {subscriptionUsd ? (
        <small class="hint" title="Its value at list price, which is not in Spend">
          {formatUsd(subscriptionUsd)} by subscription
        </small>
      ) : null}
    </>
  )
}

/** A table that has these is sorted by Spend at first, so its rows must come dearest first. */
export function outlayColumns<Row extends SomeOutlay>(): [spend: Column<Row>, tokens: Column<Row>] {
  return [
    {
      title: 'Spend',
      class: 'figure',
      cell: (it) => <SpendFigure outlay={it} />,
      sortBy: (it) => it.spendUsd,
      isSortedFirst: true,
    },
    { title: 'Tokens', class: 'figure', cell: (it) => formatTokens(it.tokens), sortBy: (it) => it.tokens },
  ]
}
