import type { VNode } from 'preact'
import { isExposed } from '../../protocol/team/exposure.ts'
import { shellWord } from '../../protocol/team/shell-word.ts'
import { CopyField } from '../ui/copy-field.tsx'
import { InstallCommand } from './install-command.tsx'

/** The steps by which a signed-in person connects their laptop, with no invite. */
export function ConnectOwnLaptop({ server }: { server: string }): VNode {
  const connect = `planhouse connect ${shellWord(server)}${isExposed(server) ? ' --allow-http' : ''}`
  return (
    <>
      <InstallCommand server={server} label="1. Install Planhouse, in a terminal" />
      <CopyField label="2. Connect this laptop" value={connect} />
      <CopyField label="3. Choose your projects, and keep sending their usage" value="planhouse collect service" />
    </>
  )
}
