import { randomUUID } from 'node:crypto'
import { setTimeout as sleep } from 'node:timers/promises'
import { findChannel } from '../../db/notices/channels.ts'
import { findNotice, saveOutcome } from '../../db/notices/notices.ts'
import { Refusal } from '../../protocol/errors.ts'
import type { Context } from '../context.ts'
import type { NoticeStore } from './calendar.ts'
import { post } from './webhook.ts'

const longestWaitMs = 60_000

/** Tries once to send a pending notice. It throws if the job queue should try again. */
export async function sendNotice(
  { sql, log, policy }: Context,
  id: string,
  { isLastTry, signal }: { isLastTry: boolean; signal: AbortSignal },
): Promise<void> {
  const notice = await findNotice(sql, id)
  if (notice?.state !== 'pending') return
  const channel = await findChannel(sql, notice.channelId)
  if (!channel) return saveOutcome(sql, id, { state: 'skipped', problem: null })
  const posted = await post(channel, policy().exportHttpHosts, notice)
  if (posted.kind === 'taken') return saveOutcome(sql, id, { state: 'sent', problem: null })

  const { kind, problem, retryAfterMs = 0 } = posted
  const isGivenUp = kind === 'refused' || isLastTry
  log.warn({ channel: channel.name, cause: problem }, isGivenUp ? 'Gave up on a notice' : 'Could not send a notice yet')
  await saveOutcome(sql, id, { state: isGivenUp ? 'failed' : 'pending', problem })
  if (isGivenUp) return
  await sleep(Math.min(retryAfterMs, longestWaitMs), undefined, { signal })
  throw new Error(problem)
}

/** Sends a message at once. Returns why it did not arrive, or null if it did. */
export async function testChannel({ sql, now, policy }: NoticeStore, id: string): Promise<string | null> {
  const channel = await findChannel(sql, id)
  if (!channel) throw new Refusal('not_found', 'There is no such channel.')
  const message = {
    type: 'channel.test',
    text: 'This is a test from Planhouse. Its notices will arrive here.',
    data: {},
  }
  const posted = await post(channel, policy().exportHttpHosts, { id: randomUUID(), createdAt: now(), message })
  return posted.kind === 'taken' ? null : posted.problem
}
