import type { Agent } from '../agent.ts'
import { claudeUsage } from './usage.ts'

export const claude: Agent = {
  name: 'claude',
  title: 'Claude Code',
  usage: claudeUsage,
}
