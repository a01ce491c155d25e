import { onPlanhouse, openToMaintain } from '../../client/target.ts'
import { Failure } from '../../protocol/errors.ts'
import { type Announcement, type ChannelChoice, callAnnouncement } from '../../protocol/plans/announcement.ts'
import { isCalled } from '../../server/team/names.ts'
import { clientContext } from '../client-context.ts'
import type { Output } from '../terminal.ts'

export async function announce(fileOrLink: string, flags: { channel?: string; off?: boolean }): Promise<Output> {
  const context = clientContext()
  const target = await openToMaintain(context, fileOrLink)
  if (target.link.isSession) throw new Failure('bad_option', 'Only a Plan can be announced, and this is a Session.')
  const call = (choice?: ChannelChoice): Promise<Announcement> =>
    onPlanhouse(target, callAnnouncement(context.send, target.link, choice))

  let announcement = await call(flags.off ? { channelId: null } : undefined)
  const { channels } = announcement
  const choices =
    channels.length > 0
      ? `--channel takes one of: ${channels.map(({ name }) => name).join(', ')}.`
      : 'The team has no channels. An owner adds them.'
  const wanted = flags.channel
  if (wanted !== undefined) {
    const channel = channels.find((it) => isCalled(it, wanted))
    if (!channel) throw new Failure('not_found', `There is no channel "${wanted}". ${choices}`)
    announcement = await call({ channelId: channel.id })
  }
  const channel = channels.find(({ id }) => id === announcement.channelId) ?? null
  const text = channel
    ? `New revisions and comments are announced on ${channel.name}, without title, text or key.`
    : `This Plan is not announced. ${choices}`
  return { json: { channel, channels }, text }
}
