import type { Agent } from './agent.ts'
import { wld } from './wld/agent.ts'

export const agents: Agent[] = [wld]
