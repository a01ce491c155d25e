import { Failure } from '../../protocol/errors.ts'
import { type Output, table } from '../terminal.ts'
import type { Sourced } from './home.ts'
import { type ConfigFlags, loadConfig, nearestKey } from './load.ts'
import { settingKeys, settings } from './settings.ts'

export function configGet(key: string | undefined, flags: ConfigFlags): Output {
  const { home, values, sources } = loadConfig(process.env, flags)
  const all = new Map<string, Sourced<unknown>>([['home', home]])
  for (const name of settingKeys) {
    const value = values[name] ?? null
    all.set(name, { value: settings[name].secret && value ? '********' : value, source: sources[name] })
  }
  const one = key === undefined ? undefined : all.get(key)
  if (key !== undefined && !one) {
    throw new Failure('bad_config', `There is no setting "${key}". Did you mean "${nearestKey(key, [...all.keys()])}"?`)
  }
  const rows = [...all].filter(([name]) => !one || name === key)
  return {
    json: one ?? Object.fromEntries(all),
    text: table(rows.map(([name, { value, source }]) => [name, String(value ?? '') || '(not set)', source])),
  }
}
