import { homedir } from 'node:os'
import { join, resolve } from 'node:path'

/** The folder in which Codex keeps its settings and transcripts. */
export function codexHome(env: NodeJS.ProcessEnv): string {
  return resolve(env.CODEX_HOME || join(homedir(), '.codex'))
}
