import { relative } from 'node:path'
import { applySuggestions } from '../../client/plans/apply.ts'
import { openPlan } from '../../client/plans/open.ts'
import { shellWord } from '../../protocol/team/shell-word.ts'
import { clientContext } from '../client-context.ts'
import { type Output, printNote } from '../terminal.ts'

export async function apply(path: string, ids: string[]): Promise<Output> {
  const context = clientContext()
  const target = await openPlan(context, path)
  const applied = await applySuggestions(target, ids)
  const push = `${target.wldFile ? 'wld plans push, then ' : ''}planhouse push ${shellWord(path)}`
  printNote(`To show this to reviewers and resolve its threads, run: ${push}`)
  const lines = applied.map(
    ({ id, path, line, changed }) =>
      `${changed ? 'Applied' : 'Already applied:'} ${id.slice(0, 8)} at ${relative(context.cwd, path)}, line ${line}.`,
  )
  return { json: { applied }, text: lines.join('\n') }
}
