// The pages that need no sign-in.

import type { VNode } from 'preact'
import { useEffect } from 'preact/hooks'
import { messageOf } from '../../protocol/errors.ts'
import { signInLabel } from '../../protocol/team/audit.ts'
import { formatOneTimeLink, lifetimesMs, type OneTimeLink, parseOneTimeLink } from '../../protocol/team/links.ts'
import { dayMs } from '../../protocol/usage/dates.ts'
import { CopyField } from '../ui/copy-field.tsx'
import { Sheet } from '../ui/sheet.tsx'
import { goSignIn } from '../ui/sign-in.ts'
import { recall, remember } from '../ui/storage.ts'
import { useAction } from '../ui/use-action.tsx'
import { go } from './address.tsx'
import { call } from './api.ts'
import { ConnectSteps } from './connect-steps.tsx'
import { useLoad } from './use-load.tsx'

/** A sign-in link opens in a tab of its own, so the view that was asked for before it waits in storage. */
const wantedViewKey = 'console-view'

export function SignedOut(): VNode {
  useEffect(() => void remember(wantedViewKey, location.search || undefined), [])
  const { value: provider, notice } = useLoad(() => call('GET /provider'))
  if (!provider) return <main class="sheet">{notice}</main>
  return (
    <Sheet title="You are not signed in">
      {provider.host && (
        <div class="row">
          <button type="button" class="primary" onClick={() => goSignIn('.')}>
            Sign in with {provider.host}
          </button>
        </div>
      )}
      <p>
        {provider.host ? 'Or ask' : 'The console has no passwords. Ask'} an owner for a sign-in link, or make one on the
        server:
      </p>
      <CopyField label="Command" value="planhouse login" />
    </Sheet>
  )
}

export function LinkPage(): VNode {
  try {
    const link = parseOneTimeLink(`${location.origin}${location.pathname}${location.hash}`)
    return link.purpose === 'login' ? <SignIn link={link} /> : <Invite link={link} />
  } catch (error) {
    return (
      <Sheet title="This link does not work">
        <p>{messageOf(error)}</p>
      </Sheet>
    )
  }
}

/** Waits for a click: some previews and mail scanners run a page's scripts, and would use the link up. */
function SignIn({ link }: { link: OneTimeLink }): VNode {
  const { run, isBusy, failure } = useAction()
  const present = useLoad(() => call('GET /me')).value?.signIn
  const signIn = async (): Promise<void> => {
    await call('POST /sign-in', { body: { token: link.token } })
    const wanted = new URLSearchParams(recall(wantedViewKey))
    remember(wantedViewKey)
    history.replaceState(null, '', location.search || `?${wanted}`)
    go({}, 'replaceState')
  }
  return (
    <Sheet title="Sign in to the console">
      <p>
        This link works once. This browser then stays signed in for {lifetimesMs.signIn / dayMs} days, or until you sign
        out.
      </p>
      {present && (
        <p class="notice warn">
          This browser is already signed in as {signInLabel(present)}, with the role {present.role}. Using the link ends
          that sign-in, and the link may give other rights. To keep both, open it in a private window.
        </p>
      )}
      {failure}
      <div class="row">
        <button type="button" class="primary" disabled={isBusy} onClick={() => run(signIn)}>
          Sign in
        </button>
        {(failure || present) && <a href={location.pathname}>Go on without this link</a>}
      </div>
    </Sheet>
  )
}

function Invite({ link }: { link: OneTimeLink }): VNode {
  return (
    <Sheet title="Connect your laptop">
      <p>
        You are invited to add your coding agents' usage to your team's report. Opening this page has not used the
        invite.
      </p>
      <ConnectSteps server={link.server} invite={formatOneTimeLink(link)} />
    </Sheet>
  )
}
