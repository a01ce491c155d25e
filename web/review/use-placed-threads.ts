import { useEffect, useMemo, useState } from 'preact/hooks'
import { hasCode } from '../../protocol/errors.ts'
import { fileAt, type PlanDocument } from '../../protocol/review/document.ts'
import { placeInOrigin, readingOrder } from '../../protocol/review/placement.ts'
import type { Placer } from '../../protocol/review/placer.ts'
import { quoteOf, type Thread } from '../../protocol/review/threads.ts'
import type { PlacedThread } from '../comments/placed-thread.ts'
import type { OpenRevision, Revisions } from './revisions.ts'

/** The threads in reading order, each with its place in this revision. */
export function usePlacedThreads(
  revisions: Revisions,
  revision: OpenRevision,
  threads: Thread[],
  isOffline: boolean,
): PlacedThread[] {
  // A revision that cannot be decrypted is here without a document.
  const [origins, setOrigins] = useState(new Map<number, PlanDocument | undefined>())
  // The code that follows words from one revision to another is fetched with the first earlier revision.
  const [carrying, setCarrying] = useState<{ Placer: typeof Placer }>()
  const placer = useMemo(() => carrying && new carrying.Placer(revision.document), [revision, carrying])
  const known = useMemo(() => new WeakMap<Thread, PlacedThread>(), [revision])

  const placed = useMemo(() => {
    const place = (thread: Thread): PlacedThread => {
      const isHere = thread.revision === revision.number || !quoteOf(thread)
      const placement = isHere
        ? placeInOrigin(thread, revision.document)
        : origins.has(thread.revision) && placer?.place(thread, origins.get(thread.revision))
      if (!placement) return { thread }
      const span = placement.kind === 'placed' ? placement.span : undefined
      const result = { thread, placement, span, file: span && fileAt(revision.document, span.start).path }
      known.set(thread, result)
      return result
    }
    const order = ({ placement }: PlacedThread): number => readingOrder(placement ?? { kind: 'outdated' })
    return threads.map((thread) => known.get(thread) ?? place(thread)).sort((a, b) => order(a) - order(b))
  }, [threads, known, placer, origins])

  useEffect(() => {
    const missing = new Set(placed.filter(({ placement }) => !placement).map(({ thread }) => thread.revision))
    if (missing.size > 0 && !carrying) import('../../protocol/review/placer.ts').then(setCarrying, () => {})
    for (const number of missing) {
      if (origins.has(number)) continue
      const keep = (document?: PlanDocument): void => setOrigins((old) => new Map(old).set(number, document))
      revisions.get(number).then(
        ({ document }) => keep(document),
        // After any other failure, the next change or the server's return tries again.
        (error) => hasCode(error, 'wrong_key', 'not_a_plan') && keep(),
      )
    }
  }, [placed, isOffline])

  return placed
}
