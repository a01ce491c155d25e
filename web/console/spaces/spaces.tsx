import type { VNode } from 'preact'
import { useState } from 'preact/hooks'
import { formatBytes } from '../../../protocol/sizes.ts'
import { freezeMeaning, type SpaceOverview, spaceIdIn, spacesPerPage } from '../../../protocol/team/spaces.ts'
import { formatTime } from '../../ui/time.tsx'
import { chosen, go, Link, param, Switch } from '../address.tsx'
import { call } from '../api.ts'
import { confirmThen, useDialog } from '../dialogs.tsx'
import { counted, formatCount } from '../format.ts'
import { Card, type Column, RowButton, Table, When } from '../parts.tsx'
import { useLoad } from '../use-load.tsx'
import { LinksDialog } from './links-dialog.tsx'

const orders = { largest: 'Largest', oldest: 'Longest idle', newest: 'Latest activity' }
const filters = { all: 'All', frozen: 'Frozen' }

export function Spaces(): VNode {
  const page = Math.max(1, Math.floor(Number(param('page'))) || 1)
  const id = spaceIdIn(param('space') ?? '')
  const only = chosen('only', filters) === 'frozen' ? 'frozen' : undefined
  const query = { order: chosen('order', orders), page: String(page), only, id }
  const { value, isStale, notice, reload } = useLoad(() => call('GET /spaces', { query }), JSON.stringify(query))
  const [dialog, open] = useDialog(reload)
  // Text in the finder that is no link or id stays out of the address, since it may hold a key.
  const [typed, setTyped] = useState('')
  const isUnrecognised = !id && typed.trim() !== ''
  const showLinks = (space: SpaceOverview): void => open((onClose) => <LinksDialog id={space.id} onClose={onClose} />)
  const whyEmpty = (): string => {
    if (isUnrecognised) return 'That is not a whole link or id. The server knows no titles to search.'
    if (isStale) return 'Loading…'
    return value?.matching ? 'None on this page.' : `There is no ${id ? 'such ' : ''}${only ?? ''} space.`
  }
  return (
    <>
      <div>
        <h1>Spaces</h1>
        <p class="faint">
          Each is one shared Plan or Session. They arrive encrypted, so the server knows no title or text.
        </p>
      </div>
      {notice}
      {value?.count === 0 && (
        <Card title="No Plan is shared yet">
          <p>
            Share one from a laptop with <code>planhouse share PLAN.md</code> or <code>wld plans share</code>, or{' '}
            <a href=".">paste one here</a>.
          </p>
        </Card>
      )}
      {value && value.count > 0 && (
        <Card
          title={`${counted(value.count, 'space')}, using ${formatBytes(value.bytes)} of ${formatBytes(value.maxBytes)}`}
        >
          <div class="row filters">
            <Finder text={id ?? typed} onOtherText={setTyped} />
            <Switch label="Show" name="only" choices={filters} also={{ page: undefined }} />
            <Switch label="Order" name="order" choices={orders} also={{ page: undefined }} />
          </div>
          <Table
            label="Spaces"
            columns={columns}
            actions={actionsOf(reload, showLinks)}
            rows={isUnrecognised || isStale ? [] : value.spaces}
            empty={whyEmpty()}
            stacks
          />
          {!isUnrecognised && <Pages page={page} count={value.matching} />}
        </Card>
      )}
      {dialog}
    </>
  )
}

/** A pasted link is replaced by its id at once, so that its key is neither sent nor left on the screen. */
function Finder({ text, onOtherText }: { text: string; onOtherText(text: string): void }): VNode {
  const find = (field: HTMLInputElement): void => {
    const space = spaceIdIn(field.value)
    if (space) field.value = space
    onOtherText(space ? '' : field.value)
    go({ space, page: undefined, ...(space && { only: undefined }) }, 'replaceState')
  }
  return (
    <input
      type="search"
      class="grow search"
      aria-label="Find a space by its link or id"
      placeholder="Paste a link or id to find its space"
      autocomplete="off"
      spellcheck={false}
      value={text}
      onInput={(event) => find(event.currentTarget)}
    />
  )
}

function actionsOf(reload: () => void, showLinks: (space: SpaceOverview) => void): (space: SpaceOverview) => VNode {
  const freeze = ({ id }: SpaceOverview): void =>
    confirmThen(reload, {
      title: 'Freeze this space?',
      consequence: `${id}: ${freezeMeaning} Only an expiry that its sharer chose still applies. You can unfreeze it at any time.`,
      action: 'Freeze',
      work: () => call('POST /spaces/:id/freeze', { id }),
    })
  const unfreeze = ({ id, links, frozenAt }: SpaceOverview): void =>
    confirmThen(reload, {
      title: 'Unfreeze this space?',
      consequence: `${id} was frozen on ${formatTime(frozenAt ?? '')}, and has ${counted(links, 'link')}. Whoever holds a maintainer link can then change or delete it again.`,
      action: 'Unfreeze',
      work: () => call('POST /spaces/:id/unfreeze', { id }),
    })
  const remove = ({ id, revisions, comments }: SpaceOverview): void =>
    confirmThen(reload, {
      title: 'Delete this space?',
      consequence: `${id} goes for good, with its ${counted(revisions, 'revision')} and ${counted(comments, 'comment')}. Every link to it stops working.`,
      action: 'Delete',
      work: () => call('POST /spaces/:id/delete', { id }),
    })
  return (it) => (
    <>
      <RowButton
        verb={it.frozenAt ? 'Unfreeze' : 'Freeze'}
        object={it.id}
        onClick={() => (it.frozenAt ? unfreeze : freeze)(it)}
      />
      <RowButton verb="Links" object={`of ${it.id}`} onClick={() => showLinks(it)} />
      <RowButton verb="Delete" object={it.id} isDangerous onClick={() => remove(it)} />
    </>
  )
}

const columns: Column<SpaceOverview>[] = [
  { title: 'Space', cell: (it) => <SpaceName space={it} /> },
  { title: 'Person', cell: (it) => <bdi>{it.person?.name ?? '–'}</bdi> },
  { title: 'Size', class: 'figure', cell: (it) => formatBytes(it.bytes) },
  { title: 'Revisions', class: 'figure', cell: (it) => formatCount(it.revisions) },
  { title: 'Comments', class: 'figure', cell: (it) => formatCount(it.comments) },
  { title: 'Shared', class: 'figure', cell: (it) => <When iso={it.createdAt} /> },
  { title: 'Last write', class: 'figure', cell: (it) => <When iso={it.updatedAt} /> },
  { title: 'Expires', class: 'figure', cell: (it) => <When iso={it.expiresAt} /> },
]

function SpaceName({ space: { id, frozenAt, closedAt, links } }: { space: SpaceOverview }): VNode {
  return (
    <>
      <code>{id}</code>{' '}
      {frozenAt ? <span class="badge warn">frozen</span> : closedAt && <span class="badge">closed</span>}{' '}
      {links === 0 && <span class="badge">no links</span>}
    </>
  )
}

function Pages({ page, count }: { page: number; count: number }): VNode | null {
  const last = Math.max(1, Math.ceil(count / spacesPerPage))
  if (last === 1 && page === 1) return null
  return (
    <nav class="row pages" aria-label="Pages">
      {page > 1 && (
        <Link to={{ page: String(Math.min(last, page - 1)) }} toTop>
          Previous
        </Link>
      )}
      <span class="hint">
        Page {formatCount(page)} of {formatCount(last)}
      </span>
      {page < last && (
        <Link to={{ page: String(page + 1) }} toTop>
          Next
        </Link>
      )}
    </nav>
  )
}
