import type { SourceName } from '../protocol/usage/uploads.ts'
import type { SessionFormat } from './session-format.ts'
import type { AgentSetup } from './setup/edit.ts'
import type { UsageSource } from './usage-source.ts'

/** What Planhouse knows of one coding agent. Each agent has a folder here, and a line in `list.ts`. */
export interface Agent {
  /** The name of its program, as users type it. */
  name: SourceName
  /** What its makers call it. */
  title: string
  usage: UsageSource
  /** What `planhouse setup` writes into its settings, if it takes MCP servers. */
  setup?: AgentSetup
  /** Tells the user how to make the agent share its Plans on a server, if it shares Plans by itself. */
  howToSharePlans?(server: string): string
  sessions: SessionFormat
}
