import type { VNode } from 'preact'
import { useEffect, useLayoutEffect, useRef, useState } from 'preact/hooks'
import { aboutPlan, aboutSelection, aboutVerdict, type Subject } from '../../protocol/review/compose.ts'
import type { Span } from '../../protocol/review/document.ts'
import { Icon } from '../ui/icon.tsx'
import { toast } from '../ui/toast.ts'
import { useDocumentEvent } from '../ui/use-document-event.ts'
import { Panel } from './comments/panel.tsx'
import { useListedThreads } from './comments/use-listed-threads.ts'
import type { PlacedThread } from './comments/use-placed-threads.ts'
import { PlanHeader } from './plan-header.tsx'
import { Problem } from './problem.tsx'
import { Shortcuts } from './shortcuts.tsx'
import type { OpenRevision } from './space/revisions.ts'
import { useStore } from './space/store.ts'
import type { Visit } from './space/visit.ts'
import { CommentTools } from './text/comment-tools.tsx'
import { followInnerLink, goTo, keepInView } from './text/go-to.ts'
import { Outline } from './text/outline.tsx'
import { PlanText } from './text/plan-text.tsx'
import type { TextMap } from './text/text-map.ts'
import { TopBar } from './top-bar.tsx'
import { useView } from './use-view.ts'

export function ReviewPage({ visit, first }: { visit: Visit; first: OpenRevision }): VNode {
  const { space, drafts } = visit
  useStore(space)
  useStore(drafts)
  const view = useView(space, first)
  const { revision, comparison } = view
  const [map, setMap] = useState<TextMap>()
  const [isSheetOpen, setSheetOpen] = useState(drafts.all.length > 0)
  const [showsResolved, setShowsResolved] = useState(false)
  // An object, so that choosing a thread again brings it into view again.
  const [chosen, setChosen] = useState<{ id: string; takesFocus?: boolean }>()
  const { threads, counts, isPending } = useListedThreads(visit, revision, showsResolved)
  const latest = space.summary.latestRevision
  // Cards render seldom, and keep the handlers that they were given.
  const currentMap = useRef(map)
  currentMap.current = map

  useDocumentEvent('click', followInnerLink)
  useEffect(() => {
    if (latest > first.number) toast(`Revision ${latest} has been pushed.`)
  }, [latest])
  useLayoutEffect(() => {
    const card = chosen && document.querySelector<HTMLElement>(`[data-thread="${CSS.escape(chosen.id)}"]`)
    if (chosen?.takesFocus) card?.focus({ preventScroll: true })
    card?.scrollIntoView({ block: 'nearest' })
  }, [chosen])

  const write = (subject: Subject): void => {
    if (!space.isOpen) return
    getSelection()?.removeAllRanges()
    drafts.open({ subject, text: '' })
    setSheetOpen(true)
    setChosen(undefined)
  }
  const start = (span: Span | undefined, isSuggestion: boolean): void => {
    const subject = span ? aboutSelection(revision.document, revision.number, span) : aboutPlan(revision.number)
    write(isSuggestion ? { ...subject, suggestion: { replacement: subject.originalText ?? '' } } : subject)
    if (span && map) keepInView(map, span)
  }
  const showInPlan = ({ thread, span }: PlacedThread): void => {
    setChosen({ id: thread.id })
    if (!span || !currentMap.current) return
    goTo(currentMap.current.blockOf(span.start), 'nearest')
    keepInView(currentMap.current, span)
  }
  const step = (among: PlacedThread[], by: number): PlacedThread | undefined => {
    const index = among.findIndex(({ thread }) => thread.id === chosen?.id)
    const next = among.at(index < 0 ? Math.min(by, 0) : (index + by) % among.length)
    if (next) setSheetOpen(true)
    return next
  }
  // Where threads overlap, each click goes to the next.
  const pick = (under: PlacedThread[]): void => {
    const next = step(under, 1)
    setChosen(next && { id: next.thread.id })
    if (next?.span && map) keepInView(map, next.span)
    else if (drafts.all.length === 0) setSheetOpen(false)
  }
  const stepThread = (by: number): void => {
    const next = step(threads, by)
    if (!next) return
    showInPlan(next)
    focusThread(next.thread.id)
  }
  const focusThread = (id: string | undefined): void => setChosen(id ? { id, takesFocus: true } : undefined)

  const emphasized = [
    ...threads.filter(({ thread }) => thread.id === chosen?.id).map(({ span }) => span),
    ...drafts.all.map(({ subject, editOf }) => !editOf && subject.seenRevision === revision.number && subject.position),
  ].flatMap((span) => span || [])

  if (space.ended) return <Problem error={space.ended} />
  return (
    <div class="review" data-sheet={isSheetOpen || undefined}>
      <TopBar
        {...{ space, view, isSheetOpen }}
        openCount={counts.open}
        onToggleSheet={() => setSheetOpen(!isSheetOpen)}
        onVerdict={(decision) => write(aboutVerdict(decision, revision.number, revision.hash()))}
      />
      {map && !comparison && <Outline map={map} />}
      <main>
        <PlanHeader space={space} view={view} />
        {map && space.isOpen && <CommentTools map={map} onStart={start} />}
        <PlanText
          {...{ threads, emphasized, map }}
          document={revision.document}
          tree={comparison?.tree ?? revision.document.root}
          onRendered={setMap}
          onPick={pick}
        />
        <div class="row colophon hint">
          <Icon name="lock" />
          <span class="grow">Decrypted in this browser. The server cannot read this Plan or its comments.</span>
          {map && <Shortcuts map={map} onStart={start} onStepThread={stepThread} />}
        </div>
      </main>
      <Panel
        {...{ visit, threads, counts, showsResolved, isPending }}
        revision={revision.number}
        chosenId={chosen?.id}
        onChoose={focusThread}
        onShow={showInPlan}
        onFilter={setShowsResolved}
        onCommentOnPlan={() => start(undefined, false)}
        onDraftDone={(id) => {
          if (id) setShowsResolved(false)
          else setSheetOpen(false)
          focusThread(id)
        }}
        onClose={() => setSheetOpen(false)}
      />
    </div>
  )
}
