import type { VNode } from 'preact'
import { useEffect, useState } from 'preact/hooks'
import { hasCode } from '../../protocol/errors.ts'
import { signInLabel } from '../../protocol/team/audit.ts'
import type { Me } from '../../protocol/team/console.ts'
import { Brand } from '../ui/icon.tsx'
import { clearOpened } from '../ui/opened-list.ts'
import { UnprotectedNotice } from '../ui/unprotected.tsx'
import { useAction } from '../ui/use-action.tsx'
import { chosen, Link, useAddress } from './address.tsx'
import { call, signedOutEvent } from './api.ts'
import { Audit } from './audit.tsx'
import { ConfirmLaptop } from './confirm-laptop.tsx'
import { Destinations } from './destinations/destinations.tsx'
import { toOverview } from './destinations/page-parts.tsx'
import { LinkPage, SignedOut } from './entrance.tsx'
import { ProviderSignIn } from './provider-sign-in.tsx'
import { Settings } from './settings/settings.tsx'
import { Spaces } from './spaces/spaces.tsx'
import { Usage } from './usage/usage.tsx'
import { useLoad } from './use-load.tsx'

const views = {
  usage: { title: 'Usage', View: Usage },
  destinations: { title: 'Destinations', View: Destinations },
  settings: { title: 'Settings', View: Settings },
  spaces: { title: 'Spaces', View: Spaces },
  audit: { title: 'Audit', View: Audit },
}

const toFirstPage = { page: undefined, before: undefined, space: undefined }

export function App(): VNode {
  useAddress()
  if (location.pathname.endsWith('/sign-in')) return <ProviderSignIn />
  return /^#(login|invite)=/.test(location.hash) ? <LinkPage key={location.hash} /> : <Gate />
}

function Gate(): VNode {
  const me = useLoad(() =>
    call('GET /me').catch((error) => (hasCode(error, 'unauthorized') ? null : Promise.reject(error))),
  )
  const [isSignedOut, setSignedOut] = useState(false)
  useEffect(() => {
    const signOut = (): void => {
      // The tab may be keeping an invite.
      sessionStorage.clear()
      setSignedOut(true)
    }
    addEventListener(signedOutEvent, signOut)
    return () => removeEventListener(signedOutEvent, signOut)
  }, [])
  if (isSignedOut || me.value === null) return <SignedOut />
  if (!me.value) return <main class="sheet">{me.notice}</main>
  return location.hash === '#connect' ? <ConfirmLaptop me={me.value} /> : <Console me={me.value} />
}

function Console({ me }: { me: Me }): VNode {
  const { role, person } = me.signIn
  const allowed: Partial<typeof views> = role === 'owner' ? views : { usage: views.usage }
  const current = chosen('view', allowed as typeof views)
  const { title, View } = views[current]
  useEffect(() => {
    document.title = `${title} · Planhouse`
  }, [title])
  const { run, failure } = useAction()
  const signOut = (): Promise<void> => {
    // The list holds keys, which the next person at this browser must not find.
    clearOpened()
    return run(() => call('POST /sign-out').then(() => dispatchEvent(new Event(signedOutEvent))))
  }
  return (
    <>
      <header class="top">
        <a href="." class="brand-link" title="Share a Plan, or find one that you opened">
          <Brand />
        </a>
        <nav aria-label="Console">
          {Object.entries(allowed).map(([view, { title }]) => (
            <Link
              key={view}
              to={{ ...toOverview, ...toFirstPage, view: view === 'usage' ? undefined : view }}
              isCurrent={view === current}
              toTop
            >
              {title}
            </Link>
          ))}
        </nav>
        <div class="row account">
          <span class="hint">{person ? `${person.name} · ${role}` : signInLabel(me.signIn)}</span>
          <button type="button" class="quiet" onClick={signOut}>
            Sign out
          </button>
        </div>
      </header>
      <main class="view">
        <UnprotectedNotice />
        {failure}
        <View me={me} />
      </main>
    </>
  )
}
