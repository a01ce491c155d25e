// A maintainer on the team chooses the channel that is told of a Plan's changes. server/notices/ does the telling.
import { recordDecision } from '../../db/decisions.ts'
import { deleteAnnouncement, findAnnouncement, insertAnnouncement } from '../../db/notices/announcements.ts'
import { findChannel, listChannels } from '../../db/notices/channels.ts'
import { lockSpaces } from '../../db/plans/spaces.ts'
import { lockPerson } from '../../db/team/people.ts'
import { Refusal } from '../../protocol/errors.ts'
import type { Announcement, ChannelChoice } from '../../protocol/plans/announcement.ts'
import { audit } from '../audit/record.ts'
import type { Store } from '../context.ts'
import { type Access, spaceGone } from './access.ts'
import type { Member } from './visitors.ts'

export async function describeAnnouncement({ sql }: Store, { spaceId }: Access): Promise<Announcement> {
  const [announcement, channels] = await Promise.all([findAnnouncement(sql, spaceId), listChannels(sql)])
  return { channelId: announcement?.channelId ?? null, channels: channels.map(({ id, name }) => ({ id, name })) }
}

/** The choice ends when the member is removed or their link is revoked. Earlier changes are not announced. */
export async function chooseChannel(
  { sql, now }: Store,
  { spaceId, linkId }: Access,
  { personId, actor }: Member,
  { channelId }: ChannelChoice,
): Promise<void> {
  await sql.begin(async (tx) => {
    if (personId && (await lockPerson(tx, personId))?.removedAt) {
      throw new Refusal('sign_in_required', 'You have been removed from the team.')
    }
    const [space] = await lockSpaces(tx, [spaceId])
    if (!space) throw spaceGone()
    const channel = channelId === null ? null : await findChannel(tx, channelId)
    if (channel === undefined)
      throw new Refusal('bad_request', 'The team has no such channel. It may have been removed.')

    const earlier = await findAnnouncement(tx, spaceId)
    if (await deleteAnnouncement(tx, spaceId)) {
      await recordDecision(tx, now(), { kind: 'announcement_ended', subject: spaceId })
    }
    if (channel) {
      const toldThrough = earlier?.toldThrough ?? space.updatedAt
      await insertAnnouncement(tx, { spaceId, channelId: channel.id, linkId, personId, toldThrough })
      await audit(tx, { actor, now }, 'announcement_started', `${spaceId} on ${channel.name}`)
    } else if (earlier) await audit(tx, { actor, now }, 'announcement_ended', spaceId)
  })
}
