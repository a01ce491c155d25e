import { lastWhere } from '../../protocol/binary-search.ts'
import { holdAt, topBarHeight } from '../ui/scroll.ts'
import type { ScrollTarget } from './reader.ts'

// This leaves room above an item for its buttons, or for the heading of its segment.
const itemTop = 2 * topBarHeight
const maxMarks = 1000

/** Brings a target that has been drawn into view. */
export function reveal(element: HTMLElement, target: ScrollTarget): void {
  const range = markMatches(element, target)
  if (target.staysPut) return
  if (range) {
    scrollSideways(range)
    // The upper part of the screen stays clear of a phone's keyboard.
    holdAt(range, Math.max(itemTop, innerHeight / 4))
  } else if (target.top !== undefined) {
    // The item may be shorter than it was, if the reader had asked it to show more.
    holdAt(element, Math.max(target.top, -element.offsetHeight))
  } else {
    element.focus({ preventScroll: true })
    holdAt(element, itemTop)
  }
}

export function clearMarks(): void {
  CSS.highlights?.clear()
}

/** Marks the matches in an item, and returns the range of the one that is the target. */
function markMatches(element: HTMLElement, { match, pattern }: ScrollTarget): Range | undefined {
  if (!match || !pattern) return undefined
  const others: Range[] = []
  let wanted: Range | undefined
  for (const holder of element.querySelectorAll<HTMLElement>('[data-text]')) {
    const { text, pointAt } = readText(holder)
    for (const { index, 0: words } of text.matchAll(pattern)) {
      const isWanted = index === match.start && Number(holder.dataset.text) === match.textIndex
      if (!isWanted && others.length === maxMarks) continue
      const range = new Range()
      range.setStart(...pointAt(index))
      range.setEnd(...pointAt(index + words.length))
      if (isWanted) wanted = range
      else others.push(range)
    }
  }
  CSS.highlights?.set('also-found', new Highlight(...others))
  if (wanted) CSS.highlights?.set('found', new Highlight(wanted))
  return wanted
}

/** An element's text as the search saw it, where a line feed ends each block of Markdown. */
function readText(holder: HTMLElement): { text: string; pointAt(offset: number): [Node, number] } {
  const runs: { node: Text; start: number }[] = []
  let text = ''
  for (const block of holder.matches('.markdown') ? holder.querySelectorAll('[data-block]') : [holder]) {
    const walker = document.createTreeWalker(block, NodeFilter.SHOW_TEXT)
    while (walker.nextNode()) {
      const node = walker.currentNode as Text
      runs.push({ node, start: text.length })
      text += node.data
    }
    text += '\n'
  }
  const pointAt = (offset: number): [Node, number] => {
    const run = runs[lastWhere(runs, ({ start }) => start <= offset)]
    return run ? [run.node, Math.min(offset - run.start, run.node.length)] : [holder, 0]
  }
  return { text, pointAt }
}

/** Scrolls the code block or table that holds the range, if the range is out of its sight. */
function scrollSideways(range: Range): void {
  const scroller = range.startContainer.parentElement?.closest('pre, .scroller')
  if (!scroller) return
  const [box, words] = [scroller.getBoundingClientRect(), range.getBoundingClientRect()]
  if (words.left >= box.left && words.right <= box.right) return
  scroller.scrollLeft += words.left - box.left - Math.max(0, box.width - words.width) / 2
}
