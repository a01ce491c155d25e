import type { VNode } from 'preact'
import { useState } from 'preact/hooks'
import type { AddedChannel, Channel, NewChannel } from '../../../protocol/notices/console.ts'
import { CopyField } from '../../ui/copy-field.tsx'
import { useAction } from '../../ui/use-action.tsx'
import { call } from '../api.ts'
import { confirmThen, FormDialog, useDialog } from '../dialogs.tsx'
import { type FormValues, NameField, Option, Tick } from '../form.tsx'
import { Card, type Column, RowButton, Table, When } from '../parts.tsx'
import { useLoad } from '../use-load.tsx'

export function Channels(): VNode {
  const { value, notice, reload } = useLoad(() => call('GET /channels'), '', 10_000)
  const [dialog, open] = useDialog(reload)
  const [tested, setTested] = useState<{ name: string; problem: string | null }>()
  const { run, failure } = useAction()
  const test = ({ id, name }: Channel): Promise<void> =>
    run(async () => {
      setTested(undefined)
      setTested({ name, ...(await call('POST /channels/:id/test', { id })) })
    })
  const remove = ({ id, name }: Channel): void =>
    confirmThen(reload, {
      title: `Remove ${name}?`,
      consequence: 'Nothing more is sent there, and its URL is forgotten.',
      action: 'Remove',
      work: () => call('POST /channels/:id/remove', { id }),
    })
  const columns: Column<Channel>[] = [
    { title: 'Channel', cell: (it) => it.name },
    { title: 'Host', cell: (it) => it.host },
    { title: "People's names", cell: (it) => (it.sendsNames ? 'sent' : 'not sent') },
    { title: 'Notices', cell: (it) => <Notices channel={it} /> },
  ]
  const actions = (it: Channel): VNode => (
    <>
      <RowButton verb="Test" object={it.name} onClick={() => test(it)} />
      <RowButton verb="Remove" object={it.name} isDangerous onClick={() => remove(it)} />
    </>
  )
  const add = (
    <button type="button" class="primary" onClick={() => open((close) => <ChannelDialog onClose={close} />)}>
      Add a channel
    </button>
  )
  const empty = 'A channel is a webhook that gets budget alerts, a weekly digest, and whatever needs an owner.'
  return (
    <Card title="Channels" aside={add}>
      {notice}
      {value?.jobFailures.map(({ name, firstFailedAt, cause }) => (
        <p key={name} class="notice bad">
          The server could not {name}, first <When iso={firstFailedAt} />: {cause}
        </p>
      ))}
      <Table label="Channels" columns={columns} rows={value?.channels} actions={actions} empty={empty} stacks />
      {failure}
      {tested && (
        <p class={tested.problem ? 'notice bad' : 'notice good'} role="status">
          {tested.name}: {tested.problem ?? 'The message arrived.'}
        </p>
      )}
      {dialog}
    </Card>
  )
}

function Notices({ channel: { sent, pending, failed, problem } }: { channel: Channel }): VNode {
  return (
    <span class="badges">
      <span class="badge">{sent} sent</span>
      {pending > 0 && <span class="badge warn">{pending} waiting</span>}
      {failed > 0 && <span class="badge bad">{failed} failed</span>}
      {problem && <span class="hint">{problem}</span>}
    </span>
  )
}

function ChannelDialog({ onClose }: { onClose(): void }): VNode {
  const [added, setAdded] = useState<AddedChannel>()
  const add = async ({ name = '', url = '', format, names, local }: FormValues): Promise<void> => {
    const choices = {
      format: format as NewChannel['format'],
      sendsNames: Boolean(names),
      isLocalEndpoint: Boolean(local),
    }
    const channel = await call('POST /channels', { body: { name, url, ...choices } })
    if (channel.signingSecret) setAdded(channel)
    else onClose()
  }
  return (
    <FormDialog
      title="Add a channel"
      action="Add"
      onSubmit={add}
      onClose={onClose}
      result={
        added?.signingSecret && (
          <CopyField label="Its signing secret, which is shown only now" value={added.signingSecret} />
        )
      }
    >
      <NameField label="Name" />
      <label class="field">
        Webhook URL
        <input name="url" type="url" required autocomplete="off" />
      </label>
      <Option name="format" value="slack" title="Slack" defaultChecked>
        Or any chat that takes Slack's incoming webhooks.
      </Option>
      <Option name="format" value="json" title="Signed JSON">
        For a program of your own, as Standard Webhooks specifies.
      </Option>
      <Tick name="names" title="Let notices hold people's names" />
      <Tick name="local" title="It is a local endpoint, on the server's own machine" />
    </FormDialog>
  )
}
