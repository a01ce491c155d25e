import type { VNode } from 'preact'
import { useState } from 'preact/hooks'
import { toast } from '../../ui/toast.ts'
import { call } from '../api.ts'
import { Form, type FormValues, Tick } from '../form.tsx'
import { counted } from '../format.ts'
import { Card } from '../parts.tsx'
import { CredentialFields, credentialsIn } from './fields.tsx'
import type { TabProps } from './page-parts.tsx'

export function Credentials({ destination: { id, exporterId, credentials, hints, problem }, reload }: TabProps): VNode {
  // Each save makes new fields, which leaves no secret in the page.
  const [saves, setSaves] = useState(0)
  if (problem === 'exporter_missing') {
    return <p class="card faint">Install the exporter {exporterId} to change its credentials.</p>
  }
  if (credentials.length === 0) return <p class="card faint">The exporter {exporterId} asks for no credentials.</p>

  const save = async (fields: FormValues): Promise<void> => {
    const body = { credentials: credentialsIn(fields), withoutCredentials: 'withoutCredentials' in fields }
    const { resumed } = await call('POST /destinations/:id/credentials', { id, body })
    toast(resumed > 0 ? `Saved. Sending ${counted(resumed, 'rejected item')} again.` : 'Saved.')
    setSaves(saves + 1)
    reload()
  }
  const unsetTone = hints.credentialsAreOptional ? '' : 'warn'
  const states = (
    <span class="row">
      {credentials.map(({ key, label, isSaved }) => (
        <span key={key} class={`badge ${isSaved ? 'good' : unsetTone}`}>
          {label}: {isSaved ? 'saved' : 'not set'}
        </span>
      ))}
    </span>
  )
  return (
    <div class="narrow">
      <Card title="Credentials" aside={states}>
        <Form action="Save credentials" onSubmit={save}>
          <CredentialFields key={saves} declared={credentials} />
          {!hints.credentialsAreOptional && credentials.every(({ isSaved }) => !isSaved) && (
            <Tick name="withoutCredentials" title="This destination needs none">
              Send without credentials.
            </Tick>
          )}
          <p class="hint">
            Saving replaces them all, and keeps what is waiting. Only the sidecar can read them, so they are never shown
            again.
          </p>
        </Form>
      </Card>
    </div>
  )
}
