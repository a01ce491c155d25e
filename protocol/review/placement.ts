import type { PlanDocument, Span } from './document.ts'
import { locate } from './locate.ts'
import { distinctiveLength } from './text-search.ts'
import { quoteOf, type Thread } from './threads.ts'

export type Placement =
  | { kind: 'general' }
  /** `isReworded` is set if the words there are no longer exactly the quote. */
  | { kind: 'placed'; span: Span; isReworded: boolean }
  | { kind: 'outdated' }

/** Places a thread in the revision that it began on. `origin` is undefined if that cannot be read. */
export function placeInOrigin(thread: Thread, origin: PlanDocument | undefined): Placement {
  const { payload } = thread.first
  if (!payload || !quoteOf(thread).trim()) return { kind: 'general' }
  // A reply from version 0.1 has its thread's quote, and does not say which revision that is from.
  const isOriginUnknown = payload.replyTo && !payload.seenRevision && thread.revision > 1
  if (isOriginUnknown && quoteOf(thread).length < distinctiveLength) return { kind: 'outdated' }
  const span = origin && locate(origin, payload)
  return span ? { kind: 'placed', span, isReworded: false } : { kind: 'outdated' }
}

/** Sorts comments on the whole Plan first, then those with a place in the order of the text, then the outdated. */
export function readingOrder(placement: Placement): number {
  if (placement.kind === 'placed') return placement.span.start
  return placement.kind === 'general' ? -1 : Number.MAX_SAFE_INTEGER
}
