// Turns the flags that `destinations add` and `update` share into what the console would send.
import * as v from 'valibot'
import { findPublicKey } from '../../db/exporters/sidecar.ts'
import type { ProjectConsent } from '../../db/exporters/status.ts'
import { Failure } from '../../protocol/errors.ts'
import { type InstalledExporter, isSwitchOver, switchOverWarning } from '../../protocol/exporters/console.ts'
import type { CredentialField } from '../../protocol/exporters/contract.ts'
import { isCalled } from '../../server/team/names.ts'
import type { ServerStore } from '../team/store.ts'
import { canAsk, confirm, inert, printNote } from '../terminal.ts'
import { loadKey, newKeyPath } from './key-file.ts'

export interface Terms {
  project?: string[]
  person?: string[]
  allProjects?: boolean
  includeHistory?: boolean
  switchOver?: boolean
  localEndpoint?: boolean
  credential?: string[]
  withoutCredentials?: boolean
  sendNames?: boolean
}

export function checked<T>(schema: v.GenericSchema<unknown, T>, input: unknown): T {
  const result = v.safeParse(schema, input, { abortEarly: true })
  if (result.success) return result.output
  const [issue] = result.issues
  const field = v
    .getDotPath(issue)
    ?.replace('externalProject', '--external-project')
    .replace('credentials.', '--credential ')
  throw new Failure('bad_option', `${field} ${issue.message}.`)
}

/** A name stands for every Project of that name, because one repository is a Project on each laptop. */
export function matching(all: ProjectConsent[], texts: string[], by: 'project' | 'person'): ProjectConsent[] {
  return texts.flatMap((text) => {
    const found = all.filter((project) => isCalled(by === 'person' ? project.person : project, text))
    if (found.length > 0) return found
    const what = by === 'person' ? `project of "${text}"` : `project "${text}"`
    throw new Failure('not_found', `There is no ${what}. "planhouse projects list" shows them.`)
  })
}

/** Asks the owner about the Projects that wld exports already. */
export async function projectsToApprove(all: ProjectConsent[], terms: Terms): Promise<string[]> {
  const named = [...matching(all, terms.project ?? [], 'project'), ...matching(all, terms.person ?? [], 'person')]
  const chosen = terms.allProjects ? all : [...new Set(named)]
  const doubled = chosen.filter((project) => isSwitchOver(project, terms.includeHistory))
  if (doubled.length > 0 && !terms.switchOver) {
    const warning = `${doubled.map(({ name, person }) => `${name} (${person.name})`).join(', ')}: ${switchOverWarning}`
    if (!canAsk()) throw new Failure('needs_confirmation', `${warning}\nAdd --switch-over once that is done.`)
    await confirm(`${warning}\nApprove all the same?`)
  }
  return chosen.map(({ id }) => id)
}

/** Reads the credentials from the variables that `--credential` names, and asks for the rest. */
export async function readCredentials(
  store: ServerStore,
  exporter: Pick<InstalledExporter, 'credentials' | 'hints'> | null | undefined,
  { credential: pairs = [], withoutCredentials }: Terms,
): Promise<Record<string, string>> {
  const credentials = Object.fromEntries(pairs.map(fromVariable))
  const fields = exporter?.credentials ?? []
  const needsKey = fields.length > 0 && !(await findPublicKey(store.sql))
  const path = needsKey && (await newKeyPath(store.config, 'Start the sidecar first: it makes the key.'))
  for (const field of fields.filter(({ key }) => !withoutCredentials && !Object.hasOwn(credentials, key))) {
    if (canAsk()) credentials[field.key] = await ask(field)
    else if (!exporter?.hints.credentialsAreOptional)
      printNote(`No value for ${field.label}. Give it with --credential ${field.key}=ENV_VAR.`)
  }
  if (path) {
    await loadKey(store.sql, path)
    printNote(`No sidecar has run yet. Its key is now in ${path}.`)
  }
  return credentials
}

function fromVariable(pair: string): [string, string] {
  const [, key = '', variable = ''] = /^(\w+)=(.*)$/s.exec(pair) ?? []
  const value = Object.hasOwn(process.env, variable) && process.env[variable]
  if (value) return [key, value]
  // The variable's name is not quoted, because it may be the secret itself.
  throw new Failure(
    'bad_option',
    `--credential ${key || 'KEY'}= must be followed by the name of a variable that is set, never by the secret itself.`,
  )
}

async function ask({ label, secret }: CredentialField): Promise<string> {
  const { isCancel, password, text } = await import('@clack/prompts')
  const answer = await (secret ? password : text)({ message: inert(label), output: process.stderr })
  if (isCancel(answer)) throw new Failure('declined', 'Stopped. Nothing was changed.')
  return answer ?? ''
}
