import { applyRetention, deleteExpiredSpaces } from '../../db/plans/retention.ts'
import { messageOf } from '../../protocol/errors.ts'
import type { Context } from '../context.ts'
import { retentionTerm } from './space-rules.ts'

const hour = 3_600_000

/** Makes stored expiries agree with the setting: at start-up, and when it changes. */
export function adoptRetention({ sql, now, policy }: Context): Promise<void> {
  return applyRetention(sql, now(), retentionTerm(policy(), now()))
}

/** Frees the room of expired spaces, now and hourly. Requests already treat them as gone. Returns how to stop. */
export function sweepHourly({ sql, now, log }: Context): () => Promise<void> {
  const stopping = new AbortController()
  const sweep = async (): Promise<void> => {
    try {
      const spaces = await deleteExpiredSpaces(sql, now(), stopping.signal)
      if (spaces > 0) log.info({ spaces }, 'Deleted expired spaces')
    } catch (error) {
      log.warn({ cause: messageOf(error) }, 'Could not delete expired spaces; trying again in an hour')
    }
  }
  let sweeping = sweep()
  const timer = setInterval(() => {
    sweeping = sweeping.then(sweep)
  }, hour)
  return () => {
    clearInterval(timer)
    stopping.abort()
    return sweeping
  }
}
