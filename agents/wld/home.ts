import { homedir } from 'node:os'
import { join } from 'node:path'

/** The folder in which wld keeps its settings, projects and journals, or a path inside it. */
export function wldHome(...parts: string[]): string {
  return join(homedir(), '.wld', ...parts)
}
