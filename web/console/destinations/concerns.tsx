// The items that have gone wrong, with their cause, and what the owner can do about them.

import type { VNode } from 'preact'
import { useState } from 'preact/hooks'
import { describeConcern, describeResend, resendWarning } from '../../../protocol/exporters/advice.ts'
import { toast } from '../../ui/toast.ts'
import { useAction } from '../../ui/use-action.tsx'
import { call } from '../api.ts'
import { FormDialog } from '../dialogs.tsx'
import { Tick } from '../form.tsx'
import { counted } from '../format.ts'
import type { TabProps } from './page-parts.tsx'

export function Concerns({ destination, reload }: TabProps): VNode | null {
  const { id, concerns } = destination
  const { run, isBusy, failure } = useAction()
  if (concerns.length === 0) return null
  const dismiss = (): Promise<void> => run(() => call('POST /destinations/:id/dismiss', { id }).then(reload))
  return (
    <>
      <section class="notice warn row with-button" aria-label="Needs attention">
        <div class="grow stack">
          {concerns.map((concern) => (
            <p key={concern.kind}>{describeConcern(concern, destination)}</p>
          ))}
        </div>
        <ResendButton destination={destination} reload={reload} />
        {concerns.some(({ kind }) => kind !== 'read_back_failing') && (
          <button type="button" disabled={isBusy} onClick={dismiss}>
            Dismiss
          </button>
        )}
      </section>
      {failure}
    </>
  )
}

export function ResendButton({ destination, reload }: TabProps): VNode | null {
  const { id, concerns, resendable, resending } = destination
  const [isAsking, setAsking] = useState(false)
  const [isTicked, setTicked] = useState(false)
  const isReadFailing = concerns.some(({ kind }) => kind === 'read_back_failing')
  if (resendable === 0 && !(isReadFailing && resending > 0)) return null

  const withoutReadBack = isReadFailing && (isTicked || resendable === 0)
  const items = resendable + (withoutReadBack ? resending : 0)
  const close = (): void => {
    setAsking(false)
    setTicked(false)
  }
  const resend = async (): Promise<void> => {
    const ordered = await call('POST /destinations/:id/resend', { id, body: { withoutReadBack, agreed: items } })
    toast(describeResend(ordered.resending, destination, withoutReadBack))
    close()
    reload()
  }
  return (
    <>
      <button type="button" onClick={() => setAsking(true)}>
        Resend
      </button>
      {isAsking && (
        <FormDialog
          title={`Resend ${counted(items, 'item')}?`}
          action="Resend"
          isDangerous
          onSubmit={resend}
          onClose={close}
        >
          <p>{resendWarning(destination, withoutReadBack)}</p>
          {isReadFailing && resendable > 0 && (
            <Tick title="Send without reading back" checked={isTicked} onChange={() => setTicked(!isTicked)}>
              Reading back fails now. Otherwise the resend waits until it works.
            </Tick>
          )}
        </FormDialog>
      )}
    </>
  )
}
