import type { Agent } from '../agent.ts'
import { claudeSessions } from './session.ts'
import { claudeSetup } from './setup.ts'
import { claudeUsage } from './usage.ts'

export const claude: Agent = {
  name: 'claude',
  title: 'Claude Code',
  usage: claudeUsage,
  setup: claudeSetup,
  sessions: claudeSessions,
}
