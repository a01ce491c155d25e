import type { LocalPlan } from '../../client/plans/local-plan.ts'
import { likelySecrets } from '../../client/redaction/plan.ts'
import { counted } from '../../protocol/counted.ts'
import { canAsk, confirm, oneLine, printNote, table } from '../terminal.ts'

const maxListed = 20

/** Names the likely secrets in a Plan and, at a terminal, asks before they are uploaded. */
export async function warnOfSecrets({ texts, folder }: LocalPlan, yes: boolean | undefined): Promise<void> {
  const secrets = await likelySecrets(texts, folder, process.env)
  if (secrets.length === 0) return
  const rows = secrets.slice(0, maxListed).map(({ path, line, kind, masked }) => {
    return [`  ${path ? `${path}, ` : ''}line ${line}`, oneLine(kind), oneLine(masked)]
  })
  printNote(
    `This Plan has ${counted(secrets.length, 'likely secret')}, which anyone with its link can read:\n${table(rows)}`,
  )
  if (!yes && canAsk()) await confirm('Upload it anyway?')
}
