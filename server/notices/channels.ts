import { randomBytes } from 'node:crypto'
import { recordDecision } from '../../db/decisions.ts'
import { deleteChannel, insertChannel, listChannels } from '../../db/notices/channels.ts'
import { countNotices, wakeNotices } from '../../db/notices/notices.ts'
import { Refusal } from '../../protocol/errors.ts'
import { checkedEndpoint } from '../../protocol/exporters/endpoint.ts'
import type { AddedChannel, Channel, NewChannel } from '../../protocol/notices/console.ts'
import { audit } from '../audit/record.ts'
import type { Store } from '../context.ts'
import type { NoticeStore } from './calendar.ts'

export async function describeChannels({ sql }: Store): Promise<Channel[]> {
  return Promise.all(
    (await listChannels(sql)).map(async ({ id, name, url, signingSecret, sendsNames }) => {
      const format = signingSecret ? 'json' : 'slack'
      return { id, name, host: new URL(url).host, format, sendsNames, ...(await countNotices(sql, id)) } as const
    }),
  )
}

export function addChannel(store: NoticeStore, { format, ...channel }: NewChannel): Promise<AddedChannel> {
  const url = checkedEndpoint(channel.url, channel.isLocalEndpoint, store.policy().exportHttpHosts)
  const signingSecret = format === 'json' ? `whsec_${randomBytes(32).toString('base64')}` : null
  return store.sql.begin(async (tx) => {
    const added = await insertChannel(tx, { ...channel, url, signingSecret })
    if (!added) throw new Refusal('conflict', 'A channel has that name already. Remove it first, or choose another.')
    const names = channel.sendsNames ? "with people's names" : "without people's names"
    await audit(tx, store, 'channel_added', `${added.name} at ${new URL(url).host}, ${names}`)
    await wakeNotices(tx)
    return { id: added.id, name: added.name, signingSecret }
  })
}

/** Returns false if there is no such channel. */
export function removeChannel(store: Store, id: string): Promise<boolean> {
  return store.sql.begin(async (tx) => {
    const removed = await deleteChannel(tx, id)
    if (!removed) return false
    await recordDecision(tx, store.now(), { kind: 'channel_removed', subject: id })
    await audit(tx, store, 'channel_removed', removed.name)
    return true
  })
}
