import type { Log } from '../db/connection.ts'
import { messageOf } from '../protocol/errors.ts'

const hour = 3_600_000

/**
 * Does a chore now and each hour, never twice at once. `what` completes "Could not…". Returns a function that stops it.
 */
export function hourly(log: Log, what: string, chore: (stopping: AbortSignal) => Promise<void>): () => Promise<void> {
  const stopping = new AbortController()
  const run = (): Promise<void> =>
    chore(stopping.signal).catch((error) =>
      log.warn({ cause: messageOf(error) }, `Could not ${what}; trying again in an hour`),
    )
  let running = run()
  const timer = setInterval(() => {
    running = running.then(run)
  }, hour)
  return () => {
    clearInterval(timer)
    stopping.abort()
    return running
  }
}
