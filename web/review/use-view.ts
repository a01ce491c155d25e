import { useEffect, useLayoutEffect, useRef, useState } from 'preact/hooks'
import { hasCode, messageOf } from '../../protocol/errors.ts'
import { elementBeingRead, holdAt, savedPlace, useSavedPlace } from '../ui/scroll.ts'
import { toast } from '../ui/toast.ts'
import { loadModule } from '../ui/transport.ts'
import type { RevisionComparison } from './compare/comparison.ts'
import { noteCaughtUp, noteReading } from './last-read.ts'
import type { OpenRevision, Revisions } from './revisions.ts'
import { unfold } from './text/go-to.ts'

interface Shown {
  revision: OpenRevision
  comparison?: RevisionComparison
  /** An earlier revision that the reader has read, for as long as they have not looked at the changes since. */
  lastRead?: number
}

/** What is on screen. Only the reader changes it: a new revision is announced, and never replaces the text. */
export interface View extends Shown {
  /** Shows a revision, with its changes since `base` marked if that is given. */
  show(number: number, base?: number): void
  dismissLastRead(): void
}

/** What a reload comes back to. */
interface ReadingPlace {
  number: number
  base: number | undefined
  /** The latest revision when the page was loaded. */
  latest: number
  block: { index: string | undefined; top: number } | undefined
}

export function useView(spaceId: string, revisions: Revisions, first: OpenRevision): View {
  const [shown, setShown] = useState<Shown>(() => ({ revision: first, lastRead: noteReading(spaceId, first.number) }))
  const [resumed, setResumed] = useState<ReadingPlace['block']>()
  const requests = useRef(0)

  const load = async (number: number, base?: number): Promise<void> => {
    const request = ++requests.current
    const [revision, older] = await Promise.all([revisions.get(number), base ? revisions.get(base) : undefined])
    const comparing = older && (await loadModule(() => import('./compare/comparison.ts')))
    if (request !== requests.current) return
    const comparison = older && comparing?.compareRevisions(older, revision)
    const lastRead = noteReading(spaceId, number)
    const isCaughtUp = base && lastRead && base <= lastRead
    if (isCaughtUp) noteCaughtUp(spaceId, number)
    setShown({ revision, comparison, lastRead: isCaughtUp ? undefined : lastRead })
    // The old offset would be an arbitrary place in the new text.
    scrollTo(0, 0)
  }
  const report = (error: unknown): void => {
    toast(hasCode(error, 'wrong_key', 'not_a_plan') ? 'That revision cannot be decrypted.' : messageOf(error))
    // Rendering again puts the pickers back.
    setShown((old) => ({ ...old }))
  }

  useLayoutEffect(() => {
    const place = savedPlace<ReadingPlace>()
    // A reader of the latest revision gets the one that is latest now. A restore may have taken revisions away.
    if (!place || Math.max(place.number, place.base ?? 0) > first.number) return
    const wasPicked = place.base !== undefined || place.number < place.latest
    if (wasPicked) load(place.number, place.base).then(() => setResumed(place.block), report)
    else if (place.number === first.number) setResumed(place.block)
  }, [])
  useEffect(() => {
    const block = document.querySelector<HTMLElement>(`article [data-block="${resumed?.index}"]`)
    if (!resumed || !block) return
    unfold(block)
    holdAt(block, resumed.top)
  }, [resumed])
  useSavedPlace((): ReadingPlace => {
    const element = elementBeingRead('article [data-block]:not(details:not([open]) *)')
    const block = element && { index: element.dataset.block, top: element.getBoundingClientRect().top }
    return { number: shown.revision.number, base: shown.comparison?.base, latest: first.number, block }
  })

  return {
    ...shown,
    show: (number, base) => load(number, base).catch(report),
    dismissLastRead() {
      noteCaughtUp(spaceId, shown.revision.number)
      setShown({ ...shown, lastRead: undefined })
    },
  }
}
