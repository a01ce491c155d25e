import type { VNode } from 'preact'
import { useState } from 'preact/hooks'
import { addDays, calendarOf } from '../../../protocol/usage/dates.ts'
import { maxReportDays } from '../../../protocol/usage/report.ts'
import type { PlanCost, Run } from '../../../protocol/usage/runs.ts'
import { Dialog } from '../../ui/dialog.tsx'
import { allOpened, type OpenedSpace, pageOf } from '../../ui/opened-list.ts'
import { go, Link, param } from '../address.tsx'
import { call } from '../api.ts'
import { counted, formatCount, formatTokens, formatUsd } from '../format.ts'
import { Card, type Column, Facts, Table } from '../parts.tsx'
import { useLoad } from '../use-load.tsx'
import { outlayColumns, SpendFigure } from './figures.tsx'
import { patience } from './filters.ts'
import { RunView } from './run-view.tsx'
import { ListAside, type ListProps, listedAtMost, RunTable } from './runs.tsx'

/** The server knows no title. This browser knows those of the Plans that it has opened. */
function openedAs({ spaceIds }: PlanCost, opened: OpenedSpace[]): OpenedSpace | undefined {
  return opened.find(({ link }) => spaceIds.includes(link.spaceId))
}

const untitled = (id: string): string => `Plan ${id.slice(0, 8)}`

export function Plans({ query, version }: ListProps): VNode {
  const load = () => call('GET /plans', { query: { ...query, ...patience, top: String(listedAtMost) } })
  const { value: plans, notice } = useLoad(load, version)
  const opened = allOpened()
  const titleOf = (plan: PlanCost): string => openedAs(plan, opened)?.title ?? untitled(plan.id)
  const columns: Column<PlanCost>[] = [
    {
      title: 'Plan',
      sortBy: titleOf,
      cell: (it) => (
        <>
          <Link to={{ plan: it.id }}>
            <bdi>{titleOf(it)}</bdi>
          </Link>{' '}
          {it.publishedChanges ? <span class="badge good">published</span> : null}
          <small class="hint">{[...it.projects, ...it.people].join(' · ')}</small>
        </>
      ),
    },
    outlayColumns<PlanCost>()[0],
    { title: 'Runs', class: 'figure', cell: (it) => formatCount(it.runs), sortBy: (it) => it.runs },
  ]
  return (
    <Card title="Plans" aside={<ListAside list="plans" query={query} count={plans?.length} />}>
      {notice}
      <Table
        label="Plans"
        columns={columns}
        rows={plans}
        limit={6}
        empty={
          'No run of these days worked on a Plan. wld tells which do, and so do other agents after "planhouse setup".'
        }
      />
    </Card>
  )
}

/** The Plan's own page links here, whatever the days on screen hold. */
export function PlanDialog({ tz }: { tz: string }): VNode | null {
  const id = param('plan')
  if (!id) return null
  return (
    <Dialog title="What this Plan cost" onClose={() => param('plan') === id && go({ plan: undefined })}>
      <PlanView id={id} tz={tz} />
    </Dialog>
  )
}

function PlanView({ id, tz }: { id: string; tz: string }): VNode {
  const { value, notice } = useLoad(() => call('GET /plan', { query: { id } }), id)
  const [run, showRun] = useState<Run>()
  if (!value) return <>{notice}</>
  const { plan, runs } = value
  if (!plan) return <p>No run that you may see has worked on this Plan.</p>
  if (run) {
    const start = calendarOf(tz)(new Date(run.startedAt))
    return (
      <>
        <button type="button" class="quiet" onClick={() => showRun(undefined)}>
          Back to the Plan
        </button>
        <RunView id={run.id} query={{ tz, start, end: addDays(start, maxReportDays) }} />
      </>
    )
  }
  const opened = openedAs(plan, allOpened())
  const { publishedChanges } = plan
  const published = publishedChanges
    ? `${counted(publishedChanges, 'change')}, ${formatUsd(plan.spendUsd / publishedChanges)} for each`
    : 'Not yet'
  return (
    <div class="stack detail">
      <p>
        <strong>{opened ? <a href={pageOf(opened.link)}>{opened.title}</a> : untitled(id)}</strong>
        <small class="hint">{id}</small>
      </p>
      <Facts
        facts={[
          ['Spend so far, at any date', <SpendFigure key="spend" outlay={plan} />],
          ['Tokens', formatTokens(plan.tokens)],
          ['Runs', formatCount(plan.runs)],
          ['Published', publishedChanges === null ? undefined : published],
        ]}
      />
      <RunTable
        runs={runs}
        tz={tz}
        opener={(it, label) => (
          <button type="button" class="as-link" onClick={() => showRun(it)}>
            {label}
          </button>
        )}
      />
    </div>
  )
}
