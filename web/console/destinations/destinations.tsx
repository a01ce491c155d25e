import './destinations.css'
import type { VNode } from 'preact'
import { explainCode } from '../../../protocol/exporters/codes.ts'
import type { Destination, InstalledExporter } from '../../../protocol/exporters/console.ts'
import { Link, param } from '../address.tsx'
import { call } from '../api.ts'
import { formatCount } from '../format.ts'
import { Card, type Column, Table, When } from '../parts.tsx'
import { useLoad } from '../use-load.tsx'
import { AddDestination } from './add.tsx'
import { ConditionBadge } from './condition.tsx'
import { DestinationPage } from './destination.tsx'
import { liveMs } from './page-parts.tsx'
import { countColumns } from './status.tsx'

export function Destinations(): VNode {
  const id = param('destination')
  if (id === 'new') return <AddDestination />
  return id ? <DestinationPage key={id} id={id} /> : <Overview />
}

const destinationColumns: Column<Destination>[] = [
  {
    title: 'Destination',
    cell: (it) => (
      <>
        <Link to={{ destination: it.id, tab: 'status' }} toTop>
          {it.name}
        </Link>
        <div class="hint">{it.endpoint}</div>
      </>
    ),
  },
  { title: 'State', class: 'unbroken', cell: (it) => <ConditionBadge destination={it} /> },
  {
    title: 'Projects',
    class: 'figure',
    cell: ({ projects, notExported }) =>
      `${formatCount(projects.length - notExported)} of ${formatCount(projects.length)}`,
  },
  ...countColumns,
]

const exporterColumns: Column<InstalledExporter>[] = [
  { title: 'Exporter', class: 'unbroken', cell: (it) => it.id },
  { title: 'Version', class: 'unbroken', cell: (it) => it.version || 'none' },
  { title: 'Source', cell: (it) => it.source },
  { title: 'Digest', class: 'unbroken', cell: (it) => <code title={it.digest}>{it.digest.slice(0, 12)}</code> },
  { title: 'Approved', class: 'figure', cell: (it) => <When iso={it.approvedAt} /> },
]

function Overview(): VNode {
  const { value, notice } = useLoad(() => call('GET /destinations'), '', liveMs)
  const installed = useLoad(() => call('GET /exporters'), '', liveMs)
  return (
    <>
      <div class="row card-head">
        <div>
          <h1>Destinations</h1>
          <p class="faint">Where the team's usage goes from here. A project goes only where you approve it.</p>
        </div>
        <Link to={{ destination: 'new' }} class="button primary" toTop>
          Add destination
        </Link>
      </div>
      {notice}
      {value?.destinations.length === 0 && (
        <Card title="Nothing is exported">
          {installed.value?.exporters.map(({ id, hints }) => hints.summary && <p key={id}>{hints.summary}</p>)}
        </Card>
      )}
      {value && value.destinations.length > 0 && (
        <div class="card wide-labels untitled">
          <Table label="Destinations" columns={destinationColumns} rows={value.destinations} stacks />
        </div>
      )}
      {installed.value && (
        <Card title="Exporters">
          <Table
            label="Exporters"
            columns={exporterColumns}
            rows={installed.value.exporters}
            empty={explainCode('no_sidecar')}
            stacks
          />
          <p class="hint">
            An exporter is code, so it is installed and approved only on the server, with{' '}
            <code>planhouse exporters install SOURCE</code>.
          </p>
        </Card>
      )}
    </>
  )
}
