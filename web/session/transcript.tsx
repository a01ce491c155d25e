import type { VNode } from 'preact'
import { useLayoutEffect, useMemo, useRef, useState } from 'preact/hooks'
import type { Item } from '../../protocol/session/model.ts'
import { Icon } from '../ui/icon.tsx'
import { Time } from '../ui/time.tsx'
import { Fold } from './folds.tsx'
import { ItemBody } from './item-body.tsx'
import type { Reader, Target } from './reader.ts'
import { reveal } from './reveal.ts'

/** What a reader can do with an item. It must be the same object until `threadCounts` changes. */
export interface ItemActions {
  onLink(item: Item): void
  onComment?(item: Item): void
  onShowThreads?(item: Item): void
  threadCounts?: Map<string, number>
}

/** Items `start` to `end`, the last not included. */
type Stretch = [start: number, end: number]

interface ListProps {
  reader: Reader
  actions: ItemActions
  stretch: Stretch
  isAbandoned?: boolean
}

const rowsInPage = 30
// Printing draws every page, which beyond this would take minutes.
const maxPrintedItems = 3000

/** Draws items a page at a time, as each nears the screen. A run of abandoned ones is one row, folded. */
export function Transcript({ reader, actions, stretch: [start, end], isAbandoned }: ListProps): VNode {
  const pages = useMemo(() => {
    const rows: Stretch[] = []
    for (let index = start; index < end; index++) {
      const [item, previous] = [reader.items[index], reader.items[index - 1]]
      const goesOn = !isAbandoned && item?.abandoned && previous?.abandoned && item.segment === previous.segment
      rows.push([goesOn ? (rows.pop()?.[0] ?? index) : index, index + 1])
    }
    const count = Math.ceil(rows.length / rowsInPage)
    return Array.from({ length: count }, (_, page) => rows.slice(page * rowsInPage, (page + 1) * rowsInPage))
  }, [start, end])
  const targetIndex = reader.indexOf.get(reader.target?.id ?? '') ?? Number.NaN
  return (
    <>
      {pages.map((rows, page) => {
        const [from = 0, to = 0] = [rows[0]?.[0], pages[page + 1]?.at(-1)?.[1] ?? end]
        // The page before the target's is drawn too, or it would push the target down as it came into view.
        const target = from <= targetIndex && targetIndex < to ? reader.target : undefined
        // So is the last one, or the End key would stop short of the end.
        const isAtEdge = page === 0 || (page === pages.length - 1 && !reader.isLoading)
        return <Page key={from} {...{ reader, actions, rows, target, isAbandoned, isAtEdge }} />
      })}
    </>
  )
}

interface PageProps extends Omit<ListProps, 'stretch'> {
  rows: Stretch[]
  target: Target | undefined
  isAtEdge: boolean
}

function Page({ reader, actions, rows, target, isAbandoned, isAtEdge }: PageProps): VNode {
  const holder = useRef<HTMLDivElement>(null)
  const [wasNear, setNear] = useState(false)
  const isDrawn = wasNear || isAtEdge || Boolean(target)
  useLayoutEffect(() => {
    if (isDrawn || !holder.current) return void setNear(true)
    const observer = new IntersectionObserver((entries) => entries.some((it) => it.isIntersecting) && setNear(true), {
      rootMargin: '1500px',
    })
    observer.observe(holder.current)
    const beforePrint = (): void => setNear(reader.items.length <= maxPrintedItems)
    addEventListener('beforeprint', beforePrint)
    return () => {
      observer.disconnect()
      removeEventListener('beforeprint', beforePrint)
    }
  }, [isDrawn])

  const row = ([start, end]: Stretch): VNode[] => {
    const [item, previous] = [reader.items[start] as Item, reader.items[start - 1]]
    const targetIndex = reader.indexOf.get(target?.id ?? '') ?? -1
    const own = start <= targetIndex && targetIndex < end ? target : undefined
    const label = reader.header.segments[item.segment]?.label ?? 'Segment'
    const heading = !isAbandoned && item.segment !== previous?.segment ? [<h2 key={`h${start}`}>{label}</h2>] : []
    if (isAbandoned || !item.abandoned) {
      const namesSpeaker = spokenKinds.includes(item.kind) && (heading.length > 0 || !continues(previous, item))
      return [...heading, <ItemView key={start} {...{ item, actions, namesSpeaker }} index={start} target={own} />]
    }
    const fold = (
      <div key={start} class="abandoned">
        <Fold openFor={own} summary={`Abandoned branch · ${end - start} ${end - start === 1 ? 'step' : 'steps'}`}>
          {() => <Transcript {...{ reader, actions }} stretch={[start, end]} isAbandoned />}
        </Fold>
      </div>
    )
    return [...heading, fold]
  }
  return useMemo(
    () => (
      <div ref={holder} class={target ? 'page targeted' : 'page'}>
        {isDrawn && rows.flatMap(row)}
      </div>
    ),
    [isDrawn, rows.at(-1)?.[1], target, actions],
  )
}

const spokenKinds: Item['kind'][] = ['user', 'assistant', 'thinking', 'tool']

function continues(previous: Item | undefined, item: Item): boolean {
  const isSameTurn = previous?.speaker === item.speaker && previous.abandoned === item.abandoned
  return isSameTurn && spokenKinds.includes(previous.kind) && item.kind !== 'user'
}

interface ItemProps {
  item: Item
  index: number
  actions: ItemActions
  namesSpeaker: boolean
  target: Target | undefined
}

function ItemView({ item, index, actions, namesSpeaker, target }: ItemProps): VNode {
  const element = useRef<HTMLDivElement>(null)
  useLayoutEffect(() => {
    if (target && element.current) reveal(element.current, target)
    return target && (() => void CSS.highlights?.delete('found'))
  }, [target])
  const threadCount = actions.threadCounts?.get(item.id)
  return (
    <div
      ref={element}
      class="item"
      data-kind={item.kind}
      data-index={index}
      aria-current={target && true}
      tabIndex={-1}
    >
      {namesSpeaker && (
        <p class="speaker">
          <strong>
            <bdi>{item.speaker}</bdi>
          </strong>{' '}
          <span class="hint">
            {item.time && <Time iso={item.time} />}
            {item.kind === 'assistant' && item.model && ` · ${item.model}`}
          </span>
        </p>
      )}
      <div class="item-body">
        <ItemBody item={item} target={target} />
      </div>
      <div class="item-actions">
        {actions.onComment && (
          <button
            type="button"
            class="quiet"
            aria-label="Comment on this message"
            onClick={() => actions.onComment?.(item)}
          >
            <Icon name="comment" />
          </button>
        )}
        <button type="button" class="quiet" aria-label="Link to this message" onClick={() => actions.onLink(item)}>
          <Icon name="link" />
        </button>
      </div>
      {threadCount && (
        <button type="button" class="quiet thread-count" onClick={() => actions.onShowThreads?.(item)}>
          <Icon name="comment" />
          {threadCount} {threadCount === 1 ? 'thread' : 'threads'}
        </button>
      )}
    </div>
  )
}
