import type { Span } from '../../../protocol/review/document.ts'
import { topBarHeight } from '../../ui/scroll.ts'
import type { TextMap } from './text-map.ts'

/** Brings an element of the Plan into view, and the keyboard's and screen reader's focus with it. */
export function goTo(element: HTMLElement | null | undefined, block: ScrollLogicalPosition): void {
  if (!element) return
  unfold(element)
  if (element.tabIndex < 0) element.tabIndex = -1
  element.focus({ preventScroll: true })
  element.scrollIntoView({ block })
}

export function unfold(element: HTMLElement): void {
  for (let fold = element.closest('details'); fold; fold = fold.parentElement?.closest('details') ?? null) {
    fold.open = true
  }
}

/** Follows a link such as "#risks" without touching the address, whose fragment holds the key. */
export function followInnerLink(event: MouseEvent): void {
  const href = (event.target as Element).closest('a')?.getAttribute('href')
  if (!href?.startsWith('#')) return
  event.preventDefault()
  const named = [...document.querySelectorAll<HTMLElement>('article [data-name]')]
  const wanted = href.toLowerCase()
  goTo(
    named.find(({ dataset }) => `#${encodeURI(dataset.name ?? '')}`.toLowerCase() === wanted),
    'start',
  )
}

/** Scrolls only if these words are off screen, or under the sheet of comments that is about to open. */
export function keepInView(map: TextMap, span: Span): void {
  requestAnimationFrame(() => {
    const [rect] = map.rectsOf(span)
    const sheet = document.querySelector('.panel')?.getBoundingClientRect()
    const floor = sheet?.left === 0 && sheet.height > 0 ? sheet.top : innerHeight
    if (rect && (rect.top < topBarHeight || rect.bottom > floor)) scrollBy(0, rect.top - topBarHeight - floor / 6)
  })
}
