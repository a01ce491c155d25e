import type { VNode } from 'preact'
import { useState } from 'preact/hooks'
import { lastWhere } from '../../protocol/binary-search.ts'
import type { Span } from '../../protocol/review/document.ts'
import { Dialog } from '../ui/dialog.tsx'
import { beginsAbove, topBarHeight } from '../ui/scroll.ts'
import { recall, remember } from '../ui/storage.ts'
import { useDocumentEvent } from '../ui/use-document-event.ts'
import { selectedSpan } from './text/comment-tools.tsx'
import { goTo } from './text/go-to.ts'
import type { TextMap } from './text/text-map.ts'

interface ShortcutProps {
  map: TextMap
  /** Without a span, the comment is on the whole Plan. */
  onStart(span: Span | undefined, isSuggestion: boolean): void
  onStepThread(step: number): void
}

const help = [
  ['j / k', 'Next or previous block; in a comparison, next or previous change'],
  ['n / p', 'Next or previous comment'],
  ['c', 'Comment on the selection, else the block, else the whole Plan'],
  ['s', 'Suggest other text for the selection or block'],
  ['Ctrl or ⌘ + Enter', 'Post'],
  ['Esc', 'Cancel a draft'],
]

export function Shortcuts({ map, onStart, onStepThread }: ShortcutProps): VNode {
  const [showsHelp, setShowsHelp] = useState(false)
  // Letters as shortcuts get in the way of speech input.
  const [isOn, setOn] = useState(() => !recall('no-shortcuts'))
  const target = (): Span | undefined => {
    const block = map.blockAround(document.activeElement)
    return selectedSpan(map) ?? (block && map.spanOfBlock(block))
  }
  const actions: Record<string, () => unknown> = {
    j: () => stepBlock(map, 1),
    k: () => stepBlock(map, -1),
    n: () => onStepThread(1),
    p: () => onStepThread(-1),
    c: () => onStart(target(), false),
    s: () => target() && onStart(target(), true),
    '?': () => setShowsHelp(true),
  }
  useDocumentEvent('keydown', (event) => {
    const isElsewhere = (event.target as Element).closest('input, textarea, select, dialog')
    const action = actions[event.key]
    if (!isOn || !action || isElsewhere || event.ctrlKey || event.metaKey || event.altKey) return
    event.preventDefault()
    action()
  })
  const toggle = (): void => {
    remember('no-shortcuts', isOn ? '1' : undefined)
    setOn(!isOn)
  }

  return (
    <>
      <button type="button" class="quiet keyboard-only" onClick={() => setShowsHelp(true)}>
        Keyboard shortcuts
      </button>
      {showsHelp && (
        <Dialog title="Keyboard shortcuts" onClose={() => setShowsHelp(false)}>
          <dl class="keys">
            {help.map(([keys, meaning]) => (
              <div key={keys}>
                <dt>
                  <kbd>{keys}</kbd>
                </dt>
                <dd>{meaning}</dd>
              </div>
            ))}
          </dl>
          <label>
            <input type="checkbox" checked={isOn} onChange={toggle} /> Use single letters as shortcuts
          </label>
        </Dialog>
      )}
    </>
  )
}

function stepBlock(map: TextMap, step: number): void {
  const changes = [...map.root.querySelectorAll<HTMLElement>('[data-change]')]
  const stops = changes.length > 0 ? changes : map.blocks
  const focused = stops.indexOf(document.activeElement as HTMLElement)
  const firstInView = (): number => lastWhere(stops, (stop) => beginsAbove(stop, topBarHeight)) + 1
  getSelection()?.removeAllRanges()
  goTo(stops[focused < 0 ? firstInView() : focused + step], 'nearest')
}
