import type { VNode } from 'preact'
import { useLayoutEffect, useMemo, useRef, useState } from 'preact/hooks'
import { useDocumentEvent } from '../../ui/use-document-event.ts'
import { goTo } from './go-to.ts'
import { lastWhere, type TextMap } from './text-map.ts'

// Where layout.css gives it a column of its own.
const hasColumn = matchMedia('(min-width: 1240px)')
// A heading counts as reached a little below the top bar.
const readingLine = 120

export function Outline({ map }: { map: TextMap }): VNode | null {
  const list = useRef<HTMLOListElement>(null)
  const headings = useMemo(() => map.document.headings.filter(({ level, text }) => level <= 3 && text), [map])
  const [current, setCurrent] = useState(0)
  const [isOpen, setOpen] = useState(hasColumn.matches)
  hasColumn.onchange = () => setOpen(hasColumn.matches)

  useDocumentEvent('scroll', () => {
    const isReached = ({ block }: { block: number }): boolean =>
      (map.blocks[block]?.getBoundingClientRect().top ?? 0) <= readingLine
    if (hasColumn.matches) setCurrent(Math.max(0, lastWhere(headings, isReached)))
  })
  useLayoutEffect(() => {
    const [item, column] = [list.current?.children[current], list.current?.closest('nav')]
    if (current > 0 && column && item instanceof HTMLElement)
      column.scrollTop = item.offsetTop - column.clientHeight / 2
  }, [current])

  if (headings.length < 2) return null
  return (
    <nav class="outline" aria-label="Contents">
      <details open={isOpen} onToggle={({ currentTarget }) => setOpen(currentTarget.open)}>
        <summary>Contents</summary>
        <ol ref={list}>
          {isOpen &&
            headings.map(({ level, text, block }, index) => (
              <li key={block} data-level={level}>
                <button
                  type="button"
                  dir="auto"
                  aria-current={index === current ? 'location' : undefined}
                  onClick={() => goTo(map.blocks[block], 'start')}
                >
                  {text}
                </button>
              </li>
            ))}
        </ol>
      </details>
    </nav>
  )
}
