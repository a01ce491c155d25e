import type { VNode } from 'preact'
import { useLayoutEffect, useState } from 'preact/hooks'
import { type Announcement, callAnnouncement } from '../../protocol/plans/announcement.ts'
import { send } from '../ui/transport.ts'
import { useAction } from '../ui/use-action.tsx'
import type { OpenSpace } from './open-space.ts'

/** Lets a maintainer choose a channel. It shows nothing unless they are signed in and the team has one. */
export function Announce({ space }: { space: OpenSpace }): VNode | null {
  const [announcement, setAnnouncement] = useState<Announcement>()
  const { run, failure } = useAction()
  useLayoutEffect(() => void callAnnouncement(send, space.link).then(setAnnouncement, () => {}), [])
  if (!announcement?.channels.length) return null
  const choose = (channelId: string | null): Promise<void> =>
    run(async () => {
      setAnnouncement({ ...announcement, channelId })
      await callAnnouncement(send, space.link, { channelId }).catch((error) => {
        setAnnouncement(announcement)
        throw error
      })
    })
  return (
    <section class="stack divided">
      <h3>Tell the team</h3>
      <label class="field">
        Announce new revisions and comments on
        <select
          value={announcement.channelId ?? ''}
          onChange={({ currentTarget }) => choose(currentTarget.value || null)}
        >
          <option value="">No channel</option>
          {announcement.channels.map(({ id, name }) => (
            <option key={id} value={id}>
              {name}
            </option>
          ))}
        </select>
      </label>
      {failure}
      <p class="hint">A notice holds no title, text or key. Its link opens in a browser that has seen this Plan.</p>
    </section>
  )
}
