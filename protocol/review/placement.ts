import { distinctiveLength } from './align.ts'
import { Carrier } from './carry.ts'
import type { PlanDocument, Span } from './document.ts'
import { locate } from './locate.ts'
import { quoteOf, type Thread } from './threads.ts'

export type Placement =
  | { kind: 'general' }
  /** `isReworded` is set if the words there are no longer exactly the quote. */
  | { kind: 'placed'; span: Span; isReworded: boolean }
  | { kind: 'outdated' }

/** Places threads in one revision. */
export class Placer {
  readonly #target: PlanDocument
  readonly #carriers = new Map<PlanDocument, Carrier>()

  constructor(target: PlanDocument) {
    this.#target = target
  }

  /** `origin` is the revision that the thread began on, if it can be read. */
  place(thread: Thread, origin: PlanDocument | undefined): Placement {
    const { payload } = thread.first
    if (!payload || !quoteOf(thread).trim()) return { kind: 'general' }
    // A reply from version 0.1 has its thread's quote, and does not say which revision that is from.
    const isOriginUnknown = payload.replyTo && !payload.seenRevision && thread.revision > 1
    if (isOriginUnknown && quoteOf(thread).length < distinctiveLength) return { kind: 'outdated' }
    const there = origin && locate(origin, payload)
    if (!there) return { kind: 'outdated' }
    if (origin === this.#target) return { kind: 'placed', span: there, isReworded: false }
    const carrier = this.#carriers.get(origin) ?? new Carrier(origin, this.#target)
    this.#carriers.set(origin, carrier)
    const span = carrier.carry(there)
    if (!span) return { kind: 'outdated' }
    const words = ({ text }: PlanDocument, { start, end }: Span): string => text.slice(start, end).replaceAll('\n', ' ')
    return { kind: 'placed', span, isReworded: words(this.#target, span) !== words(origin, there) }
  }
}

/** Sorts comments on the whole Plan first, then those with a place in the order of the text, then the outdated. */
export function readingOrder(placement: Placement): number {
  if (placement.kind === 'placed') return placement.span.start
  return placement.kind === 'general' ? -1 : Number.MAX_SAFE_INTEGER
}
