import { readFileSync } from 'node:fs'
import { isIPv6 } from 'node:net'
import { join, resolve } from 'node:path'
import { closest, distance } from 'fastest-levenshtein'
import * as v from 'valibot'
import { readJsonc } from '../../agents/jsonc.ts'
import { Failure, messageOf } from '../../protocol/errors.ts'
import { isWildcard, normalizeServerUrl } from '../../protocol/plans/link.ts'
import { type Environment, findHome, firstSet, isInImage, type Sourced } from './home.ts'
import { type SettingKey, type Settings, settingKeys, settings, variableOf } from './settings.ts'

export interface ConfigFlags {
  config?: string
  host?: string
  port?: string
  publicUrl?: string
}

export interface Config {
  home: Sourced<string>
  values: Settings & { publicUrl: string }
  sources: Record<SettingKey, string>
}

/** Flags override the environment, which overrides the file. A bad value is an error even where it is overridden. */
export function loadConfig(env: Environment, flags: ConfigFlags = {}): Config {
  const home = findHome(env)
  const path = resolve(flags.config ?? join(home.value, 'config.jsonc'))
  const file = readJsonc(path)
  if (!file && flags.config) throw new Failure('bad_config', `There is no file ${path}. Check the path after --config.`)
  rejectUnknownKeys(Object.keys(file ?? {}), path)
  rejectMisspeltVariables(env)

  const values: Record<string, unknown> = {}
  const sources: Record<string, string> = {}
  for (const key of settingKeys) {
    const { fromText } = settings[key]
    values[key] = key === 'host' && isInImage(env) ? '0.0.0.0' : settings[key].default
    sources[key] = 'default'
    const take = (value: unknown, source: string, name = source): void => {
      values[key] = validate(key, value, name)
      sources[key] = source
    }
    const inFile = file?.[key]
    if (inFile !== undefined)
      take(typeof inFile === 'string' ? fromText(inFile.trim()) : inFile, path, `${path}: "${key}"`)
    const variable = fromEnvironment(key, env)
    if (variable) take(fromText(variable.value), variable.source)
    const flag = (flags as Environment)[key]
    if (flag !== undefined) take(fromText(flag), `--${key.replace(/[A-Z]/g, '-$&').toLowerCase()}`)
  }
  rejectPartialProvider(values as Settings)
  const { host, port, publicUrl } = values as Settings
  values.publicUrl = normalizeServerUrl(publicUrl ?? ownUrl(host, port))
  return { home, values, sources } as Config
}

/** Where this machine reaches a server that listens on that host and port. */
function ownUrl(host: string, port: number): string {
  return `http://${isWildcard(host) ? 'localhost' : isIPv6(host) ? `[${host}]` : host}:${port}`
}

export function nearestKey(name: string, keys: string[] = settingKeys): string {
  const plain = (key: string): string => key.toLowerCase().replace(/^planhouse_|[_-]/g, '')
  const plainKeys = keys.map(plain)
  return keys[plainKeys.indexOf(closest(plain(name), plainKeys))] ?? name
}

function rejectPartialProvider(values: Settings): void {
  const keys = ['oidcIssuer', 'oidcClientId', 'oidcClientSecret'] as const
  const missing = keys.filter((key) => values[key] === undefined).map(variableOf)
  if (missing.length === 0 || missing.length === keys.length) return
  throw new Failure('bad_config', `Signing in through an identity provider also needs ${missing.join(' and ')}.`)
}

function rejectUnknownKeys(keys: string[], path: string): void {
  const unknown = keys.find((key) => key !== '$schema' && !Object.hasOwn(settings, key))
  if (unknown === undefined) return
  throw new Failure('bad_config', `${path}: unknown key "${unknown}". Did you mean "${nearestKey(unknown)}"?`)
}

/**
 * Reports only names that look like a typo, because platforms such as Kubernetes add PLANHOUSE_ variables of their own.
 */
function rejectMisspeltVariables(env: Environment): void {
  const known = [...settingKeys.map(variableOf), 'PLANHOUSE_HOME']
  for (const name of Object.keys(env)) {
    if (!name.startsWith('PLANHOUSE_') || known.includes(name)) continue
    const nearest = known.find((variable) => name === `PLANHOUSE_${variable}`) ?? closest(name, known)
    if (name.endsWith(nearest) || distance(name, nearest) <= (name.length > 18 ? 2 : 1)) {
      throw new Failure('bad_config', `Unknown variable ${name}. Did you mean ${nearest}?`)
    }
  }
}

function fromEnvironment(key: SettingKey, env: Environment): Sourced<string> | undefined {
  const { aliases = [], secret } = settings[key]
  const direct = firstSet(env, [variableOf(key), ...aliases])
  const file = secret && firstSet(env, [`${variableOf(key)}_FILE`])
  if (!file) return direct
  if (direct) throw new Failure('bad_config', `Both ${direct.source} and ${file.source} are set. Keep one.`)
  try {
    return { value: readFileSync(file.value, 'utf8').trim(), source: file.source }
  } catch (error) {
    throw new Failure('bad_config', `Cannot read the file in ${file.source}: ${messageOf(error)}`)
  }
}

function validate(key: SettingKey, value: unknown, name: string): unknown {
  const result = v.safeParse(settings[key].schema, value)
  if (result.success) return result.output
  // A URL can hold a password.
  const shown = settings[key].secret || String(value).includes('@') ? '' : `, not ${JSON.stringify(value)}`
  throw new Failure('bad_config', `${name} ${result.issues[0].message}${shown}.`)
}
