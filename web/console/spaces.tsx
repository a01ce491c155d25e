import type { VNode } from 'preact'
import { formatBytes } from '../../protocol/sizes.ts'
import { type SpaceOverview, type SpacesOverview, spacesPerPage } from '../../protocol/team/console.ts'
import { chosen, Link, param, Switch } from './address.tsx'
import { call } from './api.ts'
import { confirmThen } from './confirm-then.ts'
import { counted, formatCount } from './format.ts'
import { Card, type Column, RowButton, Table, When } from './parts.tsx'
import { useLoad } from './use-load.tsx'

const orders = { largest: 'Largest', oldest: 'Longest idle', newest: 'Latest activity' }

export function Spaces(): VNode {
  const order = chosen('order', orders)
  const page = Math.max(1, Math.floor(Number(param('page'))) || 1)
  const { value, notice, reload } = useLoad(
    () => call('GET /spaces', { query: { order, page: String(page) } }),
    order + page,
  )
  const remove = ({ id, revisions, comments }: SpaceOverview): void =>
    confirmThen(reload, {
      title: 'Delete this Plan space?',
      consequence: `${id} goes for good, with its ${counted(revisions, 'revision')} and ${counted(comments, 'comment')}. Every link to it stops working.`,
      action: 'Delete',
      work: () => call('POST /spaces/:id/delete', { id }),
    })
  const columns: Column<SpaceOverview>[] = [
    {
      title: 'Space',
      cell: ({ id, closedAt }) => (
        <>
          <code>{id}</code> {closedAt && <span class="badge">closed</span>}
        </>
      ),
    },
    { title: 'Size', class: 'figure', cell: (it) => formatBytes(it.bytes) },
    { title: 'Revisions', class: 'figure', cell: (it) => formatCount(it.revisions) },
    { title: 'Comments', class: 'figure', cell: (it) => formatCount(it.comments) },
    { title: 'Shared', class: 'figure', cell: (it) => <When iso={it.createdAt} /> },
    { title: 'Last write', class: 'figure', cell: (it) => <When iso={it.updatedAt} /> },
    { title: 'Expires', class: 'figure', cell: (it) => <When iso={it.expiresAt} /> },
    {
      title: 'Actions',
      class: 'actions',
      cell: (it) => <RowButton verb="Delete" object={it.id} isDangerous onClick={() => remove(it)} />,
    },
  ]
  return (
    <>
      <div>
        <h1>Plan spaces</h1>
        <p class="faint">Plans are encrypted before they get here, so the server knows no title, text or name.</p>
      </div>
      {notice}
      {value?.count === 0 && (
        <Card title="No Plan is shared yet">
          <p>
            Share one from a laptop with <code>planhouse share PLAN.md</code> or <code>wld plans share</code>.
          </p>
        </Card>
      )}
      {value && value.count > 0 && (
        <Card
          title={`${counted(value.count, 'space')}, using ${formatBytes(value.bytes)} of ${formatBytes(value.maxBytes)}`}
          aside={<Switch label="Order" name="order" choices={orders} also={{ page: undefined }} />}
        >
          <Table
            label="Plan spaces"
            columns={columns}
            rows={value.spaces}
            keyOf={(it) => it.id}
            empty="None on this page."
            stacks
          />
          <Pages page={page} overview={value} />
        </Card>
      )}
    </>
  )
}

function Pages({ page, overview }: { page: number; overview: SpacesOverview }): VNode | null {
  const last = Math.ceil(overview.count / spacesPerPage)
  if (last === 1 && page === 1) return null
  return (
    <nav class="row pages" aria-label="Pages">
      {page > 1 && (
        <Link to={{ page: String(Math.min(last, page - 1)) }} toTop>
          Previous
        </Link>
      )}
      <span class="hint">
        Page {page} of {last}
      </span>
      {page < last && (
        <Link to={{ page: String(page + 1) }} toTop>
          Next
        </Link>
      )}
    </nav>
  )
}
