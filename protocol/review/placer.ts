import { Carrier } from './carry.ts'
import type { PlanDocument, Span } from './document.ts'
import { type Placement, placeInOrigin } from './placement.ts'
import type { Thread } from './threads.ts'

/** Places the threads of any revision in one revision. */
export class Placer {
  readonly #target: PlanDocument
  readonly #carriers = new Map<PlanDocument, Carrier>()

  constructor(target: PlanDocument) {
    this.#target = target
  }

  /** `origin` is the revision that the thread began on, if it can be read. */
  place(thread: Thread, origin: PlanDocument | undefined): Placement {
    const there = placeInOrigin(thread, origin)
    if (there.kind !== 'placed' || !origin || origin === this.#target) return there
    const carrier = this.#carriers.get(origin) ?? new Carrier(origin, this.#target)
    this.#carriers.set(origin, carrier)
    const span = carrier.carry(there.span)
    if (!span) return { kind: 'outdated' }
    const words = ({ text }: PlanDocument, { start, end }: Span): string => text.slice(start, end).replaceAll('\n', ' ')
    return { kind: 'placed', span, isReworded: words(this.#target, span) !== words(origin, there.span) }
  }
}
