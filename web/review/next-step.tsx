import type { VNode } from 'preact'
import type { VerdictDecision } from '../../protocol/review/comment.ts'
import { aboutVerdict } from '../../protocol/review/compose.ts'
import type { Discussion } from '../comments/use-discussion.ts'
import { Icon } from '../ui/icon.tsx'
import type { View } from './use-view.ts'

/** A verdict on the latest revision, or the way to that revision. */
export function NextStep({ discussion, view }: { discussion: Discussion; view: View }): VNode {
  const { space } = discussion.visit
  const { revision, comparison, show } = view
  const latest = space.summary.latestRevision
  if (revision.number < latest) {
    return (
      <>
        <button type="button" onClick={() => show(latest, comparison?.base ?? revision.number)}>
          See what changed
        </button>
        <button type="button" class="primary" onClick={() => show(latest)}>
          Read revision {latest}
        </button>
      </>
    )
  }
  if (!space.isOpen) {
    return (
      <span class="badge">
        <Icon name="lock" />
        {space.isReadOnly
          ? 'This link is read-only'
          : space.summary.frozenAt
            ? "Frozen by the server's owner"
            : 'This review is closed'}
      </span>
    )
  }
  const decide = (decision: VerdictDecision) => (): void =>
    discussion.write(aboutVerdict(decision, revision.number, revision.hash(), space.link.spaceId))
  return (
    <>
      <button type="button" onClick={decide('request_changes')}>
        Request changes
      </button>
      <button type="button" class="primary" onClick={decide('approve')}>
        <Icon name="check" />
        Approve
      </button>
    </>
  )
}
