import type { VNode } from 'preact'
import { useState } from 'preact/hooks'
import { lastWhere } from '../../protocol/binary-search.ts'
import type { Span } from '../../protocol/review/document.ts'
import { beginsAbove, topBarHeight } from '../ui/scroll.ts'
import { recall, remember } from '../ui/storage.ts'
import { toastFailure } from '../ui/toast.ts'
import { loadModule } from '../ui/transport.ts'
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

export function Shortcuts({ map, onStart, onStepThread }: ShortcutProps): VNode {
  // Letters as shortcuts get in the way of speech input.
  const [isOn, setOn] = useState(() => !recall('no-shortcuts'))
  const switchTo = (on: boolean): void => {
    remember('no-shortcuts', on ? undefined : '1')
    setOn(on)
  }
  const showHelp = (): Promise<void> =>
    loadModule(() => import('./shortcut-help.tsx')).then((help) => help.showHelp(isOn, switchTo), toastFailure)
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
    '?': showHelp,
  }
  useDocumentEvent('keydown', (event) => {
    const isElsewhere = (event.target as Element).closest('input, textarea, select, dialog')
    const action = actions[event.key]
    if (!isOn || !action || isElsewhere || event.ctrlKey || event.metaKey || event.altKey) return
    event.preventDefault()
    action()
  })

  return (
    <button type="button" class="quiet keyboard-only" onClick={showHelp}>
      Keyboard shortcuts
    </button>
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
