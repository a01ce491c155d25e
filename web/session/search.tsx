import type { VNode } from 'preact'
import { useEffect, useState } from 'preact/hooks'
import { findMatches, type Match, maxMatches, patternOf } from './matches.ts'
import type { Reader } from './reader.ts'
import { clearMarks } from './reveal.ts'

const typingPauseMs = 200

interface Results {
  query: string
  matches: Match[]
  /** The index of the match that is shown. */
  at: number
  /** True if a part of the Session was not searched. */
  isPartial: boolean
}

/** Looks through all of the Session, which the browser's own search cannot: most of it is folded or not yet drawn. */
export function Search({ reader }: { reader: Reader }): VNode {
  const [query, setQuery] = useState('')
  const [results, setResults] = useState<Results>()
  const show = (next: Results, staysPut = false): void => {
    setResults(next)
    const match = next.matches[next.at]
    if (match) reader.goTo({ id: match.itemId, match, pattern: patternOf(next.query), staysPut })
    else clearMarks()
  }
  useEffect(() => {
    if (!query.trim()) {
      setResults(undefined)
      return clearMarks()
    }
    const search = new AbortController()
    const timer = setTimeout(async () => {
      const wasLoaded = reader.isComplete
      const matches = await findMatches(reader.items, patternOf(query), search.signal)
      if (search.signal.aborted) return
      const isEdit = results && (query.includes(results.query) || results.query.includes(query))
      const at = isEdit ? nearestIndex(matches, reader.target?.match) : 0
      // The page stays where it is while the reader deletes the words, or more of the Session arrives.
      const staysPut = Boolean(results?.matches.length) && results?.query.startsWith(query)
      show({ query, matches, at, isPartial: !wasLoaded || matches.length === maxMatches }, staysPut)
    }, typingPauseMs)
    return () => {
      clearTimeout(timer)
      search.abort()
    }
  }, [query, reader.isLoading])

  const current = results?.query === query ? results : undefined
  const count = current?.matches.length ?? 0
  const step = (by: number): void => {
    if (current && count > 0) show({ ...current, at: (current.at + by + count) % count })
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
        {query.trim() && (current ? summaryOf(current) : '…')}
      </span>
      {Boolean(results?.matches.length) && (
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

function summaryOf({ matches, at, isPartial }: Results): string {
  if (matches.length === 0) return isPartial ? 'None so far' : 'None'
  return `${at + 1} of ${matches.length}${isPartial ? '+' : ''}`
}

/** The match that is closest to the one on screen, in the same text, so that editing the words does not move the page. */
function nearestIndex(matches: Match[], shown: Match | undefined): number {
  const distances = matches.map(({ itemId, textIndex, start }) =>
    itemId === shown?.itemId && textIndex === shown.textIndex ? Math.abs(start - shown.start) : Number.MAX_VALUE,
  )
  return Math.max(0, distances.indexOf(distances.reduce((a, b) => Math.min(a, b), Number.MAX_VALUE)))
}
