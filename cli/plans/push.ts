import type { LocalPlan } from '../../client/plans/local-plan.ts'
import { revisePlan } from '../../client/plans/revise.ts'
import { counted } from '../../protocol/counted.ts'
import { Failure, hasCode, messageOf } from '../../protocol/errors.ts'
import { shellWord } from '../../protocol/team/shell-word.ts'
import { clientContext } from '../client-context.ts'
import type { Output } from '../terminal.ts'
import { type AuthorFlags, authorFrom } from './author.ts'
import { printContents } from './contents.ts'
import { readInput } from './input.ts'
import { warnOfSecrets } from './secrets.ts'

interface PushFlags extends AuthorFlags {
  title?: string
  to?: string
  force?: boolean
  yes?: boolean
  message?: string
}

export async function push(paths: string[], flags: PushFlags): Promise<Output> {
  const path = paths.map(shellWord).join(' ')
  const { to, force, message } = flags
  const note = message === undefined ? undefined : { author: await authorFrom(flags), text: message }
  const beforeUpload = (plan: LocalPlan): Promise<void> => warnOfSecrets(plan, flags.yes)
  const options = { ...(await readInput(paths, flags)), to, force, note, beforeUpload }
  const { revision, changed, resolved, contents } = await revisePlan(clientContext(), paths, options).catch((error) => {
    throw withNewPlanAdvice(error, path)
  })
  const sentences = [
    changed ? `Pushed revision ${revision}.` : `Nothing to push: ${path} is unchanged since revision ${revision}.`,
    note && !changed && 'That revision has the note.',
    resolved.length > 0 && `Resolved ${counted(resolved.length, 'suggestion')} that it carries.`,
  ]
  const json = {
    revision,
    changed,
    resolved: resolved.length > 0 ? resolved : undefined,
    ...(contents && printContents(contents)),
  }
  return { json, text: sentences.filter(Boolean).join(' ') }
}

function withNewPlanAdvice(error: unknown, path: string): unknown {
  if (!hasCode(error, 'quota_exceeded')) return error
  const advice = `To go on in a new Plan and keep this one, run: planhouse share ${path} --new`
  return new Failure('quota_exceeded', `${messageOf(error)}\n${advice}`)
}
