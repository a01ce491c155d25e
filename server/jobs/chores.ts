import { trimEntries } from '../../db/audit/entries.ts'
import { deleteJobFailure, saveJobFailure } from '../../db/jobs/failures.ts'
import { deleteNoticesBefore } from '../../db/notices/notices.ts'
import type { Database } from '../../db/open.ts'
import { purgeDiscarded } from '../../db/usage/clear.ts'
import { messageOf } from '../../protocol/errors.ts'
import { dayMs } from '../../protocol/usage/dates.ts'
import type { Context } from '../context.ts'
import { sweepSpaces } from '../plans/retention.ts'
import { backUpDaily } from './daily-backup.ts'

type Chore = () => Promise<void>

// A notice's id names at most a month, so one that is this old cannot become due again.
const noticesKeptMs = 90 * dayMs

/** Lists what is done at start-up and each hour. Each name completes "Could not…". */
export function hourlyChores(context: Context, database: Database, signal: AbortSignal): [string, Chore][] {
  const { sql, now } = context
  return [
    ['delete expired spaces', () => sweepSpaces(context, signal)],
    // This finishes the clears that a crash or an outage broke off.
    ['remove cleared rows', () => purgeDiscarded(sql, signal)],
    ['trim the audit list', () => trimEntries(sql)],
    ['delete old notices', () => deleteNoticesBefore(sql, new Date(+now() - noticesKeptMs))],
    ['take the daily backup', () => backUpDaily(context, database, signal)],
  ]
}

/** A failure is logged, and kept for the console, `doctor` and the channels until a later run succeeds. */
export async function runChore(
  { sql, now, log }: Context,
  name: string,
  chore: Chore,
  signal: AbortSignal,
): Promise<void> {
  if (signal.aborted) return
  try {
    await chore()
    await deleteJobFailure(sql, name)
  } catch (error) {
    if (signal.aborted) return
    const cause = messageOf(error)
    log.warn({ cause }, `Could not ${name}; it will be tried again`)
    // If the database itself is the cause, the log is all that there is.
    await saveJobFailure(sql, { name, firstFailedAt: now(), cause }).catch(() => {})
  }
}
