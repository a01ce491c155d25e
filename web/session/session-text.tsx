import type { ComponentChildren, VNode } from 'preact'
import { useMemo, useState } from 'preact/hooks'
import { Outline, outlineColumn, readingLine } from '../space/outline.tsx'
import { useDocumentEvent } from '../ui/use-document-event.ts'
import { excerptOf } from './item-text.ts'
import { Overview } from './overview.tsx'
import type { Reader } from './reader.ts'
import { type ItemActions, Transcript } from './transcript.tsx'
import { usePlace } from './use-place.ts'

interface SessionTextProps {
  reader: Reader
  actions: ItemActions
  above?: ComponentChildren
  below: ComponentChildren
}

/** The outline and the main column, which a shared Session and an exported file have in common. */
export function SessionText({ reader, actions, above, below }: SessionTextProps): VNode {
  usePlace(reader)
  // A link such as "#setup" in a message would replace the fragment, and the key with it.
  useDocumentEvent('click', (event) => (event.target as Element).closest('a[href^="#"]') && event.preventDefault())
  return (
    <>
      <SessionOutline reader={reader} />
      <main>
        {above}
        <Overview header={reader.header} />
        <article class="transcript" aria-label="The Session" aria-busy={reader.isLoading}>
          <Transcript reader={reader} actions={actions} range={[0, reader.shownCount]} />
        </article>
        <LoadingState reader={reader} />
        {below}
      </main>
    </>
  )
}

/** Says what is missing. A notice stays on screen, wherever the reader is. */
function LoadingState({ reader }: { reader: Reader }): VNode | null {
  const { failure, isLoading, target } = reader
  if (failure) {
    return (
      <div class="notice bad row pinned" role="alert">
        <span class="grow">Only part of this Session is shown. {failure}</span>
        <button type="button" onClick={() => reader.load()}>
          Try again
        </button>
      </div>
    )
  }
  if (!target || reader.indexOf.has(target.id)) return isLoading ? <p class="hint">Loading the rest…</p> : null
  const destination = target.top === undefined ? 'the linked message' : 'where you were'
  return (
    <p class="notice pinned" role="status">
      {isLoading ? `Loading as far as ${destination}…` : 'The linked message is not here.'}
    </p>
  )
}

// A Session with more prompts than this lists every second one, or every third, and so on.
const maxListedPrompts = 1000

function SessionOutline({ reader }: { reader: Reader }): VNode {
  const entries = useMemo(() => {
    const prompts = reader.items.filter(({ kind, abandoned, subagent }) => kind === 'user' && !abandoned && !subagent)
    const step = Math.ceil(prompts.length / maxListedPrompts)
    const listed = new Set(prompts.filter((_, index) => index % step === 0))
    const all = reader.items.flatMap((item, index) => {
      const place = { id: item.id, index }
      const label = reader.header.segments[item.segment]?.label ?? 'Segment'
      const segment = item.segment === reader.items[index - 1]?.segment ? [] : [{ ...place, level: 2, text: label }]
      return listed.has(item) ? [...segment, { ...place, level: 3, text: excerptOf(item, 50) }] : segment
    })
    return all.slice(0, 2 * maxListedPrompts)
  }, [reader.shownCount])
  const [current, setCurrent] = useState(0)
  useDocumentEvent('scroll', () => {
    const item = outlineColumn.matches && document.elementFromPoint(innerWidth / 2, readingLine)?.closest('.item')
    const reached = item instanceof HTMLElement ? reader.indexOf.get(item.dataset.item ?? '') : undefined
    if (reached !== undefined) setCurrent(entries.findLastIndex(({ index }) => index <= reached))
  })
  return <Outline entries={entries} current={current} onPick={({ id }) => reader.goTo({ id })} />
}
