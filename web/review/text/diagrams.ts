import { counted } from '../../../protocol/counted.ts'
import type { PlanDocument, Span } from '../../../protocol/review/document.ts'
import { create } from '../../markdown/render.ts'
import { overlaps, type TextMap } from './text-map.ts'

/** Folds each Mermaid block away under its picture. */
export function addDiagrams(root: HTMLElement, { blocks, text }: PlanDocument): void {
  for (const pre of root.querySelectorAll<HTMLElement>('pre[data-language=mermaid][data-block]')) {
    // In a comparison the element also holds words that were removed.
    const block = blocks[Number(pre.dataset.block)]
    const [figure, details] = [create('figure'), create('details', { open: pre.dataset.change !== undefined })]
    pre.replaceWith(figure)
    details.append(create('summary', { textContent: 'Diagram source' }), pre)
    figure.append(details)
    import('../../diagram/draw.ts').then(
      ({ drawDiagram }) => drawDiagram(figure, text.slice(block?.start, block?.end)),
      () => details.toggleAttribute('open', true),
    )
  }
}

/** Marks each diagram that has threads, since the marks on its source are folded away. */
export function markDiagrams(map: TextMap, spans: Span[]): void {
  for (const figure of map.root.querySelectorAll('figure')) {
    const source = map.blockAround(figure)
    const within = source && map.spanOfBlock(source)
    const count = within ? spans.filter((span) => overlaps(span, within)).length : 0
    const badge = create('span', { className: 'badge', textContent: counted(count, 'thread') })
    figure.classList.toggle('commented', count > 0)
    figure.querySelector('summary')?.replaceChildren('Diagram source ', count > 0 ? badge : '')
  }
}
