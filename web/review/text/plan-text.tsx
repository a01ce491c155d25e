import type { VNode } from 'preact'
import { useLayoutEffect, useRef, useState } from 'preact/hooks'
import type { DocElement, PlanDocument, Span } from '../../../protocol/review/document.ts'
import type { PlacedThread } from '../../comments/placed-thread.ts'
import { colourCode } from '../../markdown/colour-code.ts'
import { create, renderTop } from '../../markdown/render.ts'
import type { RichText } from '../rich/rich-text.ts'
import { addDiagrams, markDiagrams } from './diagrams.ts'
import { overlaps, TextMap } from './text-map.ts'

interface PlanTextProps {
  document: PlanDocument
  /** The document's own tree, or its comparison with another. */
  tree: DocElement
  threads: PlacedThread[]
  /** The words that are being commented on, or those of the chosen thread. */
  emphasized: Span[]
  map: TextMap | undefined
  rich: RichText | undefined
  onRendered(map: TextMap): void
  onPick(threads: PlacedThread[]): void
}

// The browser lays out only the parts near the screen.
const partLength = 8000

/** The Plan. Its DOM is built once; comments are painted over it, so that none disturbs a selection. */
export function PlanText(props: PlanTextProps): VNode {
  const { document, tree, threads, emphasized, map, rich, onRendered, onPick } = props
  const article = useRef<HTMLElement>(null)
  const [redraws, setRedraws] = useState(0)

  useLayoutEffect(() => {
    const root = article.current
    if (!root) return
    root.replaceChildren(...inParts(tree))
    rich?.decorate(root)
    onRendered(new TextMap(root, document))
    addDiagrams(root, document)
    return colourCode(root, () => setRedraws((count) => count + 1))
  }, [tree])

  // For one render after the text changes, `map` is still that of the old text.
  const current = map?.document === document ? map : undefined
  const spans = (): Span[] => threads.flatMap(({ span }) => span ?? [])
  useLayoutEffect(() => paint('thread', current, spans()), [current, redraws, threads])
  useLayoutEffect(() => current && markDiagrams(current, spans()), [current, threads])
  useLayoutEffect(() => current && rich?.reveal(current, spans()), [current, threads])
  useLayoutEffect(() => paint('emphasized', current, emphasized), [current, redraws, JSON.stringify(emphasized)])

  const onClick = (event: MouseEvent): void => {
    const { target, clientX: x, clientY: y } = event
    const block = current?.blockAround(target)
    const within = block && current?.spanOfBlock(block)
    if (!current || !within || !getSelection()?.isCollapsed || (target as Element).closest('a, summary')) return
    const isOnPicture = (target as Element).matches('img')
    const isUnderPointer = ({ left, right, top, bottom }: DOMRect): boolean =>
      x >= left && x <= right && y >= top - 4 && y <= bottom + 4
    const hit = threads.filter(
      ({ span }) => span && overlaps(span, within) && (isOnPicture || current.rectsOf(span).some(isUnderPointer)),
    )
    // Otherwise the tap would also offer a comment on the block, over the thread that it opens.
    if (hit.length > 0) event.preventDefault()
    onPick(hit)
  }

  // biome-ignore lint/a11y/useKeyWithClickEvents: the list of comments and its shortcuts do the same by keyboard
  return <article ref={article} class="markdown" aria-label="The Plan" onClick={onClick} />
}

function inParts(tree: DocElement): HTMLElement[] {
  const parts: HTMLElement[] = []
  let length = partLength
  for (const node of tree.children) {
    if (length >= partLength) {
      parts.push(create('div', { className: 'part' }))
      length = 0
    }
    parts.at(-1)?.append(renderTop(node))
    length += typeof node === 'string' ? node.length : node.end - node.start
  }
  return parts
}

function paint(name: string, map: TextMap | undefined, spans: Span[]): void {
  // An older browser still lists each comment with its quote.
  if (!CSS.highlights) return
  const highlight = new Highlight()
  if (map) for (const span of spans) highlight.add(map.rangeOf(span))
  CSS.highlights.set(name, highlight)
}
