import type { VNode } from 'preact'
import { isExposed } from '../../protocol/team/exposure.ts'
import { shellWord } from '../../protocol/team/shell-word.ts'
import { CopyField } from '../ui/copy-field.tsx'

export function ConnectCommand({ invite, label }: { invite: string; label: string }): VNode {
  return (
    <>
      <CopyField label={label} value={`planhouse connect ${shellWord(invite)}`} />
      {isExposed(invite) && (
        <p class="notice warn">
          This server has no HTTPS address. On a network that you trust, add <code>--allow-http</code>.
        </p>
      )}
    </>
  )
}
