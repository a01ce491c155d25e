// Shows a figure together with what is not known about it.
import type { VNode } from 'preact'
import type { Measure } from '../../../protocol/usage/report.ts'
import { counted, formatCount, formatTokens, formatUsd } from '../format.ts'

export const measures = {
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

/** A sum with exclusions is a lower bound, and a lower bound of 0 says nothing. */
export function Figure({ measure, format, why }: FigureProps): VNode {
  const { value, exclusions } = measure
  const missing = why ?? `${counted(exclusions, 'row')} not fully measured`
  if (value === 0) return exclusions > 0 ? <Unknown why={missing} /> : <span class="faint">{format(0)}</span>
  const exact = format === formatTokens && value >= 1e6 && formatCount(value)
  return (
    <span title={[exact, exclusions > 0 && missing].filter(Boolean).join('; ') || undefined}>
      {exclusions > 0 && <span class="at-least">≥</span>}
      {format(value)}
    </span>
  )
}
