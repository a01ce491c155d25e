import type { VNode } from 'preact'
import { messageOf } from '../../protocol/errors.ts'
import type { Decision } from '../../protocol/review/comment.ts'
import { Icon } from '../ui/icon.tsx'
import { toast } from '../ui/toast.ts'
import type { OpenSpace } from './space/open-space.ts'
import type { View } from './use-view.ts'

interface TopBarProps {
  space: OpenSpace
  view: View
  openCount: number
  isSheetOpen: boolean
  onToggleSheet(): void
  onVerdict(decision: Decision): void
}

export function TopBar({ space, view, openCount, isSheetOpen, onToggleSheet, onVerdict }: TopBarProps): VNode {
  const { revision, comparison } = view
  const latest = space.summary.latestRevision
  const share = (): Promise<void> =>
    import('./share-dialog.tsx').then(
      ({ openShareDialog }) => openShareDialog(space),
      (error) => toast(messageOf(error)),
    )
  return (
    <header class="top-bar">
      <a class="brand" href=".." target="_blank" rel="noopener" aria-label="About this server">
        <Icon name="house" />
      </a>
      <h1 class="grow">
        <bdi>{revision.payload.title}</bdi>
      </h1>
      <span role="status">{space.isOffline && <span class="badge warn">Offline</span>}</span>
      <button type="button" onClick={share}>
        <Icon name="share" />
        Share
      </button>
      {/* On a narrow screen these sit at the bottom, under the thumb. */}
      <div class="verdict-bar">
        <button type="button" class="narrow-only" aria-expanded={isSheetOpen} onClick={onToggleSheet}>
          <Icon name="comment" />
          <span class="unseen">Comments:</span>
          {openCount}
        </button>
        {revision.number < latest ? (
          <>
            <button type="button" onClick={() => view.show(latest, comparison?.base ?? revision.number)}>
              See what changed
            </button>
            <button type="button" class="primary" onClick={() => view.show(latest)}>
              Read revision {latest}
            </button>
          </>
        ) : space.isOpen ? (
          <>
            <button type="button" onClick={() => onVerdict('request_changes')}>
              Request changes
            </button>
            <button type="button" class="primary" onClick={() => onVerdict('approve')}>
              <Icon name="check" />
              Approve
            </button>
          </>
        ) : (
          <span class="badge">
            <Icon name="lock" />
            This review is closed
          </span>
        )}
      </div>
    </header>
  )
}
