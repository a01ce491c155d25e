import type { VNode } from 'preact'
import { isExposed, isLoopback } from '../../protocol/team/exposure.ts'
import { shellWord } from '../../protocol/team/shell-word.ts'
import { CopyField } from '../ui/copy-field.tsx'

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
