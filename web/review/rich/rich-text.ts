// All that the page needs only for a Plan with HTML, math, images or several files. It is loaded on demand.
import './rich.css'
import type { ImageSource } from '../../../protocol/plans/images.ts'
import type { Span } from '../../../protocol/review/document.ts'
import { parsePlan } from '../../../protocol/review/plan-document.ts'
import { create } from '../../markdown/render.ts'
import type { TextMap } from '../text/text-map.ts'
import { FileList } from './file-list.tsx'
import { Images } from './images.ts'

export class RichText {
  readonly parse = parsePlan
  readonly FileList = FileList
  readonly #images: Images

  constructor(source: ImageSource) {
    this.#images = new Images(source)
  }

  /** Completes a rendered text. What this adds inside a block lies in a `summary`, which is no part of the text. */
  decorate(root: HTMLElement): void {
    for (const section of root.querySelectorAll<HTMLElement>('section[data-file]')) {
      const { file, label } = section.dataset
      const header = create('header', { className: 'row' })
      header.append(
        create('code', { textContent: file }),
        label ? create('span', { className: 'badge', textContent: label }) : '',
      )
      section.prepend(header)
      section.ariaLabel = file ?? ''
    }
    for (const fold of root.querySelectorAll<HTMLElement>('.folded')) {
      fold.prepend(create('summary', { title: fold.dataset.label, ariaLabel: fold.dataset.label }))
    }
    for (const holder of root.querySelectorAll<HTMLElement>('.image')) this.#images.show(holder)
    for (const change of root.querySelectorAll('[data-change], ins, del')) openFoldsAround(change, 'details')

    const formulas = [...root.querySelectorAll<HTMLElement>('.math, pre[data-language=math]')]
    // Without its renderer, a formula is still readable as TeX.
    if (formulas.length > 0) import('./math.ts').then(({ showFormulas }) => showFormulas(formulas)).catch(() => {})
  }

  /** Makes sure that the words of each thread can be seen. */
  reveal(map: TextMap, spans: Span[]): void {
    for (const image of map.root.querySelectorAll('.image.commented')) image.classList.remove('commented')
    for (const { start, end } of spans) {
      for (const offset of [start + 1, end]) {
        const element = map.rangeOf({ start: offset, end: offset }).startContainer.parentElement
        element?.closest('.image')?.classList.add('commented')
        element?.closest('.math, pre')?.classList.add('revealed')
        openFoldsAround(element, '.folded, .formula')
      }
    }
  }
}

function openFoldsAround(element: Element | null, folds: string): void {
  for (let fold = element?.closest(folds); fold; fold = fold.parentElement?.closest(folds)) {
    fold.setAttribute('open', '')
  }
}
