// A reviewer's comment could steer an agent. So whatever the agent asks for, only these folders' Plans are within reach.
import { homedir } from 'node:os'
import { resolve } from 'node:path'
import { claudePlanFolder, configuredPlanFolder } from '../../agents/claude/plan-folders.ts'
import type { AgentRun } from '../../agents/run.ts'
import { Failure } from '../../protocol/errors.ts'
import { looksLikeLink } from '../../protocol/plans/link.ts'
import type { ClientContext } from '../context.ts'
import { liesIn, repositoryOf } from '../plans/repository.ts'
import { canonicalPath } from '../read-file.ts'

/** Where an agent works, and on whose behalf. */
export interface Workplace {
  context: ClientContext
  /** The agent's variables, which name its folders and hold secrets to look out for. */
  env: NodeJS.ProcessEnv
  /** The server for new Plans, if one was named. */
  server?: string
  run?: AgentRun
}

/** The top of the repository, or else the folder itself. The user's whole home is no project. */
export async function projectOf(cwd: string): Promise<string | undefined> {
  const [folder, home] = [await canonicalPath(cwd), await canonicalPath(homedir())]
  return [repositoryOf(folder), folder].find((candidate) => candidate && !liesIn(candidate, home))
}

/** The real paths of the project and of the agent's plan folders. */
export async function reachableFolders({ context, env }: Workplace): Promise<string[]> {
  const ownFolder = await canonicalPath(claudePlanFolder(env))
  const project = await projectOf(context.cwd)
  if (!project) return [ownFolder]
  const configured = await canonicalPath(configuredPlanFolder(env, project) ?? project)
  return [...new Set([ownFolder, liesIn(project, configured) ? configured : project, project])]
}

/** Whether a file lies in Claude Code's own plan folder, which is beside its transcripts and in no project. */
export async function isInOwnFolder({ env }: Workplace, path: string): Promise<boolean> {
  return liesIn(await canonicalPath(claudePlanFolder(env)), await canonicalPath(path))
}

/** Returns the real path. A link is refused, because it could name a space that a reviewer owns. */
export async function reachablePath(workplace: Workplace, path: string): Promise<string> {
  if (looksLikeLink(path)) throw new Failure('not_a_file', "Name the Plan's file or folder, not a link.")
  const real = await canonicalPath(resolve(workplace.context.cwd, path))
  const folders = await reachableFolders(workplace)
  if (folders.some((folder) => liesIn(folder, real))) return real
  throw new Failure(
    'not_shareable',
    `${path} is outside the project and the agent's plan folder: ${folders.join(', ')}.`,
  )
}
