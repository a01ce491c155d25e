import { homedir } from 'node:os'
import { join, resolve } from 'node:path'

/** The folder in which Claude Code keeps its settings and transcripts. */
export function claudeHome(env: NodeJS.ProcessEnv): string {
  return resolve(env.CLAUDE_CONFIG_DIR || join(homedir(), '.claude'))
}
