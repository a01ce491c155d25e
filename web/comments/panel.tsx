import type { ComponentChildren, VNode } from 'preact'
import { useLayoutEffect, useMemo } from 'preact/hooks'
import { aboutPlan } from '../../protocol/review/compose.ts'
import { isCounted } from '../../protocol/review/threads.ts'
import type { Draft } from '../space/drafts.ts'
import { noun } from '../space/noun.ts'
import type { Visit } from '../space/visit.tsx'
import { Icon } from '../ui/icon.tsx'
import { VerdictBadge } from './comment-view.tsx'
import { Composer } from './composer.tsx'
import type { PlacedThread } from './placed-thread.ts'
import { ThreadCard, type ThreadCardProps } from './thread-card.tsx'
import type { Discussion } from './use-discussion.ts'

interface PanelProps {
  discussion: Discussion
  /** The listed threads, in the order to show them. */
  threads: PlacedThread[]
  /** How to comment, for when nobody has. */
  invitation: string
  onShow: ThreadCardProps['onShow']
  /** What stands above the open threads. */
  children?: ComponentChildren
}

/** A column beside the text, and on a narrow screen a sheet over its lower half. */
export function Panel({ discussion, threads, invitation, onShow, children }: PanelProps): VNode {
  const { visit, revision, counts, showsResolved, chosenId, choose, setShowsResolved, setSheetOpen } = discussion
  const { space, drafts } = visit
  useSteadyComposer()
  const listed = new Set(threads.map(({ thread }) => thread.id))
  // A draft gets a card of its own if it starts a thread, or if its thread is deleted or on another revision.
  const loose = drafts.all.filter(({ threadId }) => !threadId || !listed.has(threadId))
  const onDraftDone = (postedId?: string): void => {
    if (postedId) setShowsResolved(false)
    else setSheetOpen(false)
    choose(postedId, true)
  }
  const filter = (label: string, count: number, resolved: boolean): VNode => (
    <button
      type="button"
      class="quiet"
      aria-pressed={showsResolved === resolved}
      onClick={() => setShowsResolved(resolved)}
    >
      {label} <span class="count">{count}</span>
    </button>
  )
  const card = (placed: PlacedThread): VNode => (
    <MemoizedCard
      key={placed.thread.id}
      visit={visit}
      placed={placed}
      revision={revision}
      drafts={drafts.all.filter(({ threadId }) => threadId === placed.thread.id)}
      isChosen={placed.thread.id === chosenId}
      onChoose={choose}
      onShow={onShow}
    />
  )
  const comments = threads.filter(({ thread }) => isCounted(thread))
  const apart = threads.filter(({ thread }) => !isCounted(thread))
  const hasNotes = apart.some(({ thread }) => thread.first.payload?.isNote)

  return (
    <aside class="panel" aria-label="Comments" tabIndex={-1}>
      <div class="panel-head">
        {filter('Open', counts.open, false)}
        {filter('Resolved', counts.resolved, true)}
        <span class="grow" />
        {space.isOpen && (
          <button
            type="button"
            aria-label={`Comment on the whole ${noun}`}
            onClick={() => discussion.write(aboutPlan(revision))}
          >
            <Icon name="plus" />
            <span class="button-label">Comment</span>
          </button>
        )}
        <button type="button" class="quiet narrow-only" aria-label="Hide comments" onClick={() => setSheetOpen(false)}>
          <Icon name="cross" />
        </button>
      </div>
      <div class="panel-body" hidden={discussion.isPending}>
        <ul>
          {loose.map((draft) => (
            <DraftCard key={draft.id} visit={visit} draft={draft} revision={revision} onDone={onDraftDone} />
          ))}
        </ul>
        {!showsResolved && children}
        {/* The threads have a list of their own, so that typing in a draft above does not lay them out again. */}
        <ul>{comments.map(card)}</ul>
        {comments.length + loose.length === 0 && (
          <p class="nothing">
            {showsResolved ? 'No resolved comments.' : 'No open comments.'}
            {space.isOpen && !showsResolved && ` ${invitation}`}
          </p>
        )}
        {apart.length > 0 && <h2 class="hint">Verdicts{hasNotes && ' and notes'}</h2>}
        <ul>{apart.map(card)}</ul>
        {threads.length > 0 && <p class="hint">Names are self-declared, unless they are marked as verified.</p>}
      </div>
    </aside>
  )
}

/**
 * Keeps the box that is being typed in where it is when a comment arrives above it. Browsers do that by themselves
 * only in a list that has been scrolled.
 */
function useSteadyComposer(): void {
  const composer = document.activeElement?.closest('.composer')
  const top = composer?.getBoundingClientRect().top ?? 0
  useLayoutEffect(() => {
    if (composer?.isConnected) composer.closest('.panel-body')?.scrollBy(0, composer.getBoundingClientRect().top - top)
  })
}

/** Renders a card again only when something in it has changed: there may be thousands. */
function MemoizedCard(props: ThreadCardProps): VNode {
  const { visit, placed, revision, drafts, isChosen } = props
  const { isOpen, links, summary } = visit.space
  const draftState = drafts.map(({ id }) => id + (visit.drafts.focused?.id === id)).join()
  return useMemo(
    () => <ThreadCard {...props} />,
    [placed, revision, draftState, isChosen, isOpen, links, summary.latestRevision, summary.frozenAt],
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
