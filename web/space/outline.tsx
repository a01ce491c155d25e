import type { VNode } from 'preact'
import { useLayoutEffect, useRef, useState } from 'preact/hooks'
import { lastWhere } from '../../protocol/binary-search.ts'
import { beginsAbove } from '../ui/scroll.ts'
import { useDocumentEvent } from '../ui/use-document-event.ts'

/** Where layout.css gives the outline a column of its own. */
export const outlineColumn = matchMedia('(min-width: 1240px)')

interface OutlineProps<Entry> {
  title?: string
  entries: Entry[]
  /** The index of the entry that is being read. */
  current: number
  onPick(entry: Entry): void
}

export function Outline<Entry extends { level: number; text: string }>(props: OutlineProps<Entry>): VNode | null {
  const { title = 'Contents', entries, current, onPick } = props
  const list = useRef<HTMLOListElement>(null)
  const [isOpen, setOpen] = useState(outlineColumn.matches)
  outlineColumn.onchange = () => setOpen(outlineColumn.matches)
  useLayoutEffect(() => {
    const [item, column] = [list.current?.children[current], list.current?.closest('nav')]
    if (column && item instanceof HTMLElement) column.scrollTop = item.offsetTop - column.clientHeight / 2
  }, [current])

  if (entries.length < 2) return null
  return (
    <nav class="outline" aria-label="Contents">
      <details open={isOpen} onToggle={({ currentTarget }) => setOpen(currentTarget.open)}>
        <summary>{title}</summary>
        <ol ref={list}>
          {isOpen &&
            entries.map((entry, index) => (
              <li key={index} data-level={entry.level}>
                <button
                  type="button"
                  dir="auto"
                  aria-current={index === current ? 'location' : undefined}
                  onClick={() => onPick(entry)}
                >
                  {entry.text}
                </button>
              </li>
            ))}
        </ol>
      </details>
    </nav>
  )
}

/** The index of the last of these elements that the reader has scrolled to. */
export function useReached(elements: (Element | undefined)[]): number {
  const [reached, setReached] = useState(0)
  const isReached = (element: Element | undefined): boolean => beginsAbove(element, readingLine)
  useDocumentEvent('scroll', () => outlineColumn.matches && setReached(Math.max(0, lastWhere(elements, isReached))))
  return reached
}

/** What counts as reached lies a little below the top bar. */
export const readingLine = 120
