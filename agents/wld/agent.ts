import type { Agent } from '../agent.ts'

export const wld: Agent = {
  name: 'wld',
}
