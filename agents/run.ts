/** One Session of a coding agent, by the id that its transcript's file name carries. */
export interface AgentRun {
  source: string
  sessionId: string
}

const sessionVariables = { claude: 'CLAUDE_CODE_SESSION_ID', codex: 'CODEX_THREAD_ID', pi: 'PI_SESSION_ID' }

/** The run that started this process, if a coding agent did. */
export function agentRun(env: NodeJS.ProcessEnv): AgentRun | undefined {
  return agentRuns(env)[0]
}

/** The runs that this process lies within. There are several if one agent started another. */
export function agentRuns(env: NodeJS.ProcessEnv): AgentRun[] {
  return Object.entries(sessionVariables).flatMap(([source, variable]) => {
    const sessionId = env[variable]
    return sessionId ? { source, sessionId } : []
  })
}
