import { listChannels } from '../../db/notices/channels.ts'
import { insertNotice, knownNoticeIds } from '../../db/notices/notices.ts'
import { hasCode } from '../../protocol/errors.ts'
import type { Context } from '../context.ts'
import { budgetAlerts } from './alerts.ts'
import { ownersAttention } from './attention.ts'
import { weeklyDigest } from './digest.ts'
import type { DueNotice } from './notice.ts'
import { addPlanNotices } from './plan-changes.ts'

/** Stores each notice that is due and that a channel has not had. Any number of servers may do this at once. */
export async function addDueNotices(context: Context, publicUrl: string): Promise<void> {
  const { sql, now } = context
  const channels = await listChannels(sql)
  if (channels.length === 0) return

  async function add(due: DueNotice[]): Promise<void> {
    for (const { id: channelId, sendsNames, quietThrough } of channels) {
      const idOf = ({ key }: DueNotice): string => `${channelId} ${key}`
      const known = await knownNoticeIds(sql, due.map(idOf))
      for (const notice of due.filter((it) => !known.has(idOf(it)))) {
        const isSkipped = notice.isOvertaken || (quietThrough && (await notice.wasDueAt?.(quietThrough)))
        const [state, message] = [isSkipped ? 'skipped' : 'pending', await notice.word(sendsNames)] as const
        await insertNotice(sql, { id: idOf(notice), channelId, message, createdAt: now(), state })
      }
    }
  }

  // These two come first, so that they are told even if Spend cannot be added up.
  const consoleUrl = `${publicUrl}/console`
  await addPlanNotices(context, channels, publicUrl)
  await add(await ownersAttention(context, consoleUrl))
  try {
    for (const find of [budgetAlerts, weeklyDigest]) await add(await find(context, consoleUrl))
  } catch (error) {
    // Usage is being added up again, which is no failure. A later look finds what is due.
    if (!hasCode(error, 'unavailable')) throw error
  }
}
