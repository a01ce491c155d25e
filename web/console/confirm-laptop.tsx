import type { VNode } from 'preact'
import { useState } from 'preact/hooks'
import type { Me, WaitingLaptop } from '../../protocol/team/console.ts'
import { CopyField } from '../ui/copy-field.tsx'
import { Sheet } from '../ui/sheet.tsx'
import { call } from './api.ts'
import { Form, type FormValues } from './form.tsx'

/** The page that `planhouse connect URL` points to. */
export function ConfirmLaptop({ me }: { me: Me }): VNode {
  const [laptop, setLaptop] = useState<WaitingLaptop & { code: string; isConfirmed?: boolean }>()
  const { person } = me.signIn
  if (!person) {
    return (
      <Sheet title="Sign in as yourself">
        <p>A laptop belongs to a person, and this sign-in has none. Sign out first, or make a link on the server:</p>
        <CopyField label="Command" value="planhouse login --person NAME" />
        <a href="console">Open the console</a>
      </Sheet>
    )
  }
  if (!laptop) {
    const find = async ({ code = '' }: FormValues): Promise<void> =>
      setLaptop({ code, ...(await call('POST /connect-requests/find', { body: { code } })) })
    return (
      <Sheet title="Connect your laptop">
        <Form action="Continue" onSubmit={find}>
          <label class="field">
            The code that “planhouse connect” shows
            <input name="code" required autocomplete="off" autocapitalize="characters" spellcheck={false} autofocus />
          </label>
          <p class="hint">Type only a code from your own terminal, never one that somebody sent you.</p>
        </Form>
      </Sheet>
    )
  }
  if (laptop.isConfirmed) {
    return (
      <Sheet title={`${laptop.deviceName} is confirmed`}>
        <p role="status">Go back to the terminal, which tells you the next step.</p>
        <a href="console">Open the console</a>
      </Sheet>
    )
  }
  const confirm = async (): Promise<void> => {
    await call('POST /connect-requests/confirm', { body: { code: laptop.code } })
    setLaptop({ ...laptop, isConfirmed: true })
  }
  return (
    <Sheet title={`Connect ${laptop.deviceName}?`}>
      <Form action="Connect" onSubmit={confirm} onCancel={() => setLaptop(undefined)}>
        <p>It will send usage and share Plans as {person.name}, and can read your own usage.</p>
        {!laptop.isSameAddress && (
          <p class="notice warn">
            It calls from {laptop.address}, and this browser from another address. Go on only if the laptop is yours.
          </p>
        )}
      </Form>
    </Sheet>
  )
}
