import type { ComponentChildren, VNode } from 'preact'
import { useMemo, useState } from 'preact/hooks'
import { Outline, outlineColumn, readingLine } from '../space/outline.tsx'
import { useDocumentEvent } from '../ui/use-document-event.ts'
import { excerptOf } from './item-text.ts'
import { Overview } from './overview.tsx'
import type { Reader } from './reader.ts'
import { type ItemActions, Transcript } from './transcript.tsx'

interface SessionTextProps {
  reader: Reader
  actions: ItemActions
  above?: ComponentChildren
  below: ComponentChildren
}

/** The outline and the main column, which a shared Session and an exported file have in common. */
export function SessionText({ reader, actions, above, below }: SessionTextProps): VNode {
  const { header, shownCount, isLoading, failure, target } = reader
  // A link such as "#setup" in a message would replace the fragment, and the key with it.
  useDocumentEvent('click', (event) => (event.target as Element).closest('a[href^="#"]') && event.preventDefault())
  return (
    <>
      <SessionOutline reader={reader} />
      <main>
        {above}
        {failure && (
          <p class="notice bad" role="alert">
            Only part of this Session is shown. {failure}
          </p>
        )}
        {target?.id && !reader.indexOf.has(target.id) && (
          <p class="notice" role="status">
            {isLoading ? 'Loading as far as the linked message…' : 'The linked message is not here.'}
          </p>
        )}
        {useMemo(
          () => (
            <Overview header={header} />
          ),
          [],
        )}
        <article class="transcript" aria-label="The Session" aria-busy={isLoading}>
          <Transcript reader={reader} actions={actions} stretch={[0, shownCount]} />
        </article>
        {isLoading && <p class="hint">Loading the rest…</p>}
        {below}
      </main>
    </>
  )
}

// With more prompts than this, a list of them is no quicker to scan than the Session.
const maxListedPrompts = 300

function SessionOutline({ reader }: { reader: Reader }): VNode {
  const entries = useMemo(() => {
    const all = reader.items.flatMap((item, index) => {
      const place = { id: item.id, index }
      const label = reader.header.segments[item.segment]?.label ?? 'Segment'
      const segment = item.segment === reader.items[index - 1]?.segment ? [] : [{ ...place, level: 2, text: label }]
      const isPrompt = item.kind === 'user' && !item.abandoned
      return isPrompt ? [...segment, { ...place, level: 3, text: excerptOf(item, 50) }] : segment
    })
    return all.length > maxListedPrompts ? all.filter(({ level }) => level === 2).slice(0, maxListedPrompts) : all
  }, [reader.shownCount])
  const [current, setCurrent] = useState(0)
  useDocumentEvent('scroll', () => {
    const item = outlineColumn.matches && document.elementFromPoint(innerWidth / 2, readingLine)?.closest('.item')
    if (item instanceof HTMLElement)
      setCurrent(entries.findLastIndex(({ index }) => index <= Number(item.dataset.index)))
  })
  return <Outline entries={entries} current={current} onPick={({ id }) => reader.goTo({ id })} />
}
