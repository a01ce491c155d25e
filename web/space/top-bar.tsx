import type { ComponentChildren, VNode } from 'preact'
import { useEffect } from 'preact/hooks'
import type { Discussion } from '../comments/use-discussion.ts'
import { Icon } from '../ui/icon.tsx'
import { openShareDialog } from './share-dialog.tsx'
import { useOpenedList } from './use-opened-list.ts'
import { SignInButton } from './visitor.tsx'

interface TopBarProps {
  title: string
  discussion: Discussion
  /** The page's own controls. On a narrow screen they sit at the bottom, under the thumb. */
  children: ComponentChildren
}

export function TopBar({ title, discussion, children }: TopBarProps): VNode {
  const { visit, counts, isSheetOpen, setSheetOpen } = discussion
  useEffect(() => {
    document.title = `${title.slice(0, 200)} · Planhouse`
  }, [title])
  useOpenedList(visit.space, title, discussion.revision)
  return (
    <header class="top-bar">
      <a class="brand" href=".." target="_blank" rel="noopener" aria-label="About this server">
        <Icon name="house" />
      </a>
      <h1 class="grow">
        <bdi>{title}</bdi>
      </h1>
      <span role="status">{visit.space.isOffline && <span class="badge warn">Offline</span>}</span>
      <SignInButton />
      <button type="button" onClick={() => openShareDialog(visit.space)}>
        <Icon name="share" />
        Share
      </button>
      <div class="action-bar">
        <button
          type="button"
          class="narrow-only"
          aria-expanded={isSheetOpen}
          onClick={() => setSheetOpen(!isSheetOpen)}
        >
          <Icon name="comment" />
          <span class="unseen">Comments:</span>
          {counts.open}
        </button>
        {children}
      </div>
    </header>
  )
}
