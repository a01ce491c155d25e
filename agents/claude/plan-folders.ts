import { join, resolve } from 'node:path'
import { readJsonc } from '../jsonc.ts'
import { claudeHome } from './home.ts'

/** The folder in which Claude Code keeps plans unless a setting moves them. */
export function claudePlanFolder(env: NodeJS.ProcessEnv): string {
  return join(claudeHome(env), 'plans')
}

/** The folder that the setting `plansDirectory` names for a project. Claude Code takes only one inside the project. */
export function configuredPlanFolder(env: NodeJS.ProcessEnv, project: string): string | undefined {
  const files = [
    join(project, '.claude', 'settings.local.json'),
    join(project, '.claude', 'settings.json'),
    join(claudeHome(env), 'settings.json'),
  ]
  const setting = files.map(plansDirectoryIn).find((value) => typeof value === 'string')
  return setting && resolve(project, setting)
}

function plansDirectoryIn(file: string): unknown {
  try {
    return readJsonc(file)?.plansDirectory
  } catch {
    // Claude Code passes over a settings file that it cannot read.
    return undefined
  }
}
