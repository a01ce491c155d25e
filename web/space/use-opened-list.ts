import { useEffect, useRef } from 'preact/hooks'
import { newestTime } from '../../protocol/review/unread.ts'
import { findOpened, pageOf, setOpened } from '../ui/opened-list.ts'
import { useDocumentEvent } from '../ui/use-document-event.ts'
import type { OpenSpace } from './open-space.ts'

/** Keeps a space on this browser's list, with how far it has been read. `revision` is the one on screen. */
export function useOpenedList(space: OpenSpace, title: string, revision: number): void {
  const wasListed = useRef(false)
  const update = (): void => {
    const { link, version, summary, comments } = space
    const old = findOpened(pageOf(link))
    // A tab that stays open must not undo the clearing of the list, and a hidden one shows nothing to anyone.
    const isLeftAlone = old ? document.hidden : wasListed.current
    wasListed.current = true
    if (isLeftAlone) return
    setOpened(link, {
      link,
      title: title.slice(0, 200),
      openedAt: new Date().toISOString(),
      known: { version, revision: summary.latestRevision },
      // A restore can take revisions away.
      readRevision: Math.min(Math.max(revision, old?.readRevision ?? 0), summary.latestRevision),
      readUntil: newestTime(comments.values()),
    })
  }
  useEffect(update, [space.version, revision])
  useDocumentEvent('visibilitychange', update)
}
