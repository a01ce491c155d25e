import type { VNode } from 'preact'
import { useEffect } from 'preact/hooks'
import { Failure, messageOf } from '../../protocol/errors.ts'
import { Sheet } from '../ui/sheet.tsx'
import { LinkBox } from './link-box.tsx'
import { noun } from './noun.ts'
import { SignInButton, visitor } from './visitor.tsx'

type Screen = [title: string, explanation: string, remedy: 'paste' | 'retry' | 'none']

const cutShort: Screen = [
  'This link is cut short',
  'Part of it is missing, perhaps because it broke across lines. Copy the whole link and paste it here.',
  'paste',
]
const serverDown: Screen = [
  'The server is not answering',
  'It may be restarting, or you may be offline or off its network. Your link and any drafts are safe.',
  'retry',
]
const screens: Record<string, Screen> = {
  no_fragment: [
    'This link has lost its key',
    'The key is the part after “#”. Some apps and sign-in pages drop it. ' +
      'Open the original link again, or paste it here.',
    'paste',
  ],
  link_cut_short: cutShort,
  not_a_link: cutShort,
  wrong_key: [
    `This key does not open this ${noun}`,
    'The link was changed on its way, or the latest revision was encrypted with another key. Ask for the link again.',
    'paste',
  ],
  forbidden: [
    'This link no longer works',
    `A maintainer or the server's owner has revoked it, or it was changed on its way. Ask whoever shared the ${noun} for a new one.`,
    'paste',
  ],
  sign_in_required: [
    `Sign in to read this ${noun}`,
    'This server shows it only to people on the team. If you cannot sign in, ask an owner for a sign-in link.',
    'retry',
  ],
  not_found: [
    `This ${noun} is gone`,
    'It has expired or was deleted, with its comments. Ask its author to share it again.',
    'none',
  ],
  unreachable: serverDown,
  unavailable: serverDown,
  not_a_plan_server: serverDown,
}

/** Why a Plan cannot be shown, and what to do. */
export function Problem({ error }: { error: unknown }): VNode {
  const known = error instanceof Failure ? screens[error.code] : undefined
  const [title, explanation, remedy] = known ?? [`This ${noun} cannot be opened`, messageOf(error), 'retry']
  const needsSignIn = known === screens.sign_in_required
  useEffect(() => {
    if (needsSignIn) void visitor.refresh()
    document.title = `${title} · Planhouse`
  }, [title])
  return (
    <Sheet title={title}>
      <p role="alert">{explanation}</p>
      {remedy === 'paste' && <LinkBox />}
      {remedy === 'retry' && (
        <div class="row">
          {needsSignIn && <SignInButton class="primary" />}
          <button type="button" class={needsSignIn ? undefined : 'primary'} onClick={() => location.reload()}>
            Try again
          </button>
        </div>
      )}
    </Sheet>
  )
}
