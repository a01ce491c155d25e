/** What Planhouse knows of one coding agent. Each agent has a folder here, and a line in `list.ts`. */
export interface Agent {
  /** The name of its program, as users type it. */
  name: string
}
