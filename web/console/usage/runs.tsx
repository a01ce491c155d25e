import './runs.css'
import type { VNode } from 'preact'
import type { ReportQuery } from '../../../protocol/usage/report.ts'
import type { Run } from '../../../protocol/usage/runs.ts'
import { formatTime, sourceLabel } from '../../../protocol/usage/shown.ts'
import { Dialog } from '../../ui/dialog.tsx'
import { go, Link, param } from '../address.tsx'
import { call } from '../api.ts'
import { Card, type Column, Table } from '../parts.tsx'
import { useLoad } from '../use-load.tsx'
import { downloadCsv } from './csv.ts'
import { outlayColumns } from './figures.tsx'
import { patience } from './filters.ts'
import { RunView } from './run-view.tsx'

export const listedAtMost = 100

export interface ListProps {
  query: ReportQuery & { tz: string }
  /** It changes whenever the list must be loaded again. */
  version: string
}

export function Runs({ query, version }: ListProps): VNode {
  const load = () => call('GET /runs', { query: { ...query, ...patience, top: String(listedAtMost) } })
  const { value: runs, notice } = useLoad(load, version)
  const id = param('run')
  return (
    <Card title="Runs" aside={<ListAside list="runs" query={query} count={runs?.length} />}>
      {notice}
      <RunTable runs={runs} tz={query.tz} opener={(run, label) => <Link to={{ run: run.id }}>{label}</Link>} />
      {id && (
        <Dialog title="Run" onClose={() => param('run') === id && go({ run: undefined })}>
          <RunView id={id} query={query} />
        </Dialog>
      )}
    </Card>
  )
}

interface AsideProps {
  list: 'runs' | 'plans'
  query: ReportQuery
  count: number | undefined
}

/** Says if a list is cut short, and offers the whole of it as a file. */
export function ListAside({ list, query, count }: AsideProps): VNode | null {
  if (!count) return null
  return (
    <span class="row">
      {count === listedAtMost && <span class="hint">The {listedAtMost} costliest</span>}
      <button type="button" class="quiet" aria-label={`All ${list} as CSV`} onClick={() => downloadCsv(list, query)}>
        CSV
      </button>
    </span>
  )
}

interface RunTableProps {
  runs: Run[] | undefined
  tz: string
  /** Makes the link or button that shows a run. */
  opener(run: Run, label: string): VNode
}

export function RunTable({ runs, tz, opener }: RunTableProps): VNode {
  const columns: Column<Run>[] = [
    {
      title: 'Run',
      sortBy: (it) => it.startedAt,
      cell: (it) => (
        <>
          {opener(it, `${it.project}, ${formatTime(it.startedAt, tz)}`)}
          <small class="hint">
            {it.person} · {sourceLabel(it.source)}
          </small>
        </>
      ),
    },
    ...outlayColumns<Run>(),
  ]
  return (
    <Table
      label="Runs"
      columns={columns}
      rows={runs}
      keyOf={(it) => `${it.source} ${it.person} ${it.id}`}
      limit={6}
      empty="No run in these days."
    />
  )
}
