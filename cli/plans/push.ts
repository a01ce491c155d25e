import { revisePlan } from '../../client/plans/revise.ts'
import { counted } from '../../protocol/counted.ts'
import { Failure, hasCode, messageOf } from '../../protocol/errors.ts'
import { shellWord } from '../../protocol/team/shell-word.ts'
import { clientContext } from '../client-context.ts'
import type { Output } from '../terminal.ts'
import { type AuthorFlags, authorFrom } from './author.ts'

interface PushFlags extends AuthorFlags {
  to?: string
  force?: boolean
  message?: string
}

export async function push(path: string, flags: PushFlags): Promise<Output> {
  const { to, force, message } = flags
  const note = message === undefined ? undefined : { author: await authorFrom(flags), text: message }
  const options = { to, force, note, beforeUpload: async () => {} }
  const { revision, changed, resolved } = await revisePlan(clientContext(), path, options).catch((error) => {
    throw withNewPlanAdvice(error, path)
  })
  const sentences = [
    changed ? `Pushed revision ${revision}.` : `Nothing to push: ${path} is unchanged since revision ${revision}.`,
    note && !changed && 'That revision has the note.',
    resolved.length > 0 && `Resolved ${counted(resolved.length, 'suggestion')} that it carries.`,
  ]
  const json = { revision, changed, resolved: resolved.length > 0 ? resolved : undefined }
  return { json, text: sentences.filter(Boolean).join(' ') }
}

function withNewPlanAdvice(error: unknown, path: string): unknown {
  if (!hasCode(error, 'quota_exceeded')) return error
  const advice = `To go on in a new Plan and keep this one, run: planhouse share ${shellWord(path)} --new`
  return new Failure('quota_exceeded', `${messageOf(error)}\n${advice}`)
}
