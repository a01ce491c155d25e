import type { VNode } from 'preact'
import { useState } from 'preact/hooks'
import type { IssuedLink } from '../../protocol/team/console.ts'
import { parseOneTimeLink } from '../../protocol/team/links.ts'
import { CopyField } from '../ui/copy-field.tsx'
import { call } from './api.ts'
import { ConnectCommand, InstallCommand } from './connect-steps.tsx'
import { Form, type FormValues, NameField } from './form.tsx'
import { useLoad } from './use-load.tsx'

export const watchingMs = 2000

const inviteKey = 'planhouse:first-invite'

/** The server shows an invite only once, so this tab keeps it for as long as the server lists it as unused. */
function useInvite(): [IssuedLink | undefined, (invite: IssuedLink) => void] {
  const [made, setMade] = useState<IssuedLink>()
  const links = useLoad(() => call('GET /links')).value?.links
  const kept: IssuedLink | null = JSON.parse(sessionStorage.getItem(inviteKey) ?? 'null')
  const isUnused = links?.some(({ expiresAt }) => expiresAt === kept?.expiresAt)
  const keep = (invite: IssuedLink): void => {
    setMade(invite)
    sessionStorage.setItem(inviteKey, JSON.stringify(invite))
  }
  return [made ?? (kept && isUnused ? kept : undefined), keep]
}

/** What an owner sees until the first row arrives. It follows along as each step is done. */
export function FirstLaptop(): VNode {
  const [invite, setInvite] = useInvite()
  const people = useLoad(() => call('GET /people'), '', watchingMs)
  const device = people.value?.people.flatMap((it) => it.devices).find((it) => !it.revokedAt)
  const unreadable = device?.journals.flatMap((it) => (it.state === 'readable' ? [] : it.name)) ?? []
  const makeInvite = async ({ name }: FormValues): Promise<void> =>
    setInvite(await call('POST /links/invite', { body: { personName: name } }))
  return (
    <div class="stack welcome">
      <h1>Connect the first laptop</h1>
      <p class="faint">
        Each laptop sends the usage of Claude Code, Codex, Pi and wld, in the projects that its user chooses. Prompts,
        code and paths never leave it.
      </p>
      <ol class="steps">
        <li class={invite || device ? 'done' : undefined}>
          <h2>Make an invite</h2>
          {invite || device ? (
            <p class="faint">An invite connects one laptop, once. Settings makes more.</p>
          ) : (
            <Form action="Make an invite" onSubmit={makeInvite}>
              <NameField label="Whose laptop is it?" />
            </Form>
          )}
        </li>
        <li class={device ? 'done' : undefined}>
          <h2>Connect the laptop</h2>
          {invite && !device && (
            <>
              <InstallCommand server={parseOneTimeLink(invite.url).server} label="Install Planhouse there" />
              <ConnectCommand invite={invite.url} label="With Planhouse installed there, run" />
            </>
          )}
          <p class="faint" role="status">
            {device
              ? `${device.name} is connected, as ${device.person.name}.`
              : `${invite ? '' : 'The command appears here. '}The server's own machine needs no invite: there, go straight to step 3.`}
          </p>
        </li>
        <li>
          <h2>Choose its projects</h2>
          <CopyField label="On the laptop, run" value="planhouse collect" />
          {device?.unselectedProjects && device.journals.length === 0 ? (
            <p class="notice info">
              Its collector has run, with no project selected. Choose some with <code>planhouse collect select</code>.
            </p>
          ) : undefined}
          {unreadable.length > 0 && (
            <p class="notice warn">
              Its collector cannot read the usage of {unreadable.join(', ')}. <code>planhouse collect status</code> says
              why.
            </p>
          )}
          <p class="faint">
            It shows what it finds, and asks what to send. The report appears here with the first row.
          </p>
          <p class="hint">
            <code>planhouse collect service</code> keeps it sending in the background. wld records usage only with{' '}
            <code>"workflowMetrics": true</code> in <code>~/.wld/settings.json</code>.
          </p>
        </li>
      </ol>
    </div>
  )
}
