import type { VNode } from 'preact'
import { useMemo } from 'preact/hooks'
import { Icon } from '../../ui/icon.tsx'
import type { Draft } from '../space/drafts.ts'
import type { Visit } from '../space/visit.ts'
import { VerdictBadge } from './comment-view.tsx'
import { Composer } from './composer.tsx'
import { ThreadCard, type ThreadCardProps } from './thread-card.tsx'
import type { PlacedThread } from './use-placed-threads.ts'

interface PanelProps extends Pick<ThreadCardProps, 'visit' | 'revision' | 'onChoose' | 'onShow'> {
  threads: PlacedThread[]
  counts: { open: number; resolved: number }
  isPending: boolean
  showsResolved: boolean
  chosenId: string | undefined
  onFilter(showsResolved: boolean): void
  onCommentOnPlan(): void
  /** `threadId` is set if the draft was posted. */
  onDraftDone(threadId?: string): void
  onClose(): void
}

/** A column beside the Plan, and on a narrow screen a sheet over its lower half. */
export function Panel(props: PanelProps): VNode {
  const { visit, revision, threads, counts, showsResolved, chosenId, onChoose, onShow } = props
  const { space, drafts } = visit
  const listed = new Set(threads.map(({ thread }) => thread.id))
  // A draft outlives its thread, which may be deleted or belong on another revision.
  const loose = drafts.all.filter(({ threadId }) => !threadId || !listed.has(threadId))
  const filter = (label: string, count: number, resolved: boolean): VNode => (
    <button
      type="button"
      class="quiet"
      aria-pressed={showsResolved === resolved}
      onClick={() => props.onFilter(resolved)}
    >
      {label} <span class="count">{count}</span>
    </button>
  )

  return (
    <aside class="panel" aria-label="Comments" tabIndex={-1}>
      <div class="panel-head">
        {filter('Open', counts.open, false)}
        {filter('Resolved', counts.resolved, true)}
        <span class="grow" />
        {space.isOpen && (
          <button type="button" aria-label="Comment on the whole Plan" onClick={props.onCommentOnPlan}>
            <Icon name="plus" />
            Comment
          </button>
        )}
        <button type="button" class="quiet narrow-only" aria-label="Hide comments" onClick={props.onClose}>
          <Icon name="cross" />
        </button>
      </div>
      <div class="panel-body" hidden={props.isPending}>
        <ul>
          {loose.map((draft) => (
            <DraftCard key={draft.id} visit={visit} draft={draft} revision={revision} onDone={props.onDraftDone} />
          ))}
        </ul>
        {/* A list of its own, which typing in a draft above it leaves alone. */}
        <ul>
          {threads.map((placed) => (
            <SteadyCard
              key={placed.thread.id}
              {...{ visit, placed, revision, onChoose, onShow }}
              drafts={drafts.all.filter(({ threadId }) => threadId === placed.thread.id)}
              isChosen={placed.thread.id === chosenId}
            />
          ))}
        </ul>
        {threads.length + loose.length === 0 && (
          <p class="nothing">
            {showsResolved ? 'Nothing has been resolved.' : 'No open comments.'}
            {space.isOpen && !showsResolved && ' Select any words in the Plan to comment on them or suggest others.'}
          </p>
        )}
        <p class="hint">Names are self-declared. Each comment shows the link that it came through.</p>
      </div>
    </aside>
  )
}

/** Renders a card again only when something in it has changed: there may be thousands. */
function SteadyCard(props: ThreadCardProps): VNode {
  const { visit, placed, revision, drafts, isChosen } = props
  const { isOpen, links, summary } = visit.space
  const draftState = drafts.map(({ id }) => id + (visit.drafts.focused?.id === id)).join()
  return useMemo(
    () => <ThreadCard {...props} />,
    [placed, revision, draftState, isChosen, isOpen, links, summary.latestRevision],
  )
}

interface DraftCardProps {
  visit: Visit
  draft: Draft
  revision: number
  onDone(threadId?: string): void
}

function DraftCard({ visit, draft, revision, onDone }: DraftCardProps): VNode {
  const { originalText, verdict, seenRevision = revision, parent } = draft.subject
  return (
    <li class="thread card draft">
      {verdict && <VerdictBadge verdict={verdict} />}
      {seenRevision !== revision && !verdict && <span class="badge">On revision {seenRevision}</span>}
      {originalText && (
        <p class="quote" dir="auto">
          <span>{originalText}</span>
        </p>
      )}
      {parent && (
        <p class="hint">
          In reply to <bdi>{parent.displayName}</bdi>
        </p>
      )}
      <Composer visit={visit} draft={draft} onDone={onDone} />
    </li>
  )
}
