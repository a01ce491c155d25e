import { join } from 'node:path'
import type { AgentSetup } from '../setup/edit.ts'
import { mcpServerInJson } from '../setup/json.ts'
import { skillIn } from '../setup/skill.ts'
import { piHome } from './home.ts'

export const piSetup: AgentSetup = (installation, env) => [
  // Without `exposure`, Pi offers a server's tools only to scripts.
  mcpServerInJson(join(piHome(env), 'mcp.json'), installation, { exposure: 'direct' }),
  skillIn(piHome(env)),
]
