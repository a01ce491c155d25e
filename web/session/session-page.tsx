import type { VNode } from 'preact'
import { useMemo } from 'preact/hooks'
import type { Subject } from '../../protocol/review/compose.ts'
import { readingOrder } from '../../protocol/review/placement.ts'
import type { Thread } from '../../protocol/review/threads.ts'
import type { Item } from '../../protocol/session/model.ts'
import { Panel } from '../comments/panel.tsx'
import type { PlacedThread } from '../comments/placed-thread.ts'
import { useDiscussion } from '../comments/use-discussion.ts'
import { Colophon } from '../space/colophon.tsx'
import { Problem } from '../space/problem.tsx'
import { reviewerLink } from '../space/reviewer-link.ts'
import { useStore } from '../space/store.ts'
import { TopBar } from '../space/top-bar.tsx'
import type { Visit } from '../space/visit.tsx'
import { Time } from '../ui/time.tsx'
import { toastFailure } from '../ui/toast.ts'
import { UnprotectedNotice } from '../ui/unprotected.tsx'
import { excerptOf } from './item-text.ts'
import { showLink } from './link-dialog.tsx'
import type { Reader } from './reader.ts'
import { Search } from './search.tsx'
import { SessionText } from './session-text.tsx'
import type { ItemActions } from './transcript.tsx'

const itemIdOf = ({ first }: Thread): string => first.payload?.anchor?.blockId ?? ''

export function SessionPage({ visit, reader }: { visit: Visit; reader: Reader }): VNode {
  const { space } = visit
  const { latestRevision, expiresAt, frozenAt } = space.summary
  useStore(reader)
  const discussion = useDiscussion(visit, latestRevision)
  const { listed, choose, write } = discussion

  const threads = useMemo(() => {
    const placed = listed.map((thread): PlacedThread => {
      const start = reader.indexOf.get(itemIdOf(thread))
      if (start === undefined) return { thread, placement: { kind: 'general' } }
      const span = { start, end: start + 1 }
      return { thread, span, placement: { kind: 'placed', span, isReworded: false } }
    })
    const order = ({ placement = { kind: 'general' } }: PlacedThread): number => readingOrder(placement)
    return placed.sort((a, b) => order(a) - order(b))
  }, [listed, reader.isLoading])

  const closedReason =
    space.summary.status === 'open' ? undefined : frozenAt ? "Frozen by the server's owner" : 'Closed by a maintainer'
  const actions = useMemo((): ItemActions => {
    const threadCounts = new Map<string, number>()
    for (const id of listed.map(itemIdOf)) threadCounts.set(id, (threadCounts.get(id) ?? 0) + 1)
    return {
      threadCounts,
      closedReason,
      onComment: space.isOpen ? (item) => write(aboutItem(item, latestRevision)) : undefined,
      onShowThreads: ({ id }) => choose(listed.find((thread) => itemIdOf(thread) === id)?.id, true),
      onLink: ({ id }) =>
        reviewerLink(space).then(
          (url) => showLink(`${url}&item=${id}`, 'Anyone with it can read the whole Session and comment on it.'),
          toastFailure,
        ),
    }
  }, [listed, closedReason])

  const show = ({ thread }: PlacedThread): void => {
    choose(thread.id)
    reader.goTo({ id: itemIdOf(thread) })
  }
  if (space.ended) return <Problem error={space.ended} />
  return (
    <div class="space" data-sheet={discussion.isSheetOpen || undefined}>
      <TopBar title={reader.header.name || 'Session'} discussion={discussion}>
        <Search reader={reader} />
      </TopBar>
      <SessionText
        reader={reader}
        actions={actions}
        above={
          <>
            <UnprotectedNotice />
            {closedReason && <p class="notice">{closedReason}: this Session can be read, but takes no comments.</p>}
          </>
        }
        below={
          <Colophon>
            {expiresAt && (
              <span>
                Expires <Time iso={expiresAt} />
              </span>
            )}
          </Colophon>
        }
      />
      <Panel
        discussion={discussion}
        threads={threads}
        invitation="Point at a message, or tap it, to comment on it."
        onShow={show}
      />
    </div>
  )
}

function aboutItem(item: Item, revision: number): Subject {
  const originalText = excerptOf(item, 300)
  const anchor = { blockId: item.id, startOffset: 0, endOffset: originalText.length }
  return { type: 'comment', originalText, anchor, seenRevision: revision }
}
