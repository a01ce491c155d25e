import type { Agent } from '../agent.ts'
import { codexSessions } from './session.ts'
import { codexSetup } from './setup.ts'
import { codexUsage } from './usage.ts'

export const codex: Agent = {
  name: 'codex',
  title: 'Codex',
  usage: codexUsage,
  setup: codexSetup,
  sessions: codexSessions,
}
