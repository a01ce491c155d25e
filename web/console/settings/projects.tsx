import type { VNode } from 'preact'
import { useState } from 'preact/hooks'
import type { Project } from '../../../protocol/team/console.ts'
import { sourceLabel } from '../../../protocol/usage/shown.ts'
import { call } from '../api.ts'
import { useDialog } from '../dialogs.tsx'
import { Tick } from '../form.tsx'
import { formatCount, labelOf } from '../format.ts'
import { type Column, RowButton, Table, When } from '../parts.tsx'
import { useLoad } from '../use-load.tsx'
import { ClearDialog, RenameDialog } from './dialogs.tsx'
import { useSearch } from './search.tsx'

export function Projects(): VNode {
  const { value, notice, reload } = useLoad(() => call('GET /projects'))
  const [dialog, open] = useDialog(reload)
  const [search, finds] = useSearch('Find a project or person')
  const [tickedIds, setTickedIds] = useState<string[]>([])
  const projects = value?.projects ?? []
  const ticked = new Map(projects.filter((it) => tickedIds.includes(it.id)).map((it) => [it.id, labelOf(it)]))
  const toggle = (id: string): void =>
    setTickedIds(ticked.has(id) ? tickedIds.filter((it) => it !== id) : [...tickedIds, id])
  const clear = (): void =>
    open((close) => <ClearDialog projects={ticked} onCleared={() => setTickedIds([])} onClose={close} />)
  const columns: Column<Project>[] = [
    {
      title: 'Project',
      cell: (it) => (
        <Tick title={it.name} aria-label={labelOf(it)} checked={ticked.has(it.id)} onChange={() => toggle(it.id)} />
      ),
    },
    { title: 'Source', cell: (it) => sourceLabel(it.source) },
    {
      title: 'Person',
      cell: ({ person }) => (
        <span>
          {person.name} {person.isRemoved && <span class="badge">removed</span>}
        </span>
      ),
    },
    { title: 'Rows', class: 'figure', cell: (it) => formatCount(it.rows) },
    { title: 'Last row', class: 'figure', cell: (it) => <When iso={it.lastRowAt} otherwise="none" /> },
    { title: 'Cleared', class: 'figure', cell: (it) => <When iso={it.clearedAt} /> },
  ]
  const actions = (it: Project): VNode => (
    <RowButton
      verb="Rename"
      object={labelOf(it)}
      onClick={() => open((close) => <RenameDialog kind="projects" named={it} onClose={close} />)}
    />
  )
  return (
    <>
      {projects.length > 0 && (
        <div class="row card-head pinned">
          {search}
          <button type="button" class="danger" disabled={ticked.size === 0} onClick={clear}>
            Clear history{ticked.size > 0 && ` (${ticked.size})`}
          </button>
        </div>
      )}
      {notice}
      {value && (
        <div class="card stack">
          <p class="hint">
            A project is one person's usage of one source in one checkout.
            {projects.length > 0 && ' Tick those whose history you want to clear.'}
          </p>
          <Table
            label="Projects"
            columns={columns}
            actions={actions}
            rows={projects.filter((it) => finds(it.name, it.person.name, sourceLabel(it.source)))}
            empty={projects.length > 0 ? 'No project matches.' : 'No laptop has sent one yet.'}
            stacks
          />
        </div>
      )}
      {dialog}
    </>
  )
}
