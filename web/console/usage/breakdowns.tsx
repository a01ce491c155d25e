import type { ComponentChildren, VNode } from 'preact'
import type { Report, Spend } from '../../../protocol/usage/report.ts'
import { formatDuration, hasUsage, personLabel } from '../../../protocol/usage/shown.ts'
import { Link } from '../address.tsx'
import { counted, formatTokens, formatUsd } from '../format.ts'
import { Card, type Column, Table } from '../parts.tsx'
import { Figure, Unknown } from './figures.tsx'

interface Share extends Spend {
  key: string
  label: ComponentChildren
  note?: string
}

export function Breakdowns({ report }: { report: Report }): VNode {
  const { total, repositories, people, devices } = report
  const projects = repositories.map(({ name, projectIds, ...spend }) => ({
    ...spend,
    key: name,
    label: (
      <Link to={{ project: name }} toTop>
        {name}
      </Link>
    ),
    note: projectIds.length > 1 ? counted(projectIds.length, 'checkout') : undefined,
  }))
  const persons = people.map((it) => ({
    ...it,
    key: it.id,
    label: (
      <Link to={{ person: it.id }} toTop>
        {it.name}
      </Link>
    ),
    note: it.isRemoved && 'removed',
  }))
  const laptops = devices.map((it) => ({ ...it, key: it.id, label: it.name, note: personLabel(it.person) }))
  return (
    <div class="pairs">
      <Breakdown title="Projects" noun="Project" shares={projects} />
      <Breakdown title="People" noun="Person" shares={persons} />
      <Breakdown title="Models" noun="Model" shares={named(total.models)} />
      <Breakdown title="Agents" noun="Agent" shares={named(total.extras.agents)} />
      <Breakdown title="Backends" noun="Backend" shares={named(total.backends)} />
      <Breakdown title="Laptops" noun="Laptop" shares={laptops} />
    </div>
  )
}

function named(spends: Record<string, Spend>): Share[] {
  return Object.entries(spends).map(([key, spend]) => ({ ...spend, key, label: key }))
}

function Breakdown({ title, noun, shares }: { title: string; noun: string; shares: Share[] }): VNode {
  const rows = shares.filter(hasUsage).sort((a, b) => b.tokens.value - a.tokens.value)
  const most = rows[0]?.tokens.value || 1
  const columns: Column<Share>[] = [
    {
      title: noun,
      cell: ({ label, note, tokens }) => (
        <>
          {label} {note && <span class="hint">· {note}</span>}
          <i class="share" style={{ width: `${(tokens.value / most) * 100}%` }} />
        </>
      ),
    },
    { title: 'Tokens', class: 'figure', cell: (it) => <Figure measure={it.tokens} format={formatTokens} /> },
    { title: 'Reported', class: 'figure', cell: (it) => <Figure measure={it.reportedCostUsd} format={formatUsd} /> },
    { title: 'Estimated', class: 'figure', cell: (it) => <Figure measure={it.estimatedCostUsd} format={formatUsd} /> },
    {
      title: 'Model time',
      class: 'figure minor',
      // Every response takes some time, so a sum of 0 means that none was measured.
      cell: ({ latencyMs }) =>
        latencyMs.value > 0 ? <Figure measure={latencyMs} format={formatDuration} /> : <Unknown />,
    },
  ]
  return (
    <Card title={title}>
      <Table
        label={title}
        columns={columns}
        rows={rows}
        keyOf={(it) => it.key}
        limit={6}
        empty="No usage in these days."
      />
    </Card>
  )
}
