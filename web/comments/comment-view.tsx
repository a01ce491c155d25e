import type { VNode } from 'preact'
import type { CommentPayload, DecryptedComment } from '../../protocol/review/comment.ts'
import { Markdown } from '../markdown/markdown.tsx'
import { Icon } from '../ui/icon.tsx'
import { Time } from '../ui/time.tsx'

interface CommentProps {
  comment: DecryptedComment
  /** The label of the link that it came through. */
  via: string | undefined
  /** Whether the words that it answers are gone from the thread, or have changed. */
  showsParent: boolean
}

export function CommentView({ comment, via, showsParent }: CommentProps): VNode {
  const { payload } = comment
  return (
    <>
      <p class="byline">
        <strong>
          <bdi>{payload?.displayName ?? 'Unreadable comment'}</bdi>
        </strong>
        <span class="hint">
          <Time iso={comment.createdAt} />
          {comment.editedAt && ' · edited'}
          {via && [' · via ', <bdi key="via">{via}</bdi>]}
        </span>
      </p>
      {!payload && <p class="notice warn">{comment.reason}</p>}
      {showsParent && payload?.parent && (
        <p class="hint excerpt">
          In reply to <bdi>{payload.parent.displayName}</bdi>: “<bdi>{payload.parent.excerpt}</bdi>”
        </p>
      )}
      {payload?.verdict && <VerdictBadge verdict={payload.verdict} />}
      {payload?.stillOpen && <span class="badge warn">Still open in revision {comment.revision}</span>}
      {payload?.suggestion && (
        <p class="suggestion" dir="auto">
          <span class="hint">{payload.suggestion.replacement ? 'Suggests instead' : 'Suggests deleting this'}</span>
          {payload.suggestion.replacement && <ins>{payload.suggestion.replacement}</ins>}
        </p>
      )}
      {comment.payload && comment.text && <Markdown text={comment.text} />}
    </>
  )
}

export function VerdictBadge({ verdict }: { verdict: NonNullable<CommentPayload['verdict']> }): VNode {
  const isApproval = verdict.decision === 'approve'
  return (
    <span class={isApproval ? 'badge good' : 'badge bad'}>
      <Icon name={isApproval ? 'check' : 'changes'} />
      {isApproval ? 'Approves' : 'Requests changes to'} revision {verdict.revision}
    </span>
  )
}
