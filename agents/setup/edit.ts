/** How an agent starts Planhouse on this laptop. */
export interface Installation {
  /** Node and the bin by their full paths, because an agent's PATH is often not the shell's. */
  command: [node: string, bin: string]
  /** What follows `mcp` or `hook`. */
  options: string[]
  env: Record<string, string>
}

/** Planhouse's part of one of an agent's files. Texts have LF line ends, and a missing file is an empty text. */
export interface SetupEdit {
  path: string
  /** Names the part, such as "the MCP server". */
  part: string
  /** What `add` writes. The rest of the file is never shown, because it may hold credentials. */
  shown: string
  add(text: string): string
  remove(text: string): string
}

/** Lists the edits that register Planhouse with one agent. */
export type AgentSetup = (installation: Installation, env: NodeJS.ProcessEnv) => SetupEdit[]
