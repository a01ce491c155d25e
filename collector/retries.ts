import { hasCode, Refusal } from '../protocol/errors.ts'

/** Whether trying again can help. A proxy or a hotel's network may answer anything while the server is away. */
export function isPassing(error: unknown): boolean {
  return hasCode(
    error,
    'unreachable',
    'unavailable',
    'rate_limited',
    'request_timeout',
    'storage_full',
    'not_a_plan_server',
  )
}

const longestWaitMs = 30_000
const longestAskedWaitMs = 300_000

/** `chance`, from 0 to 1, keeps a team's laptops from returning to a restarted server in the same instant. */
export function waitMsAfter(error: unknown, failuresInARow: number, chance: number): number {
  const asked = error instanceof Refusal ? (error.retryAfterSeconds ?? 0) * 1000 : 0
  const backoff = Math.min(longestWaitMs, 250 * 2 ** failuresInARow) * (1 - chance / 2)
  return Math.max(Math.min(asked, longestAskedWaitMs), backoff)
}
