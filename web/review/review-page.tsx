import type { VNode } from 'preact'
import { useEffect, useMemo, useRef, useState } from 'preact/hooks'
import { titleOf } from '../../protocol/plans/title.ts'
import { aboutPlan, aboutSelection } from '../../protocol/review/compose.ts'
import type { Span } from '../../protocol/review/document.ts'
import { MissedThreads } from '../comments/missed-threads.tsx'
import { Panel } from '../comments/panel.tsx'
import type { PlacedThread } from '../comments/placed-thread.ts'
import { useDiscussion } from '../comments/use-discussion.ts'
import { Colophon } from '../space/colophon.tsx'
import { Problem } from '../space/problem.tsx'
import { TopBar } from '../space/top-bar.tsx'
import type { Visit } from '../space/visit.tsx'
import { toast, toastFailure } from '../ui/toast.ts'
import { loadModule } from '../ui/transport.ts'
import { useDocumentEvent } from '../ui/use-document-event.ts'
import { NextStep } from './next-step.tsx'
import { PlanHeader } from './plan-header.tsx'
import type { OpenRevision, Revisions } from './revisions.ts'
import { Shortcuts } from './shortcuts.tsx'
import { CommentTools } from './text/comment-tools.tsx'
import { followInnerLink, goTo, keepInView } from './text/go-to.ts'
import { PlanOutline } from './text/plan-outline.tsx'
import { PlanText } from './text/plan-text.tsx'
import type { TextMap } from './text/text-map.ts'
import { usePlacedThreads } from './use-placed-threads.ts'
import { useView } from './use-view.ts'

interface ReviewPageProps {
  visit: Visit
  revisions: Revisions
  first: OpenRevision
}

const loadSuggestions = (): Promise<typeof import('../../protocol/review/suggestions.ts')> =>
  loadModule(() => import('../../protocol/review/suggestions.ts'))

export function ReviewPage({ visit, revisions, first }: ReviewPageProps): VNode {
  const { space, drafts } = visit
  const view = useView(space.link.spaceId, revisions, first)
  const { revision, comparison } = view
  const { rich } = revisions
  const discussion = useDiscussion(visit, revision.number)
  const { chosenId, choose } = discussion
  const threads = usePlacedThreads(revisions, revision, discussion.listed, space.isOffline)
  const title = useMemo(() => titleOf(revision.payload), [revision])
  const [map, setMap] = useState<TextMap>()
  // A card keeps the handlers of its last render, so they must read the map through a ref.
  const currentMap = useRef(map)
  currentMap.current = map

  useDocumentEvent('click', followInnerLink)
  const latest = space.summary.latestRevision
  useEffect(() => {
    if (latest > first.number) toast(`Revision ${latest} has been pushed.`)
  }, [latest])

  // The code that traces words to their Markdown is fetched ahead, so that the box opens before the next keystroke.
  useDocumentEvent('selectionchange', () => loadSuggestions().catch(() => {}))
  const start = async (span: Span | undefined, isSuggestion: boolean): Promise<void> => {
    const subject = span ? aboutSelection(revision.document, revision.number, span) : aboutPlan(revision.number)
    if (span && isSuggestion) {
      const suggestions = await loadSuggestions().catch(toastFailure)
      if (!suggestions) return
      subject.suggestion = suggestions.blankSuggestion(revision.document, span)
    }
    discussion.write(subject)
    if (span && map) keepInView(map, span)
  }
  const showInPlan = ({ thread, span }: PlacedThread, cardTakesFocus?: boolean): void => {
    choose(thread.id, cardTakesFocus)
    if (!span || !currentMap.current) return
    goTo(currentMap.current.blockOf(span.start), 'nearest')
    keepInView(currentMap.current, span)
  }
  const showNote = (threadId: string): void => {
    discussion.setShowsResolved(false)
    choose(threadId, true)
  }
  const afterChosen = (among: PlacedThread[], step: number): PlacedThread | undefined => {
    const index = among.findIndex(({ thread }) => thread.id === chosenId)
    return among.at(index < 0 ? Math.min(step, 0) : (index + step) % among.length)
  }
  // Where threads overlap, each click goes to the next.
  const pick = (under: PlacedThread[]): void => {
    const next = afterChosen(under, 1)
    choose(next?.thread.id)
    if (next?.span && map) keepInView(map, next.span)
    else if (drafts.all.length === 0) discussion.setSheetOpen(false)
  }
  const stepThread = (step: number): void => {
    const next = afterChosen(threads, step)
    if (next) showInPlan(next, true)
  }

  const emphasized = [
    ...threads.filter(({ thread }) => thread.id === chosenId).map(({ span }) => span),
    ...drafts.all.map(({ subject, editOf }) => !editOf && subject.seenRevision === revision.number && subject.position),
  ].flatMap((span) => span || [])

  if (space.ended) return <Problem error={space.ended} />
  return (
    <div class="space" data-sheet={discussion.isSheetOpen || undefined}>
      <TopBar title={title} discussion={discussion}>
        <NextStep discussion={discussion} view={view} />
      </TopBar>
      {map && rich && revision.document.files[0]?.path ? (
        <rich.FileList map={map} threads={threads} />
      ) : (
        map && !comparison && <PlanOutline map={map} />
      )}
      <main>
        <PlanHeader space={space} view={view} onShowNote={showNote} />
        {map && space.isOpen && <CommentTools map={map} onStart={start} />}
        <PlanText
          threads={threads}
          emphasized={emphasized}
          map={map}
          rich={rich}
          document={revision.document}
          tree={comparison?.tree ?? revision.document.root}
          onRendered={setMap}
          onPick={pick}
        />
        <Colophon>{map && <Shortcuts map={map} onStart={start} onStepThread={stepThread} />}</Colophon>
      </main>
      <Panel
        discussion={discussion}
        threads={threads}
        invitation="Select any words in the Plan to comment on them or suggest others."
        onShow={showInPlan}
      >
        {revision.isFromWld && <MissedThreads visit={visit} />}
      </Panel>
    </div>
  )
}
