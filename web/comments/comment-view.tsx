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

/** The most that the page writes. Others can post megabytes, which would stall the page for every reader. */
export const maxCommentLength = 20_000
export const maxNameLength = 80

export function clipped(text: string, length = maxCommentLength): string {
  return text.length > length ? `${text.slice(0, length)}…` : text
}

export function CommentView({ comment, via, showsParent }: CommentProps): VNode {
  const { payload } = comment
  return (
    <>
      <p class="byline">
        <strong>
          <bdi>{payload ? clipped(payload.displayName, maxNameLength) : 'Unreadable comment'}</bdi>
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
          In reply to <bdi>{clipped(payload.parent.displayName, maxNameLength)}</bdi>, whose comment was deleted
        </p>
      )}
      {payload?.verdict && <VerdictBadge verdict={payload.verdict} />}
      {payload?.stillOpen && <span class="badge warn">Still open in revision {comment.revision}</span>}
      {payload?.suggestion && (
        <p class="suggestion" dir="auto">
          <span class="hint">{payload.suggestion.replacement ? 'Suggests instead' : 'Suggests deleting this'}</span>
          {payload.suggestion.replacement && <ins>{clipped(payload.suggestion.replacement)}</ins>}
        </p>
      )}
      {comment.payload && comment.text && <Markdown text={clipped(comment.text)} />}
      {payload && Math.max(comment.text.length, payload.suggestion?.replacement.length ?? 0) > maxCommentLength && (
        <p class="notice warn">This comment is too long to show whole. An agent that pulls it gets all of it.</p>
      )}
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
