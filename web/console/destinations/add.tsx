import type { VNode } from 'preact'
import { useState } from 'preact/hooks'
import { explainCode } from '../../../protocol/exporters/codes.ts'
import type { InstalledExporter } from '../../../protocol/exporters/console.ts'
import { go } from '../address.tsx'
import { call } from '../api.ts'
import { Form, type FormValues, Tick } from '../form.tsx'
import { Card } from '../parts.tsx'
import { useLoad } from '../use-load.tsx'
import { AddressFields, addressIn, CredentialFields, HistoryTick, TextField } from './fields.tsx'
import { BackLink, liveMs, toOverview } from './page-parts.tsx'
import { type ProjectChoice, ProjectPicker, SwitchOver } from './project-picker.tsx'

async function loadChoices(): Promise<{ exporters: InstalledExporter[]; projects: ProjectChoice[] }> {
  const [{ exporters, projectsExportedByWld }, { projects }] = await Promise.all([
    call('GET /exporters'),
    call('GET /projects'),
  ])
  return {
    exporters,
    projects: projects.map((it) => ({ ...it, exportedByWld: projectsExportedByWld.includes(it.id) })),
  }
}

export function AddDestination(): VNode {
  const { value, notice } = useLoad(loadChoices, '', liveMs)
  return (
    <div class="stack adding">
      <div>
        <BackLink />
        <h1>Add destination</h1>
      </div>
      {notice}
      {/* A sidecar brings the bundled exporters when it first starts. */}
      {value?.exporters.length === 0 && <p class="notice warn">{explainCode('no_sidecar')}</p>}
      {value && value.exporters.length > 0 && <NewDestinationForm {...value} />}
    </div>
  )
}

function NewDestinationForm({ exporters, projects }: Awaited<ReturnType<typeof loadChoices>>): VNode {
  const [exporterId, setExporterId] = useState(
    (exporters.find(({ source }) => source === 'bundled') ?? exporters[0])?.id ?? '',
  )
  const [ticks, setTicks] = useState<Record<string, boolean>>({})
  const { credentials: declared = [], hints = {} } = exporters.find(({ id }) => id === exporterId) ?? {}
  const approving = projects.filter(({ id }) => ticks[id])
  const add = async (fields: FormValues): Promise<void> => {
    const body = {
      name: fields.name ?? '',
      exporterId,
      ...addressIn(fields),
      projectIds: approving.map(({ id }) => id),
      includeHistory: 'includeHistory' in fields,
      switchOver: 'switchOver' in fields,
      sendNames: 'sendNames' in fields,
    }
    const { id } = await call('POST /destinations', { body })
    go({ destination: id, tab: 'status' }, 'replaceState')
    scrollTo(0, 0)
  }
  return (
    <Form action="Add destination" onSubmit={add} onCancel={() => go(toOverview)}>
      <Card title="Where it goes">
        <TextField label="Name" name="name" hint="What it is called here and on the command line." />
        <label class="field">
          Exporter
          <select value={exporterId} required onChange={(event) => setExporterId(event.currentTarget.value)}>
            {exporters.map(({ id, version }) => (
              <option key={id} value={id}>
                {id} {version}
              </option>
            ))}
          </select>
        </label>
        <AddressFields hints={hints} />
      </Card>
      {declared.length > 0 && (
        // The key resets the fields, so what was typed for one exporter never goes to another.
        <Card key={exporterId} title={hints.credentialsAreOptional ? 'Credentials, if it needs any' : 'Credentials'}>
          <CredentialFields declared={declared} />
          <p class="hint">They are sealed so that only the sidecar can read them, and are never shown again.</p>
        </Card>
      )}
      <Card title="What goes">
        <ProjectPicker
          projects={projects}
          isTicked={({ id }) => ticks[id] ?? false}
          onTick={(some, isTicked) =>
            setTicks({ ...ticks, ...Object.fromEntries(some.map(({ id }) => [id, isTicked])) })
          }
        />
        <SwitchOver approving={approving} />
        <HistoryTick />
        <Tick name="sendNames" title="Send names">
          Add the names of projects and people. Otherwise each is a reference that reveals nothing.
        </Tick>
      </Card>
    </Form>
  )
}
