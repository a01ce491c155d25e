import { homedir } from 'node:os'
import { dirname, join, resolve } from 'node:path'

export type Environment = Record<string, string | undefined>

export interface Sourced<T> {
  value: T
  /** A variable, flag or file, or "default". */
  source: string
}

/** The image says so instead of setting PLANHOUSE_HOME and PLANHOUSE_HOST, which would hide the RUNWIELD_ variables. */
export function isInImage(env: Environment): boolean {
  return env.PLANHOUSE_IN_IMAGE === '1'
}

/** The first of these variables that is not blank. */
export function firstSet(env: Environment, names: string[]): Sourced<string> | undefined {
  return names.map((source) => ({ value: env[source]?.trim() ?? '', source })).find(({ value }) => value)
}

export function configuredRunwieldDatabase(env: Environment): Sourced<string> | undefined {
  return firstSet(env, ['RUNWIELD_REMOTE_DB_PATH', 'RUNWIELD_WORKSPACE_REMOTE_DB_PATH'])
}

export function findHome(env: Environment): Sourced<string> {
  const chosen = firstSet(env, ['PLANHOUSE_HOME'])
  if (chosen) return { ...chosen, value: resolve(chosen.value) }
  // A Plan Server's deployment keeps that file on its volume, so our data is safe beside it.
  const runwield = configuredRunwieldDatabase(env)
  if (runwield) return { ...runwield, value: dirname(resolve(runwield.value)) }
  if (isInImage(env)) return { value: '/data', source: 'default' }
  // PostgreSQL will not run as root, and no other account can enter root's home.
  return { value: process.getuid?.() === 0 ? '/var/lib/planhouse' : join(homedir(), '.planhouse'), source: 'default' }
}
