import type { CSSProperties, VNode } from 'preact'
import { useLayoutEffect, useRef, useState } from 'preact/hooks'
import type { Span } from '../../../protocol/review/document.ts'
import { Icon } from '../../ui/icon.tsx'
import { useDocumentEvent } from '../../ui/use-document-event.ts'
import type { TextMap } from './text-map.ts'

interface ToolsProps {
  map: TextMap
  onStart(span: Span, isSuggestion: boolean): void
}

export function selectedSpan(map: TextMap): Span | undefined {
  const selection = getSelection()
  return selection && !selection.isCollapsed ? map.spanOf(selection.getRangeAt(0)) : undefined
}

/** Offers a comment on the selection, else on the block that is tapped, focused or under the mouse. */
export function CommentTools({ map, onStart }: ToolsProps): VNode {
  const origin = useRef<HTMLDivElement>(null)
  const [selected, setSelected] = useState<Span>()
  const [block, setBlock] = useState<{ element: HTMLElement; isTapped: boolean }>()
  const [isDragging, setDragging] = useState(false)
  const pointer = useRef({ isTouch: false, isOnTools: false })
  const forget = (): void => {
    setSelected(undefined)
    setBlock(undefined)
  }
  // Replacing the text ends a selection without an event, and its offsets would mean other words in the new text.
  useLayoutEffect(forget, [map])

  const pointAt = (target: unknown, isTapped: boolean): void => {
    const element = map.blockAround(target)
    if (element) setBlock({ element, isTapped })
  }
  useDocumentEvent('selectionchange', () => {
    const span = selectedSpan(map)
    // A finger on a button clears the selection before the click arrives.
    if (span || !pointer.current.isOnTools) setSelected(span)
  })
  useDocumentEvent('pointerdown', ({ pointerType, target }) => {
    const isOnTools = Boolean(origin.current?.contains(target as Node))
    pointer.current = { isTouch: pointerType !== 'mouse', isOnTools }
    setDragging(pointerType === 'mouse' && !isOnTools)
  })
  useDocumentEvent('submit', forget)
  useDocumentEvent('pointerup', () => setDragging(false))
  useDocumentEvent('keydown', () => {
    pointer.current = { isTouch: false, isOnTools: false }
  })
  useDocumentEvent('pointerover', ({ pointerType, target }) => pointerType === 'mouse' && pointAt(target, false))
  useDocumentEvent('focusin', ({ target }) => pointer.current.isTouch || pointAt(target, false))
  useDocumentEvent('click', ({ target, defaultPrevented }) => {
    if (!pointer.current.isTouch || pointer.current.isOnTools) return
    setBlock(undefined)
    // While a draft is on screen, a tap on the text is meant to put the keyboard away.
    if (defaultPrevented || document.querySelector('.composer')?.getClientRects().length) return
    if (map.blockAround(target) !== block?.element && !(target as Element).closest('a, summary')) pointAt(target, true)
  })

  const blockSpan = block && map.spanOfBlock(block.element)
  const span = selected ?? (block?.isTapped ? blockSpan : undefined)
  const start = (about: Span, isSuggestion: boolean) => (): void => {
    pointer.current.isOnTools = false
    forget()
    onStart(about, isSuggestion)
  }
  const place = (x: number, y: number, height = 0): CSSProperties => {
    const { left = 0, top = 0 } = origin.current?.getBoundingClientRect() ?? {}
    return { '--x': `${x - left}px`, '--y': `${y - top}px`, '--height': `${height}px` }
  }
  const keepSelection = (event: Event): void => event.preventDefault()
  const end = span && map.rectsOf({ start: span.end - 1, end: span.end }).at(-1)
  const box = !selected && block && (block.element.closest('figure') ?? block.element).getBoundingClientRect()

  return (
    <div ref={origin} class="tools">
      {span && !isDragging && (
        <div class="selection-tools row" style={place(end?.right ?? 0, end?.bottom ?? 0)}>
          <button type="button" class="primary" onMouseDown={keepSelection} onClick={start(span, false)}>
            <Icon name="comment" />
            {selected ? 'Comment' : 'Comment on this block'}
          </button>
          <button type="button" onMouseDown={keepSelection} onClick={start(span, true)}>
            <Icon name="pen" />
            Suggest
          </button>
        </div>
      )}
      {box && blockSpan && (
        <div class="block-tools" style={place(0, box.top, box.height)}>
          {!block.isTapped && (
            <button type="button" class="quiet" aria-label="Comment on this block" onClick={start(blockSpan, false)}>
              <Icon name="plus" />
            </button>
          )}
        </div>
      )}
    </div>
  )
}
