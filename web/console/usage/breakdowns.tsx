import type { ComponentChildren, VNode } from 'preact'
import type { Report, ReportGrouping } from '../../../protocol/usage/report.ts'
import {
  dearestFirst,
  formatDuration,
  isUnmeasured,
  type NamedShare,
  namedShares,
  outlayOfShare,
  personLabel,
  sharesBy,
  sourceLabel,
} from '../../../protocol/usage/shown.ts'
import { Link } from '../address.tsx'
import { formatTokens } from '../format.ts'
import { Card, type Column, Table } from '../parts.tsx'
import { Figure, SpendFigure, Unknown } from './figures.tsx'
import { SubscriptionsButton } from './subscriptions.tsx'

type Line = NamedShare & { note?: string }

interface BreakdownsProps {
  report: Report
  isOwner: boolean
  onChange(): void
}

export function Breakdowns({ report, isOwner, onChange }: BreakdownsProps): VNode {
  const sources = sharesBy(report, 'source').map((it) => ({ ...it, name: sourceLabel(it.name) }))
  return (
    <div class="pairs">
      <Breakdown title="People" noun="Person" filter="person" lines={sharesBy(report, 'person')} />
      <Breakdown title="Models" noun="Model" filter="model" lines={sharesBy(report, 'model')} />
      <Breakdown title="Projects" noun="Project" filter="project" lines={sharesBy(report, 'project')} />
      <Breakdown
        title="Sources"
        noun="Source"
        filter="source"
        lines={sources}
        aside={isOwner && <SubscriptionsButton onChange={onChange} />}
      />
    </div>
  )
}

/** These have no filter. Only wld has agents and backends. */
export function MinorBreakdowns({ report: { total, devices } }: { report: Report }): VNode {
  const laptops = dearestFirst(devices).map((it) => ({ ...it, key: it.id, note: personLabel(it.person) }))
  const [agents, backends] = [namedShares(total.extras.agents), namedShares(total.backends)]
  return (
    <>
      {agents.length > 0 && <Breakdown title="Agents" noun="Agent" lines={agents} />}
      {backends.length > 0 && <Breakdown title="Backends" noun="Backend" lines={backends} />}
      <Breakdown title="Laptops" noun="Laptop" lines={laptops} />
    </>
  )
}

interface BreakdownProps {
  title: string
  noun: string
  /** The dearest come first. */
  lines: Line[]
  /** The filter that a click on a name sets. */
  filter?: ReportGrouping
  aside?: ComponentChildren
}

function Breakdown({ title, noun, lines, filter, aside }: BreakdownProps): VNode {
  const most = lines[0]?.spend.usd || 1
  const columns: Column<Line>[] = [
    {
      title: noun,
      sortBy: (it) => it.name,
      cell: ({ key, name, note, spend }) => (
        <>
          {filter ? (
            <Link to={{ [filter]: key }} toTop>
              {name}
            </Link>
          ) : (
            name
          )}{' '}
          {note && <span class="hint">· {note}</span>}
          <i class="share" style={{ width: `${(spend.usd / most) * 100}%` }} />
        </>
      ),
    },
    {
      title: 'Spend',
      class: 'figure',
      sortBy: (it) => it.spend.usd,
      isSortedFirst: true,
      cell: (it) => (isUnmeasured(it) ? <Unknown /> : <SpendFigure outlay={outlayOfShare(it)} />),
    },
    {
      title: 'Tokens',
      class: 'figure',
      sortBy: (it) => it.tokens.value,
      cell: (it) => <Figure measure={it.tokens} format={formatTokens} />,
    },
    {
      title: 'Model time',
      class: 'figure minor',
      sortBy: (it) => it.latencyMs.value,
      // Every response takes some time, so a sum of 0 means that none was measured.
      cell: ({ latencyMs }) =>
        latencyMs.value > 0 ? <Figure measure={latencyMs} format={formatDuration} /> : <Unknown />,
    },
  ]
  const isTimed = lines.some(({ latencyMs }) => latencyMs.value > 0)
  return (
    <Card title={title} aside={aside}>
      <Table
        label={title}
        columns={isTimed ? columns : columns.slice(0, -1)}
        rows={lines}
        keyOf={(it) => it.key}
        limit={6}
        empty="No usage in these days."
      />
    </Card>
  )
}
