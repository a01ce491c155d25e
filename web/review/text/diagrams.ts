import type { PlanDocument } from '../../../protocol/review/document.ts'
import { create } from '../../markdown/render.ts'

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
