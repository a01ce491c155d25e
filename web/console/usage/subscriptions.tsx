import type { VNode } from 'preact'
import { useState } from 'preact/hooks'
import { sourceLabel } from '../../../protocol/usage/shown.ts'
import type { Subscription } from '../../../protocol/usage/subscriptions.ts'
import { sourceNames } from '../../../protocol/usage/uploads.ts'
import { Dialog } from '../../ui/dialog.tsx'
import { useAction } from '../../ui/use-action.tsx'
import { call } from '../api.ts'
import { Form } from '../form.tsx'
import { RowButton, Table } from '../parts.tsx'
import { useLoad } from '../use-load.tsx'

export function SubscriptionsButton({ onChange }: { onChange(): void }): VNode {
  const [isOpen, setOpen] = useState(false)
  return (
    <>
      <button type="button" class="quiet" onClick={() => setOpen(true)}>
        Subscriptions…
      </button>
      {isOpen && (
        <Dialog title="Subscriptions" onClose={() => setOpen(false)}>
          <Subscriptions onChange={onChange} />
        </Dialog>
      )}
    </>
  )
}

function Subscriptions({ onChange }: { onChange(): void }): VNode {
  const { value, notice, reload } = useLoad(() => Promise.all([call('GET /subscriptions'), call('GET /people')]))
  const removal = useAction()
  if (!value) return <>{notice}</>
  const [{ subscriptions }, { people }] = value
  const mark = async (subscription: Subscription, isOn: boolean): Promise<void> => {
    await call('POST /subscriptions', { body: { ...subscription, isOn } })
    reload()
    onChange()
  }
  const labelOf = ({ source, personId }: Subscription): string =>
    `${sourceLabel(source)} for ${personId ? (people.find(({ id }) => id === personId)?.name ?? 'a removed person') : 'the team'}`
  const actions = (it: Subscription): VNode => (
    <RowButton verb="Remove" object={labelOf(it)} onClick={() => removal.run(() => mark(it, false))} />
  )
  return (
    <>
      <p>
        What a flat fee pays for is valued at list price beside Spend, and counts in no budget. That holds for past days
        too.
      </p>
      <Table
        label="Subscriptions"
        columns={[{ title: 'Paid by subscription', cell: labelOf }]}
        actions={actions}
        rows={subscriptions}
        keyOf={(it) => `${it.source} ${it.personId}`}
        empty="None yet."
      />
      {removal.failure}
      <Form action="Add" onSubmit={({ source = '', personId }) => mark({ source, personId: personId || null }, true)}>
        <div class="row">
          <label class="field grow">
            Source
            <select name="source">
              {sourceNames.map((source) => (
                <option key={source} value={source}>
                  {sourceLabel(source)}
                </option>
              ))}
            </select>
          </label>
          <label class="field grow">
            For
            <select name="personId">
              <option value="">The team</option>
              {people.map(({ id, name }) => (
                <option key={id} value={id}>
                  {name}
                </option>
              ))}
            </select>
          </label>
        </div>
      </Form>
    </>
  )
}
