import { lastWhere } from '../../../protocol/binary-search.ts'
import { blockAt, type PlanDocument, type Span } from '../../../protocol/review/document.ts'

type Point = [node: Node, offset: number]

/** Translates between places in the DOM and offsets in a document's text. */
export class TextMap {
  readonly root: HTMLElement
  readonly document: PlanDocument
  /** The element of each of `document.blocks`. */
  readonly blocks: HTMLElement[]

  constructor(root: HTMLElement, document: PlanDocument) {
    this.root = root
    this.document = document
    this.blocks = [...root.querySelectorAll<HTMLElement>('[data-block]')]
  }

  /** The block that holds this node, or that the figure around it shows. */
  blockAround(node: unknown): HTMLElement | undefined {
    const element = node instanceof Element && this.root.contains(node) ? node.closest('[data-block], figure') : null
    const block = element?.tagName === 'FIGURE' ? element.querySelector('[data-block]') : element
    return block instanceof HTMLElement ? block : undefined
  }

  blockOf(offset: number): HTMLElement | undefined {
    return this.blocks[blockAt(this.document, offset)]
  }

  spanOfBlock(element: HTMLElement): Span | undefined {
    const block = this.document.blocks[Number(element.dataset.block)]
    return block && this.#trimmed(block.start, block.end)
  }

  /** The part of a range that lies in the document, without the space around it. */
  spanOf(range: Range): Span | undefined {
    return this.#trimmed(
      this.#offsetOf([range.startContainer, range.startOffset]),
      this.#offsetOf([range.endContainer, range.endOffset]),
    )
  }

  /** The range is static, because the browser updates each live range on every change to the page. */
  rangeOf({ start, end }: Span): StaticRange {
    const [[startContainer, startOffset], [endContainer, endOffset]] = [this.#pointAt(start), this.#pointAt(end)]
    return new StaticRange({ startContainer, startOffset, endContainer, endOffset })
  }

  rectsOf({ start, end }: Span): DOMRect[] {
    const range = new Range()
    range.setStart(...this.#pointAt(start))
    range.setEnd(...this.#pointAt(end))
    return [...range.getClientRects()]
  }

  #trimmed(from: number, to: number): Span | undefined {
    const text = this.document.text.slice(from, to)
    const start = to - text.trimStart().length
    const end = start + text.trim().length
    return end > start ? { start, end } : undefined
  }

  #pointAt(offset: number): Point {
    const index = blockAt(this.document, offset)
    const element = this.blocks[index] ?? this.root
    let remaining = offset - (this.document.blocks[index]?.start ?? 0)
    for (const text of textNodes(element)) {
      if (remaining <= text.length) return [text, remaining]
      remaining -= text.length
    }
    return [element, element.childNodes.length]
  }

  #offsetOf([node, offset]: Point): number {
    const point = new Range()
    point.setStart(node, offset)
    const begunBy = (other: Node): boolean => point.comparePoint(other, 0) <= 0
    const index = lastWhere(this.blocks, begunBy)
    const [element, block] = [this.blocks[index], this.document.blocks[index]]
    if (!element || !block) return 0
    let position = block.start
    for (const text of textNodes(element)) {
      if (text === node) return position + offset
      if (!begunBy(text)) break
      position += text.length
    }
    return position
  }
}

/** The words that a comparison shows as removed are no part of the text, and nor is a drawn formula. */
function* textNodes(parent: Node): Generator<Text> {
  for (const node of parent.childNodes) {
    if (node instanceof Text) yield node
    else if (!['DEL', 'SUMMARY'].includes(node.nodeName)) yield* textNodes(node)
  }
}

export function overlaps(a: Span, b: Span): boolean {
  return a.start < b.end && a.end > b.start
}
