// The commands by which a laptop joins the team.
import type { VNode } from 'preact'
import { isExposed, isLoopback } from '../../protocol/team/exposure.ts'
import { installLine, plainHttpRisk } from '../../protocol/team/install.ts'
import { shellWord } from '../../protocol/team/shell-word.ts'
import { CopyField } from '../ui/copy-field.tsx'

/** All the steps, for the laptop's user. Someone who is signed in needs no invite. */
export function ConnectSteps({ server, invite }: { server: string; invite?: string }): VNode {
  const label = '2. Connect this laptop'
  const signedIn = `planhouse connect ${shellWord(server)}${isExposed(server) ? ' --allow-http' : ''}`
  return (
    <>
      <InstallCommand server={server} label="1. Install Planhouse, in a terminal" />
      {invite ? <ConnectCommand invite={invite} label={label} /> : <CopyField label={label} value={signedIn} />}
      <CopyField label="3. Choose your projects, and keep sending their usage" value="planhouse collect service" />
      <p class="hint">
        Only the projects that you choose are sent: counts, costs, times, and the names of models and tools. Never
        prompts, code or paths. <code>planhouse collect --dry-run</code> shows exactly what would leave.
      </p>
    </>
  )
}

export function InstallCommand({ server, label }: { server: string; label: string }): VNode {
  return (
    <>
      <CopyField label={label} value={installLine(server)} />
      <p class="hint">
        It needs Node 20.19 or later. The code comes from {new URL(server).host} and can read your files, so install it
        only if you trust that server's owner.
      </p>
      {isExposed(server) && <p class="notice warn">{plainHttpRisk}</p>}
    </>
  )
}

export function ConnectCommand({ invite, label }: { invite: string; label: string }): VNode {
  return (
    <>
      <CopyField label={label} value={`planhouse connect ${shellWord(invite)}`} />
      {isLoopback(invite) && (
        <p class="notice warn">
          Only the server's own machine can reach this address. For another laptop, set{' '}
          <code>PLANHOUSE_PUBLIC_URL</code> and make a new invite.
        </p>
      )}
      {isExposed(invite) && (
        <p class="notice warn">
          This server has no HTTPS address. On a network that you trust, add <code>--allow-http</code>.
        </p>
      )}
    </>
  )
}
