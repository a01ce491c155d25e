import { entryOf } from '../maps.ts'
import { Carrier } from './carry.ts'
import { type DocFile, fileAt, type PlanDocument, type Span } from './document.ts'
import { type Placement, placeInOrigin } from './placement.ts'
import type { Thread } from './threads.ts'

/** Places the threads of any revision in one revision. */
export class Placer {
  readonly #target: PlanDocument
  readonly #carriers = new Map<PlanDocument | DocFile, Carrier>()

  constructor(target: PlanDocument) {
    this.#target = target
  }

  /** `origin` is the revision that the thread began on, if it can be read. */
  place(thread: Thread, origin: PlanDocument | undefined): Placement {
    const there = placeInOrigin(thread, origin)
    if (there.kind !== 'placed' || !origin || origin === this.#target) return there
    const span = this.#carryInFile(origin, there.span) ?? this.#carryAnywhere(origin, there.span)
    if (!span) return { kind: 'outdated' }
    const words = ({ text }: PlanDocument, { start, end }: Span): string => text.slice(start, end).replaceAll('\n', ' ')
    return { kind: 'placed', span, isReworded: words(this.#target, span) !== words(origin, there.span) }
  }

  /** Files that were made from one template look alike, so a thread is first looked for in its own. */
  #carryInFile(origin: PlanDocument, span: Span): Span | undefined {
    const from = fileAt(origin, span.start)
    const to = from.path && this.#target.files.find(({ path }) => path === from.path)
    if (!to || span.end > from.end) return undefined
    const carrier = entryOf(this.#carriers, from, () => new Carrier(partOf(origin, from), partOf(this.#target, to)))
    const found = carrier.carry(shifted(span, -from.start))
    return found && shifted(found, to.start)
  }

  /** A thread follows its words into another file, unless that file had such words before. */
  #carryAnywhere(origin: PlanDocument, span: Span): Span | undefined {
    const found = entryOf(this.#carriers, origin, () => new Carrier(origin, this.#target)).carry(span)
    if (!found) return undefined
    const { path } = fileAt(this.#target, found.start)
    const other = origin.files.find((file) => file.path === path && file !== fileAt(origin, span.start))
    const isTwin =
      other && origin.text.slice(other.start, other.end).includes(this.#target.text.slice(found.start, found.end))
    return isTwin ? undefined : found
  }
}

function shifted<T extends Span>(span: T, by: number): T {
  return { ...span, start: span.start + by, end: span.end + by }
}

/** The text and blocks of one file, which is all of a document that a `Carrier` reads. */
function partOf(document: PlanDocument, { start, end }: DocFile): PlanDocument {
  const blocks = document.blocks.filter((block) => block.start >= start && block.start < end)
  return { ...document, text: document.text.slice(start, end), blocks: blocks.map((block) => shifted(block, -start)) }
}
