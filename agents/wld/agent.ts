import type { Agent } from '../agent.ts'
import { wldSessions } from './session.ts'
import { wldUsage } from './usage.ts'

export const wld: Agent = {
  name: 'wld',
  title: 'wld',
  usage: wldUsage,
  sessions: wldSessions,
  howToSharePlans: (server) =>
    `For wld to share Plans there, add to ~/.wld/settings.json:\n  "planServerUrl": ${JSON.stringify(server)}`,
}
