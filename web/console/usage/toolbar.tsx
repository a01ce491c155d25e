import type { VNode } from 'preact'
import { useState } from 'preact/hooks'
import type { Project } from '../../../protocol/team/console.ts'
import { addDays } from '../../../protocol/usage/dates.ts'
import type { Report } from '../../../protocol/usage/report.ts'
import { Dialog } from '../../ui/dialog.tsx'
import { go, Link, param } from '../address.tsx'
import { Form } from '../form.tsx'
import { ownZone, presetDays, presetInAddress } from './filters.ts'

type Choice = [value: string, label: string]

export function Toolbar({ projects, period }: { projects: Project[]; period: Report['period'] | undefined }): VNode {
  const [isChoosingDays, setChoosingDays] = useState(false)
  const preset = presetInAddress()
  const people = new Map(projects.map(({ person }) => [person.id, person.name]))
  const zones = new Set([ownZone, 'UTC', ...Intl.supportedValuesOf('timeZone')])
  return (
    <div class="toolbar">
      <nav class="switch" aria-label="Range">
        {presetDays.map((days) => (
          <Link key={days} to={{ range: String(days), start: undefined, end: undefined }} isCurrent={days === preset}>
            {days} days
          </Link>
        ))}
        <button type="button" aria-current={preset ? undefined : 'true'} onClick={() => setChoosingDays(true)}>
          Custom
        </button>
      </nav>
      <Select
        label="Project"
        name="project"
        all="All projects"
        choices={byLabel(new Map(projects.map((it) => [it.name, it.name])))}
      />
      <Select label="Person" name="person" all="Everyone" choices={byLabel(people)} />
      <Select label="Time zone" name="tz" choices={[...zones].map((zone) => [zone, zone.replaceAll('_', ' ')])} />
      {isChoosingDays && <DaysDialog period={period} onClose={() => setChoosingDays(false)} />}
    </div>
  )
}

function byLabel(labels: Map<string, string>): Choice[] {
  return [...labels].sort(([, a], [, b]) => a.localeCompare(b))
}

function Select({
  label,
  name,
  all,
  choices,
}: {
  label: string
  name: string
  all?: string
  choices: Choice[]
}): VNode {
  // An address can ask for what the list does not offer: several projects, an id, another spelling of a zone.
  const value = new URLSearchParams(location.search).getAll(name).join(', ') || (all ? '' : choices[0]?.[0])
  const isListed = !param(name) || choices.some(([it]) => it === value)
  return (
    <select aria-label={label} value={value} onChange={(event) => go({ [name]: event.currentTarget.value })}>
      {all && <option value="">{all}</option>}
      {!isListed && <option value={value}>{value}</option>}
      {choices.map(([it, text]) => (
        <option key={it} value={it}>
          {text}
        </option>
      ))}
    </select>
  )
}

function DaysDialog({ period, onClose }: { period: Report['period'] | undefined; onClose(): void }): VNode {
  const show = async ({ first = '', last = '' }: Record<string, string>): Promise<void> => {
    if (last < first) throw new Error('The last day is before the first.')
    go({ range: undefined, start: first, end: addDays(last, 1) })
    onClose()
  }
  return (
    <Dialog title="Custom range" onClose={onClose}>
      <Form action="Show" onSubmit={show} onCancel={onClose}>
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
      </Form>
    </Dialog>
  )
}
