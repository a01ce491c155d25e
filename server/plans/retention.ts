import { applyRetention, deleteExpiredSpaces } from '../../db/plans/retention.ts'
import type { Context } from '../context.ts'
import { hourly } from '../hourly.ts'
import { retentionTerm } from './space-rules.ts'

/** Makes stored expiries agree with the setting: at start-up, and when it changes. */
export function adoptRetention({ sql, now, policy }: Context): Promise<void> {
  return applyRetention(sql, now(), retentionTerm(policy(), now()))
}

/** Frees the room of expired spaces, now and hourly. Requests already treat them as gone. Returns how to stop. */
export function sweepHourly(context: Context): () => Promise<void> {
  const { sql, now, log } = context
  return hourly(log, 'delete expired spaces', async (stopping) => {
    const spaces = await deleteExpiredSpaces(sql, now(), stopping)
    if (spaces > 0) log.info({ spaces }, 'Deleted expired spaces')
    // For spaces that were unfrozen or imported. The command that did it may not have the server's settings.
    await adoptRetention(context)
  })
}
