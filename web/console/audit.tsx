import type { VNode } from 'preact'
import { type AuditEntry, type AuditTopic, auditActions } from '../../protocol/team/audit.ts'
import { Time } from '../ui/time.tsx'
import { chosen, Link, param, Switch } from './address.tsx'
import { call } from './api.ts'
import { Card, type Column, Table } from './parts.tsx'
import { useLoad } from './use-load.tsx'

const topics: Record<'all' | AuditTopic, string> = {
  all: 'All',
  access: 'Access',
  exports: 'Exports',
  spaces: 'Spaces',
  data: 'Data',
}

const wording: Record<string, string> = Object.assign({}, ...Object.values(auditActions))
const channels = { console: 'console', command: 'command line', laptop: 'laptop' }

const columns: Column<AuditEntry>[] = [
  { title: 'What', class: 'unbroken', cell: ({ action }) => wording[action] ?? action },
  { title: 'Details', cell: ({ subject }) => subject },
  {
    title: 'Who',
    class: 'unbroken',
    cell: ({ name, channel, address }) => (
      <span>
        {name} <span class="faint">· {address ? `${channels[channel]}, ${address}` : channels[channel]}</span>
      </span>
    ),
  },
  { title: 'When', class: 'figure', cell: ({ at }) => <Time iso={at} /> },
]

export function Audit(): VNode {
  const topic = chosen('topic', topics)
  const query = { topic: topic === 'all' ? undefined : topic, before: param('before') }
  const { value, notice } = useLoad(() => call('GET /audit', { query }), JSON.stringify(query))
  return (
    <>
      <div>
        <h1>Audit</h1>
        <p class="faint">Who signed in and who changed what, in the console, on the command line or from a laptop.</p>
      </div>
      {notice}
      {value && (
        <Card
          title={query.before ? 'Older entries' : 'Latest entries'}
          aside={<Switch label="Topic" name="topic" choices={topics} also={{ before: undefined }} />}
        >
          <Table
            label="Audit entries"
            columns={columns}
            rows={value.entries}
            empty="Nothing of this kind has been done."
            stacks
          />
          {(query.before || value.hasOlder) && (
            <nav class="row pages" aria-label="Pages">
              {query.before && (
                <Link to={{ before: undefined }} toTop>
                  Latest
                </Link>
              )}
              {value.hasOlder && (
                <Link to={{ before: value.entries.at(-1)?.id }} toTop>
                  Older
                </Link>
              )}
            </nav>
          )}
        </Card>
      )}
    </>
  )
}
