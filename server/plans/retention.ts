import { applyRetention, deleteExpiredSpaces } from '../../db/plans/retention.ts'
import type { Context } from '../context.ts'
import { retentionTerm } from './space-rules.ts'

/** Makes the stored terms agree with the retention setting. It runs at start-up and when the setting changes. */
export function adoptRetention({ sql, now, policy }: Context): Promise<void> {
  return applyRetention(sql, now(), retentionTerm(policy(), now()))
}

/** Deletes expired spaces, which requests already treat as gone. */
export async function sweepSpaces(context: Context, stopping: AbortSignal): Promise<void> {
  const spaces = await deleteExpiredSpaces(context.sql, context.now(), stopping)
  if (spaces > 0) context.log.info({ spaces }, 'Deleted expired spaces')
  // Unfrozen and imported spaces get their term here, because a command may not have the server's settings.
  await adoptRetention(context)
}
