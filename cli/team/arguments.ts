import * as v from 'valibot'
import { Failure } from '../../protocol/errors.ts'
import { Name } from '../../protocol/team/names.ts'
import type { Named } from '../../protocol/usage/report.ts'
import { isCalled } from '../../server/team/names.ts'
import { canAsk, confirm } from '../terminal.ts'

export function checked<T>(what: string, schema: v.GenericSchema<unknown, T>, given: unknown): T {
  const result = v.safeParse(schema, given)
  if (!result.success) throw new Failure('bad_option', `${what} ${result.issues[0].message}.`)
  return result.output
}

export function checkedName(text: string): string {
  return checked('A name', Name, text)
}

const lists = {
  person: 'people',
  device: 'devices',
  project: 'projects',
  destination: 'destinations',
  token: 'tokens',
  channel: 'channels',
}

/** Finds the single person, device or Project that has this id or name. */
export function pick<T extends Named & { person?: Named | null; source?: string }>(
  kind: keyof typeof lists,
  all: T[],
  text: string,
): T {
  const found = all.filter((item) => isCalled(item, text))
  if (!found[0]) {
    const command = `planhouse ${lists[kind]} ${kind === 'destination' ? 'status' : 'list'}`
    throw new Failure('not_found', `There is no ${kind} "${text}". "${command}" shows them.`)
  }
  if (found.length === 1) return found[0]
  const choices = found
    .map(({ id, person, source }) => `\n  ${[id, person?.name, source].filter(Boolean).join('  ')}`)
    .join('')
  throw new Failure(
    'ambiguous',
    `${found.length} ${lists[kind]} are called "${text}". Give one of these ids:${choices}`,
  )
}

export async function confirmUnlessYes(question: string, yes: boolean | undefined): Promise<void> {
  if (yes) return
  if (!canAsk())
    throw new Failure('needs_confirmation', `${question}\nThere is no terminal to ask at. Add --yes to go on.`)
  await confirm(question)
}
