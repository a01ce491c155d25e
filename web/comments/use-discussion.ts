import { useEffect, useLayoutEffect, useMemo, useState } from 'preact/hooks'
import type { Subject } from '../../protocol/review/compose.ts'
import { belongsOn, isCounted, type Thread } from '../../protocol/review/threads.ts'
import { useStore } from '../space/store.ts'
import type { Visit } from '../space/visit.tsx'
import { removeOutdatedQuotes } from '../space/write.ts'

/** The state of the comments beside a text. */
export interface Discussion {
  visit: Visit
  /** The revision on screen. */
  revision: number
  /** The open or the resolved threads. A thread with a draft in it stays listed, even if someone resolves it. */
  listed: Thread[]
  /** Verdicts are listed apart and are not counted, as in `planhouse pull`. */
  counts: { open: number; resolved: number }
  /** True until the text has been painted once. The threads wait for that, so that they do not delay it. */
  isPending: boolean
  showsResolved: boolean
  /** Whether the comments are open on a narrow screen, where they cover part of the text. */
  isSheetOpen: boolean
  chosenId: string | undefined
  setShowsResolved(showsResolved: boolean): void
  setSheetOpen(isOpen: boolean): void
  /** Brings a thread's card into view. */
  choose(threadId: string | undefined, takesFocus?: boolean): void
  /** Opens a draft. */
  write(subject: Subject): void
}

const none: Thread[] = []

export function useDiscussion(visit: Visit, revision: number): Discussion {
  const { space, drafts } = visit
  useStore(space)
  useStore(drafts)
  const [isPending, setPending] = useState(true)
  const [isSheetOpen, setSheetOpen] = useState(drafts.all.length > 0)
  const [showsResolved, setShowsResolved] = useState(false)
  // This is an object, so that choosing a thread again brings it into view again.
  const [chosen, setChosen] = useState<{ id: string; takesFocus?: boolean }>()

  useEffect(() => setPending(false), [])
  useEffect(() => void (space.isOpen && removeOutdatedQuotes(visit)), [space.threads, space.isOpen])
  useLayoutEffect(() => {
    const card = chosen && document.querySelector<HTMLElement>(`[data-thread="${CSS.escape(chosen.id)}"]`)
    if (chosen?.takesFocus) card?.focus({ preventScroll: true })
    card?.scrollIntoView({ block: 'nearest' })
  }, [chosen])

  const { listed, counts } = useMemo(() => {
    const here = space.threads.filter((thread) => belongsOn(thread, revision))
    const counted = here.filter(isCounted)
    const resolved = counted.filter(({ first }) => first.resolved).length
    const isWrittenIn = ({ id }: Thread): boolean => drafts.all.some(({ threadId }) => threadId === id)
    return {
      listed: here.filter((thread) => thread.first.resolved === showsResolved || isWrittenIn(thread)),
      counts: { open: counted.length - resolved, resolved },
    }
  }, [space.threads, drafts.all, revision, showsResolved])

  return {
    visit,
    revision,
    counts,
    isPending,
    showsResolved,
    isSheetOpen,
    setShowsResolved,
    setSheetOpen,
    listed: isPending ? none : listed,
    chosenId: chosen?.id,
    choose(id, takesFocus) {
      setChosen(id ? { id, takesFocus } : undefined)
      if (id) setSheetOpen(true)
    },
    write(subject) {
      if (!space.isOpen) return
      getSelection()?.removeAllRanges()
      drafts.open({ subject, text: '' })
      setSheetOpen(true)
      setChosen(undefined)
    },
  }
}
