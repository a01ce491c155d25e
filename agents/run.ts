/** One Session of a coding agent, by the id that its transcript's file name carries. */
export interface AgentRun {
  source: string
  sessionId: string
}

const sessionVariables = { claude: 'CLAUDE_CODE_SESSION_ID', codex: 'CODEX_THREAD_ID', pi: 'PI_SESSION_ID' }

/** The run that started this process, if a coding agent did. */
export function agentRun(env: NodeJS.ProcessEnv): AgentRun | undefined {
  for (const [source, variable] of Object.entries(sessionVariables)) {
    const sessionId = env[variable]
    if (sessionId) return { source, sessionId }
  }
  return undefined
}
