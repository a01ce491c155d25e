import 'temml/dist/Temml-Local.css'
import temml from 'temml'
import { create } from '../../markdown/render.ts'

// With these a formula can say more than its picture shows: a comment, blank or coloured text, or an unused macro.
const mayHideWords =
  /(?<!\\)%|\\([hv]?phantom|\w*color\w*|[gex]?def|let|\w+command|label|smash|\w*lap|m?kern|raise\w*|lower|mathchoice|TextOrMath|@\w+)\b/

/** Draws each formula, and folds its TeX away under it, where it can still be found and commented on. */
export function showFormulas(sources: HTMLElement[]): void {
  for (const source of sources) {
    const displayMode = source.matches('pre, .display')
    const current = source.cloneNode(true) as HTMLElement
    for (const removed of current.querySelectorAll('del')) removed.remove()
    const [tex, summary] = [current.textContent ?? '', create('summary', { title: 'Show or hide the TeX' })]
    try {
      temml.render(tex, summary, { displayMode, throwOnError: true, maxSize: [20, 400] })
    } catch {
      continue
    }
    const isMarked = source.matches('.revealed, [data-change], :has(ins, del)')
    const fold = create('details', { className: 'formula', open: isMarked || mayHideWords.test(tex) })
    fold.classList.toggle('display', displayMode)
    source.replaceWith(fold)
    fold.append(summary, source)
  }
}
