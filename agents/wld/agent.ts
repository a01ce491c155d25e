import type { Agent } from '../agent.ts'
import { wldUsage } from './usage.ts'

export const wld: Agent = {
  name: 'wld',
  title: 'wld',
  usage: wldUsage,
  howToSharePlans: (server) =>
    `For wld to share Plans there, add to ~/.wld/settings.json:\n  "planServerUrl": ${JSON.stringify(server)}`,
}
