import type { VNode } from 'preact'
import { useEffect } from 'preact/hooks'
import { Sheet } from '../ui/sheet.tsx'
import { returnFromSignIn } from '../ui/sign-in.ts'
import { useAction } from '../ui/use-action.tsx'
import { call } from './api.ts'

const verifierKey = 'planhouse:sign-in-verifier'

async function start(isRetry = false): Promise<void> {
  const { url, verifier } = await call('POST /provider/start', { body: { isRetry } })
  sessionStorage.setItem(verifierKey, verifier)
  location.replace(url)
}

async function finish(): Promise<void> {
  const [query, verifier] = [location.search, sessionStorage.getItem(verifierKey)]
  // The code works once, so it must not stay in the history.
  history.replaceState(null, '', location.pathname)
  sessionStorage.removeItem(verifierKey)
  if (!verifier) throw new Error('This sign-in was not started in this tab, or is over already.')
  await call('POST /provider/finish', { body: { verifier, query } })
  returnFromSignIn()
}

/** The page at `/sign-in` sends the browser to the identity provider, and takes it back. */
export function ProviderSignIn(): VNode {
  const { run, failure } = useAction()
  useEffect(() => void run(new URLSearchParams(location.search).has('state') ? finish : start), [])
  if (!failure) {
    return (
      <Sheet title="Signing in">
        <p role="status">One moment…</p>
      </Sheet>
    )
  }
  return (
    <Sheet title="You are not signed in">
      {failure}
      <div class="row">
        <button type="button" class="primary" onClick={() => run(() => start(true))}>
          Try again
        </button>
        <button type="button" onClick={returnFromSignIn}>
          Go back
        </button>
      </div>
    </Sheet>
  )
}
