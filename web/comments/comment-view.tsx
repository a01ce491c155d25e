import type { VNode } from 'preact'
import { useState } from 'preact/hooks'
import type { LabelledLink } from '../../protocol/plans/labelled-links.ts'
import {
  type CommentPayload,
  type DecryptedComment,
  maxCommentLength,
  maxNameLength,
} from '../../protocol/review/comment.ts'
import { hasOutdatedQuote, type Thread } from '../../protocol/review/threads.ts'
import { Markdown } from '../markdown/markdown.tsx'
import { Icon } from '../ui/icon.tsx'
import { Time } from '../ui/time.tsx'
import { VerifiedName } from '../ui/verified-name.tsx'

interface CommentProps {
  comment: DecryptedComment
  thread: Pick<Thread, 'first'>
  /** The link that the comment came through. */
  link: LabelledLink | undefined
}

export function clipped(text: string, length = maxCommentLength): string {
  return text.length > length ? `${text.slice(0, length)}…` : text
}

export function AuthorName({ comment: { person, payload } }: { comment: DecryptedComment }): VNode {
  if (person) return <VerifiedName name={person.name} />
  return <bdi>{payload ? clipped(payload.displayName, maxNameLength) : 'Unreadable comment'}</bdi>
}

export function CommentView({ comment, thread, link }: CommentProps): VNode {
  const { payload } = comment
  return (
    <>
      <p class="byline">
        <strong>
          <AuthorName comment={comment} />
        </strong>
        {payload?.byAgent && [
          ' ',
          <span key="agent" class="badge info">
            Agent
          </span>,
        ]}
        <span class="hint">
          <Time iso={comment.createdAt} />
          {comment.editedAt && ' · edited'}
          {link && [' · via ', <bdi key="via">{link.label}</bdi>, link.revokedAt && ' (revoked)']}
        </span>
      </p>
      {!payload && <p class="notice warn">{comment.reason}</p>}
      {comment === thread.first && payload?.parent && (
        <p class="hint">
          In reply to <bdi>{clipped(payload.parent.displayName, maxNameLength)}</bdi>, whose comment was deleted
        </p>
      )}
      {hasOutdatedQuote(comment, thread) && <OutdatedQuote excerpt={payload?.parent?.excerpt ?? ''} />}
      {payload?.verdict && <VerdictBadge verdict={payload.verdict} isRevoked={Boolean(link?.revokedAt)} />}
      {payload?.isNote && <span class="badge">Note on revision {payload.seenRevision}</span>}
      {payload?.stillOpen && <span class="badge warn">Still open in revision {comment.revision}</span>}
      {typeof payload?.nowAt === 'object' && payload.nowAt.file && <p class="hint">{clipped(payload.nowAt.file)}</p>}
      {payload?.suggestion && (
        <p class="suggestion" dir="auto">
          <span class="hint">{payload.suggestion.replacement ? 'Suggests instead' : 'Suggests deleting this'}</span>
          {payload.suggestion.source && <del>{clipped(payload.suggestion.source)}</del>}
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

/** The copy can be shown on request, because wld hands it to an agent, and readers must be able to see all that. */
function OutdatedQuote({ excerpt }: { excerpt: string }): VNode {
  const [isShown, setShown] = useState(false)
  return (
    <details class="notice warn" onToggle={({ currentTarget }) => setShown(currentTarget.open)}>
      <summary>
        This reply, from an older version, holds a copy of words that were edited or deleted. The copy goes when the
        reply's author opens this page, or the reply is deleted.
      </summary>
      {isShown && <bdi>{clipped(excerpt)}</bdi>}
    </details>
  )
}

interface BadgeProps {
  verdict: NonNullable<CommentPayload['verdict']>
  isRevoked?: boolean
}

export function VerdictBadge({ verdict, isRevoked }: BadgeProps): VNode {
  const isApproval = verdict.decision === 'approve'
  return (
    <span class={`badge ${isRevoked ? '' : isApproval ? 'good' : 'bad'}`}>
      <Icon name={isApproval ? 'check' : 'changes'} />
      {isApproval ? 'Approves' : 'Requests changes to'} revision {verdict.revision}
      {isRevoked && ' (revoked)'}
    </span>
  )
}
