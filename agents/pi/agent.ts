import type { Agent } from '../agent.ts'
import { piSessions } from './session.ts'
import { piSetup } from './setup.ts'
import { piUsage } from './usage.ts'

export const pi: Agent = {
  name: 'pi',
  title: 'Pi',
  usage: piUsage,
  setup: piSetup,
  sessions: piSessions,
}
