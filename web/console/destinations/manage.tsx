// The Destination tab: where it points, whether names go along, and revoking it.

import type { VNode } from 'preact'
import { useState } from 'preact/hooks'
import { placeQuestion } from '../../../protocol/exporters/advice.ts'
import { describeStop } from '../../../protocol/exporters/affected.ts'
import { toast } from '../../ui/toast.ts'
import { go } from '../address.tsx'
import { call } from '../api.ts'
import { confirmThen, FormDialog } from '../dialogs.tsx'
import { type FormValues, Option } from '../form.tsx'
import { Card, Facts } from '../parts.tsx'
import { AddressFields, addressIn, CredentialFields } from './fields.tsx'
import { type TabProps, toOverview } from './page-parts.tsx'
import { useAgreement } from './use-agreement.tsx'

export function Manage({ destination, reload }: TabProps): VNode {
  const { id, exporterId, endpoint, externalProject, sendNames } = destination
  const [dialog, setDialog] = useState<'change' | 'revoke'>()
  const dialogProps = { destination, reload, onClose: () => setDialog(undefined) }
  const switchNames = (): void =>
    confirmThen(reload, {
      title: sendNames ? 'Stop sending names?' : 'Send names?',
      consequence: sendNames
        ? 'Items sent from now on carry references only. Names that have gone stay at the destination.'
        : 'Items sent from now on say which project and which person they are from. That cannot be recalled.',
      action: sendNames ? 'Stop sending names' : 'Send names',
      work: () => call('POST /destinations/:id/names', { id, body: { sendNames: !sendNames } }),
    })
  return (
    <div class="stack narrow">
      <Card title="Address" aside={<Button label="Change" onClick={() => setDialog('change')} />}>
        <Facts
          facts={[
            ['Exporter', exporterId],
            ['Endpoint', endpoint],
            ['External project', externalProject],
          ]}
        />
      </Card>
      <Card
        title="Names"
        aside={<Button label={sendNames ? 'Stop sending names' : 'Send names'} onClick={switchNames} />}
      >
        <p class="faint">
          {sendNames
            ? 'The names of projects and people go along with each item.'
            : 'Projects and people go as references that reveal nothing.'}
        </p>
      </Card>
      <Card title="Revoke" aside={<Button label="Revoke" class="danger" onClick={() => setDialog('revoke')} />}>
        <p class="faint">Stops all sending, and removes this destination.</p>
      </Card>
      {dialog === 'change' && <ChangeDialog {...dialogProps} />}
      {dialog === 'revoke' && <RevokeDialog {...dialogProps} />}
    </div>
  )
}

function Button({ label, ...rest }: { label: string; class?: string; onClick(): void }): VNode {
  return (
    <button type="button" {...rest}>
      {label}
    </button>
  )
}

type DialogProps = TabProps & { onClose(): void }

function RevokeDialog({ destination: { id, name, affected, isQueueing }, onClose }: DialogProps): VNode {
  const { agreed, warning, isDone } = useAgreement(affected, isQueueing)
  const revoke = async (): Promise<void> => {
    const stopped = await call('POST /destinations/:id/revoke', { id, body: { agreed } })
    if (!isDone(stopped)) return
    toast(`${name} is revoked. ${describeStop(stopped)}`)
    go(toOverview, 'replaceState')
  }
  return (
    <FormDialog title={`Revoke ${name}?`} action="Revoke" isDangerous onSubmit={revoke} onClose={onClose}>
      <p>
        Nothing more is sent, and its credentials are deleted. What has gone stays at the destination. Adding it again
        needs the credentials, and starts from that moment.
      </p>
      {warning}
    </FormDialog>
  )
}

function ChangeDialog({ destination, reload, onClose }: DialogProps): VNode {
  const { id, hints, credentials, affected, isQueueing } = destination
  const { agreed, warning, isDone } = useAgreement(affected, isQueueing)
  const [isLeaving, setLeaving] = useState(false)
  const change = async (fields: FormValues): Promise<void> => {
    const place = fields.place === 'same' ? 'same' : 'another'
    const result = await call('POST /destinations/:id/change', { id, body: { ...addressIn(fields), place, agreed } })
    if (!isDone(result)) return
    toast(place === 'same' ? 'Changed. Every item has kept its state.' : `Changed. ${describeStop(result)}`)
    onClose()
    reload()
  }
  return (
    <FormDialog
      title="Change the address?"
      action="Change address"
      isDangerous={isLeaving}
      onSubmit={change}
      onClose={onClose}
    >
      {credentials.some(({ isSaved }) => isSaved) && (
        <p>The credentials are sealed for the old address, so enter them again.</p>
      )}
      <AddressFields hints={hints} initial={destination} />
      <CredentialFields declared={credentials} />
      <fieldset
        class="stack place"
        onChange={(event) => setLeaving((event.target as HTMLInputElement).value === 'another')}
      >
        <legend>{placeQuestion.question}</legend>
        <Option name="place" value="same" title="The same place">
          {placeQuestion.same}
        </Option>
        <Option name="place" value="another" title="Another place">
          {placeQuestion.another}
        </Option>
      </fieldset>
      {isLeaving && warning}
    </FormDialog>
  )
}
