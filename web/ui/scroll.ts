// A long text is laid out only near the screen, and the rest has a guessed height. These functions allow for that.
import { useLayoutEffect } from 'preact/hooks'
import { lastWhere } from '../../protocol/binary-search.ts'

export const topBarHeight = 56

/** Whether an element of the article begins above this height on the screen. */
export function beginsAbove(element: Element | undefined, y: number): boolean {
  // The elements of a part that is off screen may reach beyond its guessed height.
  const part = element?.closest('article > *')?.getBoundingClientRect()
  if (!element || !part || part.top > y) return false
  return part.bottom <= y || element.getBoundingClientRect().top <= y
}

let holding: AbortController | undefined

/**
 * Scrolls by `distance()`, and again each time that the page changes its height, until the reader does anything.
 * Otherwise the place would move away as guessed heights become real ones.
 */
export function holdScroll(distance: () => number): void {
  holding?.abort()
  const hold = new AbortController()
  holding = hold
  const root = document.documentElement
  let heldAt = 0
  const scroll = (): void => {
    scrollBy(0, distance())
    heldAt = scrollY
  }
  const observer = new ResizeObserver(scroll)
  observer.observe(document.body)
  // The browser's own corrections would look like the reader's scrolling.
  root.style.overflowAnchor = 'none'
  hold.signal.onabort = () => {
    observer.disconnect()
    root.style.overflowAnchor = ''
  }
  const hasScrolled = (): boolean => Math.abs(scrollY - Math.min(heldAt, root.scrollHeight - innerHeight)) > 1
  const options = { signal: hold.signal, capture: true, passive: true }
  addEventListener('scroll', () => hasScrolled() && hold.abort(), options)
  for (const type of ['wheel', 'pointerdown', 'keydown']) addEventListener(type, () => hold.abort(), options)
  scroll()
}

/** Keeps an element's top at this height on the screen, as `holdScroll` does. */
export function holdAt(element: Element | Range, top: number): void {
  holdScroll(() => element.getBoundingClientRect().top - top)
}

/** The one of these elements that is being read. At the top of the page there is none. */
export function elementBeingRead(selector: string): HTMLElement | undefined {
  const elements = [...document.querySelectorAll<HTMLElement>(selector)]
  const index = lastWhere(elements, (element) => beginsAbove(element, innerHeight / 3))
  return scrollY > 0 ? elements[Math.max(index, 0)] : undefined
}

const placeKey = `planhouse:place:${location.pathname}`

/** What `useSavedPlace` saved, if this tab has been reloaded or has come back to the page. */
export function savedPlace<Place>(): Place | undefined {
  const [navigation] = performance.getEntriesByType('navigation') as PerformanceNavigationTiming[]
  try {
    return navigation?.type === 'navigate' ? undefined : JSON.parse(sessionStorage.getItem(placeKey) ?? '')
  } catch {
    return undefined
  }
}

/** Saves the reader's place when the page is left. The browser saves only pixels, which guessed heights make useless. */
export function useSavedPlace(place: () => unknown): void {
  useLayoutEffect(() => {
    history.scrollRestoration = 'manual'
    const save = (): void => {
      try {
        sessionStorage.setItem(placeKey, JSON.stringify(place()))
      } catch {
        // Without storage, a reload starts at the top.
      }
    }
    // A phone may discard a hidden tab without any later event.
    addEventListener('visibilitychange', save)
    addEventListener('pagehide', save)
    return () => {
      removeEventListener('visibilitychange', save)
      removeEventListener('pagehide', save)
    }
  })
}
