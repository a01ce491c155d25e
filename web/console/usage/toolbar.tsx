import type { VNode } from 'preact'
import { useState } from 'preact/hooks'
import * as v from 'valibot'
import type { Project } from '../../../protocol/team/console.ts'
import { Id } from '../../../protocol/team/names.ts'
import { addDays } from '../../../protocol/usage/dates.ts'
import { groupBy } from '../../../protocol/usage/groups.ts'
import { type Report, repositoryKey } from '../../../protocol/usage/report.ts'
import { personLabel, sourceLabel } from '../../../protocol/usage/shown.ts'
import { sourceNames } from '../../../protocol/usage/uploads.ts'
import { go, Link, param } from '../address.tsx'
import { FormDialog } from '../dialogs.tsx'
import type { FormValues } from '../form.tsx'
import { ownZone, presetInAddress, presets, withDates } from './filters.ts'

type Choice = [value: string, label: string]

interface ToolbarProps {
  projects: Project[]
  report: Report | undefined
  /** A member sees nobody else's usage, so has no person to choose. */
  isMember: boolean
}

export function Toolbar({ projects, report, isMember }: ToolbarProps): VNode {
  const [isChoosingDays, setChoosingDays] = useState(false)
  const preset = presetInAddress()
  const withUsage = projects.filter((it) => it.rows > 0)
  const sameNames = [...groupBy(withUsage, (it) => repositoryKey(it.name)).values()]
  const names = sameNames.flatMap((same): Choice[] => same.slice(0, 1).map(({ name }) => [name, name]))
  // A person whose usage was cleared is offered only while the address names them.
  const people = projects.filter(({ rows, person }) => rows > 0 || person.id === param('person'))
  const zones = new Set([ownZone, 'UTC', ...Intl.supportedValuesOf('timeZone')])
  return (
    <div class="toolbar">
      <div class="ranges">
        <nav class="switch" aria-label="Range">
          {[...presets].map(([range, { label }]) => (
            <Link
              key={range}
              to={{ range, month: undefined, start: undefined, end: undefined }}
              isCurrent={range === preset}
            >
              {label}
            </Link>
          ))}
          <button type="button" aria-current={preset ? undefined : 'true'} onClick={() => setChoosingDays(true)}>
            Custom
          </button>
        </nav>
      </div>
      <Select
        label="Project"
        name="project"
        all="All projects"
        choices={byLabel(names)}
        unlistedLabel={report?.repositories.map((it) => it.name).join(', ')}
      />
      {!isMember && (
        <Select
          label="Person"
          name="person"
          all="Everyone"
          choices={byLabel(people.map(({ person }) => [person.id, personLabel(person)]))}
        />
      )}
      <Select label="Source" name="source" all="All sources" choices={sourceNames.map((it) => [it, sourceLabel(it)])} />
      <Select
        label="Model"
        name="model"
        all="All models"
        choices={Object.keys(report?.total.models ?? {}).map((it) => [it, it])}
      />
      <Select label="Time zone" name="tz" choices={[...zones].map((zone) => [zone, zone.replaceAll('_', ' ')])} />
      {isChoosingDays && <DaysDialog period={report?.period} onClose={() => setChoosingDays(false)} />}
    </div>
  )
}

function byLabel(choices: Choice[]): Choice[] {
  return [...new Map(choices)].sort(([, a], [, b]) => a.localeCompare(b))
}

interface SelectProps {
  label: string
  name: string
  all?: string
  choices: Choice[]
  /** An address can ask for what is not among the choices: several projects, an id, a former name. */
  unlistedLabel?: string
}

function Select({ label, name, all, choices, unlistedLabel }: SelectProps): VNode {
  const asked = new URLSearchParams(location.search).getAll(name).join(', ')
  const shown = unlistedLabel || (v.is(Id, asked) ? `Unknown ${name}` : asked)
  const listed = choices.find((choice) => choice.some((it) => it.toLowerCase() === asked.toLowerCase() || it === shown))
  const value = asked ? (listed?.[0] ?? asked) : all ? '' : choices[0]?.[0]
  return (
    <select
      aria-label={label}
      class={asked && all ? 'is-set' : undefined}
      value={value}
      onChange={(event) => go({ [name]: event.currentTarget.value })}
    >
      {all && <option value="">{all}</option>}
      {asked && !listed && <option value={asked}>{shown}</option>}
      {choices.map(([it, text]) => (
        <option key={it} value={it}>
          {text}
        </option>
      ))}
    </select>
  )
}

function DaysDialog({ period, onClose }: { period: Report['period'] | undefined; onClose(): void }): VNode {
  const show = async ({ first = '', last = '' }: FormValues): Promise<void> => {
    if (last < first) throw new Error('The last day is before the first.')
    go(withDates({ start: first, end: addDays(last, 1) }))
    onClose()
  }
  return (
    <FormDialog title="Custom range" action="Show" onSubmit={show} onClose={onClose}>
      <div class="row">
        <label class="field grow">
          First day
          <input type="date" name="first" required max="9998-12-31" defaultValue={period?.start} />
        </label>
        <label class="field grow">
          Last day
          <input type="date" name="last" required max="9998-12-31" defaultValue={period && addDays(period.end, -1)} />
        </label>
      </div>
    </FormDialog>
  )
}
