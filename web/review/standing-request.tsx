import type { VNode } from 'preact'
import type { Participant } from '../../protocol/plans/replies.ts'
import type { OpenSpace } from '../space/open-space.ts'
import { useStore } from '../space/store.ts'
import { visitor } from '../space/visitor.tsx'
import { Icon } from '../ui/icon.tsx'
import { toastFailure } from '../ui/toast.ts'
import { VerifiedName } from '../ui/verified-name.tsx'

interface RequestProps {
  space: OpenSpace
  person: Participant
  onShowNote(threadId: string): void
}

/** A person's verified request for changes, if one stands. */
export function StandingRequest({ space, person: { id, name, verdict }, onShowNote }: RequestProps): VNode | null {
  useStore(visitor)
  if (verdict?.decision !== 'request_changes') return null
  const comment = space.comments.get(verdict.commentId)
  const withdraw = (): Promise<void> => space.change((client) => client.withdrawVerdict()).catch(toastFailure)
  return (
    <li class="badge bad">
      <Icon name="changes" />
      <span>
        <VerifiedName name={name} /> requested changes to revision {verdict.revision}
        {verdict.revision < space.summary.latestRevision && ' (still stands)'}
      </span>
      {comment?.payload && comment.text && !comment.resolved && (
        <button type="button" class="quiet" onClick={() => onShowNote(comment.id)}>
          Note
        </button>
      )}
      {id === visitor.person?.id && (
        <button type="button" class="quiet" onClick={withdraw}>
          Withdraw
        </button>
      )}
    </li>
  )
}
