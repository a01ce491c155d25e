// The Destination tab: where it points, whether names go along, and revoking it.

import type { VNode } from 'preact'
import { useState } from 'preact/hooks'
import { describeStop, dropWarning } from '../../../protocol/exporters/console.ts'
import { Dialog } from '../../ui/dialog.tsx'
import { toast } from '../../ui/toast.ts'
import { go } from '../address.tsx'
import { call } from '../api.ts'
import { confirmThen } from '../confirm-then.ts'
import { Form, Option } from '../form.tsx'
import { counted } from '../format.ts'
import { Card } from '../parts.tsx'
import { type TabProps, toOverview } from './destination.tsx'
import { AddressFields, addressIn, CredentialFields, type Fields } from './fields.tsx'

export function Manage({ destination, reload }: TabProps): VNode {
  const { id, name, exporterId, endpoint, externalProject, sendNames } = destination
  const [isChanging, setChanging] = useState(false)
  const switchNames = (): void =>
    confirmThen(reload, {
      title: sendNames ? 'Stop sending names?' : 'Send names?',
      consequence: sendNames
        ? 'Items sent from now on carry references only. Names that have gone stay at the destination.'
        : 'Items sent from now on say which project and which person they are from. That cannot be recalled.',
      action: sendNames ? 'Stop sending names' : 'Send names',
      work: () => call('POST /destinations/:id/names', { id, body: { sendNames: !sendNames } }),
    })
  const revoke = (): void =>
    confirmThen(reload, {
      title: `Revoke ${name}?`,
      consequence: `Nothing more is sent, and its credentials are deleted. ${dropWarning(destination)} What has gone stays at the destination. Adding it again needs the credentials, and starts from that moment.`,
      action: 'Revoke',
      work: async () => {
        const stopped = await call('POST /destinations/:id/revoke', { id })
        toast(`${name} is revoked. ${describeStop(stopped)}`)
        go(toOverview, 'replaceState')
      },
    })
  return (
    <div class="stack narrow">
      <Card title="Address" aside={<Button label="Change" onClick={() => setChanging(true)} />}>
        <dl class="facts">
          <dt>Exporter</dt>
          <dd>{exporterId}</dd>
          <dt>Endpoint</dt>
          <dd>{endpoint}</dd>
          <dt>External project</dt>
          <dd>{externalProject}</dd>
        </dl>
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
      <Card title="Revoke" aside={<Button label="Revoke" class="danger" onClick={revoke} />}>
        <p class="faint">Stops all sending, and removes this destination.</p>
      </Card>
      {isChanging && <ChangeDialog destination={destination} reload={reload} onClose={() => setChanging(false)} />}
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

/** It gets the live destination, so the count that it shows is the one that holds. */
function ChangeDialog({ destination, reload, onClose }: TabProps & { onClose(): void }): VNode {
  const { id, exporterId, credentials, unsent } = destination
  const change = async (fields: Fields): Promise<void> => {
    const body = { ...addressIn(fields), carryOver: fields.backlog === 'carry' }
    const result = await call('POST /destinations/:id/change', { id, body })
    toast(`Changed. Carried over ${counted(result.carried, 'item')}. ${describeStop(result)}`)
    onClose()
    reload()
  }
  return (
    <Dialog title="Change the address?" onClose={onClose}>
      <Form action="Change address" isDangerous onSubmit={change} onCancel={onClose}>
        <p>
          What has gone to the old address does not go to the new one.
          {credentials.length > 0 && ' The credentials are sealed for the old address, so enter them again.'}
        </p>
        <AddressFields exporterId={exporterId} initial={destination} />
        <CredentialFields declared={credentials} />
        {unsent === 0 && !destination.isQueueing ? (
          <p class="hint">{dropWarning(destination)} Only what is recorded from now on goes to the new address.</p>
        ) : (
          <>
            <Option name="backlog" value="drop" title={`Drop ${counted(unsent, 'pending item')}`}>
              Only what is recorded from now on goes to the new address.
            </Option>
            <Option name="backlog" value="carry" title="Carry them over">
              For a typo, or a service that has moved. They have never been stored at the old address.
            </Option>
          </>
        )}
      </Form>
    </Dialog>
  )
}
