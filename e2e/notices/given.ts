import { expect } from 'vitest'
import { wakeNotices } from '../../db/notices/notices.ts'
import { addDueNotices } from '../../server/notices/due.ts'
import { startReceiver } from './receiver.ts'

export async function givenChannel(team, options, ...statuses) {
  const receiver = await startReceiver(...statuses)
  const channel = { name: 'team', url: receiver.url, format: 'slack', sendsNames: false, isLocalEndpoint: true }
  return Object.assign(receiver, await team.owner.post('/channels', { ...channel, ...options }))
}

/** Looks for notices on every server at once, and resolves when none waits to be sent. */
export async function settle(...teams) {
  await Promise.all(teams.map(({ context, url }) => addDueNotices(context, url)))
  const waiting = () => wakeNotices(teams[0].sql).then(() => teams[0].sql`select from notices where state = 'pending'`)
  await expect.poll(waiting, { interval: 200, timeout: 30_000 }).toHaveLength(0)
}
