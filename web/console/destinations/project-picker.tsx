import type { VNode } from 'preact'
import { switchOverWarning } from '../../../protocol/exporters/console.ts'
import type { Named } from '../../../protocol/usage/report.ts'
import { sourceLabel } from '../../../protocol/usage/shown.ts'
import { Tick } from '../form.tsx'
import { counted, formatCount, labelOf } from '../format.ts'
import { type Column, Table } from '../parts.tsx'
import { useSearch } from '../settings/search.tsx'

export interface ProjectChoice extends Named {
  person: Named
  source: string
  exportedByWld: boolean
}

interface PickerProps<T> {
  projects: T[]
  isTicked(project: T): boolean
  onTick(projects: T[], isTicked: boolean): void
  moreColumns?: Column<T>[]
}

/** The ticks are the caller's, so a search that hides a row leaves its tick alone. */
export function ProjectPicker<T extends ProjectChoice>(props: PickerProps<T>): VNode {
  const { projects, isTicked, onTick, moreColumns = [] } = props
  const [search, finds] = useSearch('Find a project or person')
  if (projects.length === 0) return <p class="faint">No laptop has sent a project yet. You can approve some later.</p>

  const shown = projects.filter((it) => finds(it.name, it.person.name, sourceLabel(it.source)))
  const ticked = projects.filter(isTicked).length
  const hidden = ticked - shown.filter(isTicked).length
  const ticksAll = shown.length === 0 || !shown.every(isTicked)
  const columns: Column<T>[] = [
    {
      title: 'Project',
      cell: (it) => (
        <label class="option">
          <input
            type="checkbox"
            aria-label={labelOf(it)}
            checked={isTicked(it)}
            onChange={() => onTick([it], !isTicked(it))}
          />
          <span>
            {it.name} {it.source !== 'wld' && <span class="badge">{sourceLabel(it.source)}</span>}
            {it.exportedByWld && <span class="badge warn">wld exports it</span>}
          </span>
        </label>
      ),
    },
    { title: 'Person', cell: (it) => it.person.name },
    ...moreColumns,
  ]
  return (
    <>
      {/* biome-ignore lint/a11y/noStaticElementInteractions: Enter in the search must not submit a form around it. */}
      <div class="row" onKeyDown={(event) => event.target instanceof HTMLInputElement && ignoreEnter(event)}>
        {search}
        <button type="button" disabled={shown.length === 0} onClick={() => onTick(shown, ticksAll)}>
          {ticksAll ? 'Tick' : 'Untick'} {shown.length < projects.length ? 'those shown' : 'all'}
        </button>
      </div>
      <Table label="Projects" columns={columns} rows={shown} empty="No project matches." stacks />
      <p class="hint" role="status">
        {formatCount(ticked)} of {counted(projects.length, 'project')} ticked
        {hidden > 0 && `, ${formatCount(hidden)} of them hidden by the search`}. New projects start unticked.
      </p>
    </>
  )
}

function ignoreEnter(event: KeyboardEvent): void {
  if (event.key === 'Enter') event.preventDefault()
}

/** Keeps its form from being sent until the owner has confirmed. */
export function SwitchOver({ approving }: { approving: ProjectChoice[] }): VNode | null {
  const labels = approving.filter((it) => it.exportedByWld).map(labelOf)
  if (labels.length === 0) return null
  return (
    // The key resets the tick, so it never covers a Project that was added after it.
    <div key={labels.join()} class="notice warn stack">
      <p>
        <strong>{labels.join(', ')}:</strong> {switchOverWarning}
      </p>
      <Tick name="switchOver" title="wld no longer sends this to the same place" required />
    </div>
  )
}
