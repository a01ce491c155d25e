import { findUntoldChanges, markTold, type UntoldChanges } from '../../db/notices/announcements.ts'
import type { ChannelRow } from '../../db/notices/channels.ts'
import { insertNotice } from '../../db/notices/notices.ts'
import type { NoticeMessage } from '../../db/schema/notices.ts'
import { counted } from '../../protocol/counted.ts'
import type { Store } from '../context.ts'

const gatherMs = 3 * 60_000
const namesListed = 10

/** Stores one notice for each announced Plan whose first untold revision or comment is some minutes old. */
export async function addPlanNotices({ sql, now }: Store, channels: ChannelRow[], publicUrl: string): Promise<void> {
  for (const changes of await findUntoldChanges(sql)) {
    const { spaceId, channelId, firstAt, through } = changes
    const channel = channels.find(({ id }) => id === channelId)
    if (!channel || (firstAt && +now() - +firstAt < gatherMs)) continue
    await sql.begin(async (tx) => {
      if (!(await markTold(tx, changes)) || !firstAt) return
      await insertNotice(tx, {
        id: `${channelId} plan ${spaceId} ${through.toISOString()}`,
        channelId,
        message: wordChanges(changes, channel.sendsNames, publicUrl),
        createdAt: now(),
        state: 'pending',
      })
    })
  }
}

function wordChanges(changes: UntoldChanges, withNames: boolean, publicUrl: string): NoticeMessage {
  const { spaceId, latestRevision, revisions, comments } = changes
  const people = withNames ? changes.people.slice(0, namesListed) : []
  const added = [revisions && counted(revisions, 'new revision'), comments && counted(comments, 'new comment')]
  // Others may have written too, under a name that they typed, which is encrypted.
  const who = people.length > 0 ? ` Among the writers: ${people.join(', ')}.` : ''
  const url = `${publicUrl}/p/${spaceId}`
  return {
    type: 'plan.changed',
    text: `Plan ${spaceId.slice(0, 8)} has ${added.filter(Boolean).join(' and ')}.${who}\n${url}`,
    data: { spaceId, url, latestRevision, revisions, comments, people },
  }
}
