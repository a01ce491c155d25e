import { agentRun } from '../../agents/run.ts'
import { type Author, defaultName } from '../../client/author.ts'

export interface AuthorFlags {
  name?: string
  agent?: boolean
}

export async function authorFrom({ name, agent }: AuthorFlags): Promise<Author> {
  return { name: name ?? (await defaultName(process.cwd())), isAgent: Boolean(agent || agentRun(process.env)) }
}
