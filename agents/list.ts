import type { Agent } from './agent.ts'
import { claude } from './claude/agent.ts'
import { codex } from './codex/agent.ts'
import { pi } from './pi/agent.ts'
import { wld } from './wld/agent.ts'

export const agents: Agent[] = [wld, claude, codex, pi]
