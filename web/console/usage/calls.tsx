import type { VNode } from 'preact'
import type { Outcomes } from '../../../protocol/usage/report.ts'
import { formatCount, formatShare } from '../format.ts'
import { type Column, Table } from '../parts.tsx'
import { Unknown } from './figures.tsx'

interface CallCounts {
  name: string
  started: number
  failed: number
  unfinished: number
}

const countColumns: Column<CallCounts>[] = [
  {
    title: 'Calls',
    class: 'figure',
    cell: (it) => formatCount(it.started),
    sortBy: (it) => it.started,
    isSortedFirst: true,
  },
  {
    title: 'Unfinished',
    class: 'figure minor',
    cell: (it) => formatCount(it.unfinished),
    sortBy: (it) => it.unfinished,
  },
  { title: 'Failed', class: 'figure', cell: (it) => formatCount(it.failed), sortBy: (it) => it.failed },
  {
    title: 'Failure rate',
    class: 'figure',
    sortBy: ({ started, failed, unfinished }) => failed / (started - unfinished || 1),
    // The rate is of the calls that finished, because the outcome of the others is unknown.
    cell({ started, failed, unfinished }) {
      if (started === unfinished) return <Unknown why="No call has finished" />
      const rate = failed / (started - unfinished)
      return <span class={rate >= 0.1 ? 'high' : undefined}>{formatShare(rate)}</span>
    },
  },
]

export function CallTable({ noun, byName }: { noun: string; byName: Record<string, Outcomes> }): VNode {
  const rows = Object.entries(byName)
    .map(([name, outcomes]) => ({
      name,
      started: Object.values(outcomes).reduce((sum, count) => sum + count, 0),
      failed: (outcomes.error ?? 0) + (outcomes.failed ?? 0),
      unfinished: (outcomes.unfinished ?? 0) + (outcomes.incomplete ?? 0),
    }))
    .sort((a, b) => b.started - a.started)
  const columns: Column<CallCounts>[] = [
    { title: noun, cell: (it) => it.name, sortBy: (it) => it.name },
    ...countColumns,
  ]
  return (
    <Table
      label={`${noun}s`}
      columns={columns}
      rows={rows}
      keyOf={(it) => it.name}
      limit={6}
      empty="None recorded in these days."
    />
  )
}
