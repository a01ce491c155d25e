import type { VNode } from 'preact'
import type { ReportToken } from '../../../protocol/team/console.ts'
import { call } from '../api.ts'
import { confirmThen } from '../dialogs.tsx'
import { Card, type Column, RowButton, Table, When } from '../parts.tsx'
import { useLoad } from '../use-load.tsx'

export function Tokens(): VNode {
  const { value, notice, reload } = useLoad(() => call('GET /tokens'))
  const revoke = ({ id, name }: ReportToken): void =>
    confirmThen(reload, {
      title: `Revoke ${name}?`,
      consequence: 'Whatever uses it can read no more reports.',
      action: 'Revoke',
      work: () => call('POST /tokens/:id/revoke', { id }),
    })
  const columns: Column<ReportToken>[] = [
    { title: 'Token', cell: (it) => it.name },
    { title: 'Reads as', cell: (it) => it.person?.name ?? 'the team' },
    { title: 'Last used', cell: (it) => <When iso={it.lastUsedAt} /> },
    { title: 'Expires', cell: (it) => <When iso={it.expiresAt} /> },
  ]
  const actions = (it: ReportToken): VNode => (
    <RowButton verb="Revoke" object={it.name} isDangerous onClick={() => revoke(it)} />
  )
  const empty = 'There are none. “planhouse tokens create NAME” makes one on the server.'
  return (
    <Card title="Tokens for reports">
      {notice}
      <Table label="Tokens" columns={columns} rows={value?.tokens} actions={actions} empty={empty} stacks />
    </Card>
  )
}
