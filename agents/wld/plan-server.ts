// Where wld's settings name a Plan Server.
import { existsSync, realpathSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { readJsonc } from '../jsonc.ts'

/** `wldFolder` is wld's home, or the `.wld` folder of a project. */
export function settingsFileIn(wldFolder: string): string {
  return join(wldFolder, 'settings.json')
}

export function planServerIn(settingsFile: string): string | undefined {
  return String(readJsonc(settingsFile)?.planServerUrl || '') || undefined
}

/** Finds the nearest settings file above a folder. It stops at the top of a repository, and at the user's home. */
export function findProjectSettings(folder: string, wldHome: string): string | undefined {
  const userHome = dirname(wldHome)
  if (existsSync(userHome) && folder === realpathSync(userHome)) return undefined
  const settingsFile = settingsFileIn(join(folder, '.wld'))
  if (existsSync(settingsFile)) return settingsFile
  const isTop = existsSync(join(folder, '.git')) || dirname(folder) === folder
  return isTop ? undefined : findProjectSettings(dirname(folder), wldHome)
}
