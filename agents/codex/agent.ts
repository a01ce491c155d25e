import type { Agent } from '../agent.ts'
import { codexUsage } from './usage.ts'

export const codex: Agent = {
  name: 'codex',
  title: 'Codex',
  usage: codexUsage,
}
