import type { VNode } from 'preact'
import { useEffect, useState } from 'preact/hooks'
import { textsOf } from './item-text.ts'
import type { Reader } from './reader.ts'

const typingPauseMs = 200

/** Looks through all of the Session, which the browser's own search cannot: most of it is folded or not yet drawn. */
export function Search({ reader }: { reader: Reader }): VNode {
  const [query, setQuery] = useState('')
  const [found, setFound] = useState<{ ids: string[]; at: number; pattern: RegExp }>()
  const show = (next: typeof found): void => {
    setFound(next)
    const id = next?.ids[next.at]
    if (id || reader.target?.pattern) reader.goTo(id ? { id, pattern: next?.pattern } : undefined)
  }
  useEffect(() => {
    const timer = setTimeout(() => {
      const pattern = new RegExp(query.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&'), 'iu')
      const hasIt = (text: string): boolean => pattern.test(text)
      const ids = query.trim() && reader.items.filter((item) => textsOf(item).some(hasIt)).map(({ id }) => id)
      show(ids ? { ids, at: 0, pattern } : undefined)
    }, typingPauseMs)
    return () => clearTimeout(timer)
  }, [query, reader.isLoading])

  const step = (by: number): void => {
    if (found?.ids.length) show({ ...found, at: (found.at + by + found.ids.length) % found.ids.length })
  }
  return (
    <search class="row search">
      <input
        type="search"
        class="grow"
        aria-label="Search this Session"
        placeholder="Search"
        maxLength={200}
        onInput={({ currentTarget }) => setQuery(currentTarget.value)}
        onKeyDown={({ key, shiftKey }) => key === 'Enter' && step(shiftKey ? -1 : 1)}
      />
      <span class="hint" role="status">
        {found && (found.ids.length ? `${found.at + 1} of ${found.ids.length}` : 'None')}
      </span>
      {found?.ids[1] && (
        <>
          <button type="button" class="quiet" aria-label="Previous match" onClick={() => step(-1)}>
            ↑
          </button>
          <button type="button" class="quiet" aria-label="Next match" onClick={() => step(1)}>
            ↓
          </button>
        </>
      )}
    </search>
  )
}
