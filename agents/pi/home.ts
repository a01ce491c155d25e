import { homedir } from 'node:os'
import { join, resolve } from 'node:path'

/** The folder in which Pi keeps its settings and transcripts. */
export function piHome(env: NodeJS.ProcessEnv): string {
  return resolve(env.PI_CODING_AGENT_DIR || join(homedir(), '.pi', 'agent'))
}
