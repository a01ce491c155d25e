import type { VNode } from 'preact'
import type { DecryptedComment, ReadableComment } from '../../protocol/review/comment.ts'
import { aboutThread, subjectOf } from '../../protocol/review/compose.ts'
import { hasWords, quoteOf, reachesWld } from '../../protocol/review/threads.ts'
import type { Draft } from '../space/drafts.ts'
import { useStore } from '../space/store.ts'
import type { Visit } from '../space/visit.tsx'
import { visitor } from '../space/visitor.tsx'
import { setResolved } from '../space/write.ts'
import { confirmAction } from '../ui/dialog.tsx'
import { useAction } from '../ui/use-action.tsx'
import { CommentView, clipped } from './comment-view.tsx'
import { Composer } from './composer.tsx'
import type { PlacedThread } from './placed-thread.ts'

export interface ThreadCardProps {
  visit: Visit
  placed: PlacedThread
  /** The revision on screen. */
  revision: number
  drafts: Draft[]
  isChosen: boolean
  onChoose(threadId: string, takesFocus: boolean): void
  onShow(placed: PlacedThread): void
}

export function ThreadCard({ visit, placed, revision, drafts, isChosen, onChoose, onShow }: ThreadCardProps): VNode {
  const { space, identity } = visit
  const { thread, placement } = placed
  const { id: threadId, first, replies } = thread
  const { run, failure } = useAction()
  useStore(visitor)
  const comments = [first, ...replies]
  const quote = clipped(quoteOf(thread))

  const reply = (to: ReadableComment, stillOpen?: true) => (): void =>
    visit.drafts.open({ threadId, subject: { ...aboutThread(to), stillOpen }, text: '' })
  const edit = (comment: ReadableComment): void =>
    visit.drafts.open({ threadId, editOf: comment.id, subject: subjectOf(comment), text: comment.text })
  const remove = async ({ id }: DecryptedComment): Promise<void> => {
    const consequence = 'It goes for everyone. Replies to it stay.'
    if (!(await confirmAction('Delete this comment?', consequence, 'Delete'))) return
    await run(() => space.change((client) => client.deleteComment(id, identity.secret)))
  }
  const composer = (draft: Draft): VNode => (
    <Composer key={draft.id} visit={visit} draft={draft} onDone={() => onChoose(threadId, true)} />
  )

  const show = (comment: DecryptedComment): VNode => {
    const draft = drafts.find(({ editOf }) => editOf === comment.id)
    if (draft) return composer(draft)
    const isMine = identity.wrote(comment)
    return (
      <div key={comment.id} class="comment">
        <div class="own-actions">
          {isMine && comment.payload && space.isOpen && <QuietButton label="Edit" onClick={() => edit(comment)} />}
          {(isMine || space.isMaintainer) && !space.summary.frozenAt && !space.isReadOnly && (
            <QuietButton label="Delete" onClick={() => remove(comment)} />
          )}
        </div>
        <CommentView comment={comment} thread={thread} link={space.linkWithId(comment.linkId)} />
      </div>
    )
  }

  const others = drafts.filter(({ editOf }) => !comments.some(({ id }) => id === editOf))
  return (
    <li class="thread card" data-thread={threadId} aria-current={isChosen || undefined} tabIndex={-1}>
      <div class="row labels">
        {placed.file && <span class="badge">{placed.file}</span>}
        {placement?.kind === 'outdated' && <span class="badge warn">Outdated</span>}
        {placement?.kind === 'placed' && placement.isReworded && <span class="badge">Text changed since</span>}
        {thread.revision < revision && <span class="badge">From revision {thread.revision}</span>}
        {first.resolved && <span class="badge good">Resolved</span>}
      </div>
      {quote &&
        (placed.span ? (
          <button type="button" class="quote" dir="auto" title="Go to its place" onClick={() => onShow(placed)}>
            <span>{quote}</span>
          </button>
        ) : (
          <p class="quote" dir="auto">
            {quote}
          </p>
        ))}
      {comments.map(show)}
      {others.map(composer)}
      {failure}
      {space.isOpen && others.length === 0 && (
        <div class="thread-actions">
          {first.payload && (
            <QuietButton label={first.resolved ? 'Reply and reopen' : 'Reply'} onClick={reply(first)} />
          )}
          {first.payload &&
            !first.resolved &&
            !reachesWld(thread, space.summary.latestRevision) &&
            hasWords(thread) && (
              <QuietButton
                label="Still open"
                title="Bring this thread to the latest revision, which is all that wld pulls"
                onClick={reply(first, true)}
              />
            )}
          {hasWords(thread) && (
            <QuietButton
              label={first.resolved ? 'Reopen' : 'Resolve'}
              onClick={() => run(() => setResolved(space, thread, !first.resolved))}
            />
          )}
        </div>
      )}
    </li>
  )
}

function QuietButton({ label, title, onClick }: { label: string; title?: string; onClick(): void }): VNode {
  return (
    <button type="button" class="quiet" title={title} onClick={onClick}>
      {label}
    </button>
  )
}
