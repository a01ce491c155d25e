import type { Target } from './reader.ts'

const maxMarks = 1000

/** Scrolls to an item, or to the first of the words that were searched for in it, and marks those. */
export function reveal(element: HTMLElement, { pattern }: Target): void {
  const ranges = pattern ? rangesOf(element, pattern) : []
  CSS.highlights?.set('found', new Highlight(...ranges))
  // The search box keeps the focus.
  if (!pattern) element.focus({ preventScroll: true })
  element.scrollIntoView({ block: 'start' })
  const top = ranges[0]?.getBoundingClientRect().top ?? 0
  if (top > innerHeight / 2) scrollBy(0, top - innerHeight / 3)
}

function rangesOf(element: HTMLElement, pattern: RegExp): Range[] {
  const ranges: Range[] = []
  const walker = document.createTreeWalker(element, NodeFilter.SHOW_TEXT)
  for (let node = walker.nextNode(); node; node = walker.nextNode()) {
    for (const { index, 0: match } of (node.textContent ?? '').matchAll(new RegExp(pattern, 'giu'))) {
      const range = new Range()
      range.setStart(node, index)
      range.setEnd(node, index + match.length)
      if (ranges.push(range) === maxMarks) return ranges
    }
  }
  return ranges
}
