import type { VNode } from 'preact'
import { isExposed } from '../../protocol/team/exposure.ts'
import { installLine, plainHttpRisk } from '../../protocol/team/install.ts'
import { CopyField } from '../ui/copy-field.tsx'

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
