import { purgeDiscarded } from '../../db/usage/clear.ts'
import { messageOf } from '../../protocol/errors.ts'
import type { Context } from '../context.ts'

const hour = 3_600_000

/** Finishes the clears that a crash or an outage broke off, now and hourly. Returns how to stop. */
export function purgeHourly({ sql, log }: Context): () => Promise<void> {
  const stopping = new AbortController()
  const purge = (): Promise<void> =>
    purgeDiscarded(sql, stopping.signal).catch((error) =>
      log.warn({ cause: messageOf(error) }, 'Could not remove cleared rows; trying again in an hour'),
    )
  let purging = purge()
  const timer = setInterval(() => {
    purging = purging.then(purge)
  }, hour)
  return () => {
    clearInterval(timer)
    stopping.abort()
    return purging
  }
}
