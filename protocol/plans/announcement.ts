// Which of the team's channels is told of a Plan's new revisions and comments.
import * as v from 'valibot'
import { readReply, requestInit, type Transport } from './client.ts'
import type { PlanLink } from './link.ts'

export const ChannelChoice = v.object({
  channelId: v.nullable(v.pipe(v.string('must be a string'), v.uuid('must be a UUID'))),
})
export type ChannelChoice = v.InferOutput<typeof ChannelChoice>

/** `channelId` is null if the Plan is not announced. `channels` are those to choose from. */
export const Announcement = v.object({
  channelId: v.nullable(v.string()),
  channels: v.array(v.object({ id: v.string(), name: v.string() })),
})
export type Announcement = v.InferOutput<typeof Announcement>

/** Gets a Plan's announcement, after changing it if there is a `choice`. */
export async function callAnnouncement(send: Transport, link: PlanLink, choice?: ChannelChoice): Promise<Announcement> {
  const { server, spaceId, capability } = link
  const init = requestInit({ authorization: `Bearer ${capability}` }, choice)
  return readReply(server, await send(`${server}/api/spaces/${spaceId}/announcement`, init), Announcement)
}
