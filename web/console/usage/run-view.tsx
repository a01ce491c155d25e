import type { VNode } from 'preact'
import { quarterHourMs } from '../../../protocol/usage/dates.ts'
import type { ReportQuery } from '../../../protocol/usage/report.ts'
import type { Outlay, RunDetail } from '../../../protocol/usage/runs.ts'
import { formatTime, sourceLabel } from '../../../protocol/usage/shown.ts'
import { call } from '../api.ts'
import { formatShare, formatTokens, formatUsd } from '../format.ts'
import { type Column, Facts, Table } from '../parts.tsx'
import { useLoad } from '../use-load.tsx'
import { CallTable } from './calls.tsx'
import { outlayColumns, SpendFigure, Unknown } from './figures.tsx'
import { patience } from './filters.ts'

export function RunView({ id, query }: { id: string; query: ReportQuery & { tz: string } }): VNode {
  const { value: run, notice } = useLoad(() => call('GET /run', { query: { ...query, ...patience, id } }), id)
  if (!run) return <>{notice}</>
  return (
    <div class="stack detail">
      <p>
        <strong>{run.project}</strong> · {run.person} · {sourceLabel(run.source)}
        <small class="hint">{run.id}</small>
      </p>
      <Facts
        facts={[
          ['Spend', <SpendFigure key="spend" outlay={run} />],
          ['Tokens', formatTokens(run.tokens)],
          ['Input read from the cache', run.cacheShare === null ? <Unknown /> : formatShare(run.cacheShare)],
          ['Started', formatTime(run.startedAt, query.tz)],
        ]}
      />
      <Course run={run} tz={query.tz} />
      <Parts noun="Model" parts={run.models} />
      <Parts noun="Subagent" parts={run.subagents} />
      {Object.keys(run.tools).length > 0 && <CallTable noun="Tool" byName={run.tools} />}
    </div>
  )
}

function Parts({ noun, parts }: { noun: string; parts: Record<string, Outlay> }): VNode | null {
  const rows = Object.entries(parts)
    .map(([name, outlay]) => ({ name, ...outlay }))
    .sort((a, b) => b.spendUsd - a.spendUsd || b.tokens - a.tokens)
  if (rows.length === 0) return null
  type Part = (typeof rows)[number]
  const columns: Column<Part>[] = [
    { title: noun, cell: (it) => it.name, sortBy: (it) => it.name },
    ...outlayColumns<Part>(),
  ]
  return <Table label={`${noun}s of the run`} columns={columns} rows={rows} keyOf={(it) => it.name} limit={6} />
}

/** Draws how the run's cost grew or, if it has none, its tokens. A flat stretch is a pause. */
function Course({ run: { course, spendUsd }, tz }: { run: RunDetail; tz: string }): VNode {
  const [title, format, amountOf] =
    spendUsd > 0
      ? ['Spend', formatUsd, (it: Outlay) => it.spendUsd]
      : ['Tokens', formatTokens, (it: Outlay) => it.tokens]
  const from = Date.parse(course[0]?.at ?? '')
  const until = Date.parse(course.at(-1)?.at ?? '') + quarterHourMs
  const total = course.reduce((sum, it) => sum + amountOf(it), 0)
  const point = (time: number, sum: number): string => `${(time - from) / (until - from)},${1 - sum / (total || 1)}`
  let sum = 0
  const points = course.flatMap((it) => {
    const before = point(Date.parse(it.at), sum)
    sum += amountOf(it)
    return [before, point(Date.parse(it.at) + quarterHourMs, sum)]
  })
  return (
    <figure class="course">
      <figcaption class="hint">{title} over time, by the quarter-hour</figcaption>
      <svg role="img" aria-label={`${title} grew to ${format(total)}`} viewBox="0 0 1 1" preserveAspectRatio="none">
        <polygon points={`${points.join(' ')} 1,1`} />
        <polyline points={points.join(' ')} />
      </svg>
      <div class="row hint">
        <span class="grow">{formatTime(new Date(from).toISOString(), tz)}</span>
        {formatTime(new Date(until).toISOString(), tz)}
      </div>
    </figure>
  )
}
