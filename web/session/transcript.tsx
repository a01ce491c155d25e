import type { VNode } from 'preact'
import { useLayoutEffect, useMemo, useRef, useState } from 'preact/hooks'
import { counted } from '../../protocol/counted.ts'
import type { Item } from '../../protocol/session/model.ts'
import { Icon } from '../ui/icon.tsx'
import { Time } from '../ui/time.tsx'
import { Fold } from './folds.tsx'
import { ItemBody } from './item-body.tsx'
import type { Reader, ScrollTarget } from './reader.ts'

/** What a reader can do with an item. It must be the same object until `threadCounts` changes. */
export interface ItemActions {
  onLink(item: Item): void
  onComment?(item: Item): void
  /** Why a Session that has comments takes no more. */
  closedReason?: string
  onShowThreads?(item: Item): void
  threadCounts?: Map<string, number>
}

/** The indexes of a run of items. `end` is not included. */
type ItemRange = [start: number, end: number]

interface ListProps {
  reader: Reader
  actions: ItemActions
  range: ItemRange
  /** The folds that this list lies within. */
  within?: FoldKind[]
}

type FoldKind = (typeof foldKinds)[number]

// A subagent can have worked on an abandoned branch, so its fold is the inner one.
const foldKinds = ['abandoned', 'subagent'] as const

function foldOf(item: Item | undefined, within: FoldKind[]): FoldKind | undefined {
  return foldKinds.find((kind) => item?.[kind] && !within.includes(kind))
}

const rowsInPage = 30
// Printing draws every page, which would take minutes with more items than this.
const maxPrintedItems = 3000

/** Draws items a page at a time, as each nears the screen. An abandoned branch or a subagent is one folded row. */
export function Transcript({ range: [start, end], ...list }: ListProps): VNode {
  const { reader, within = [] } = list
  const pages = useMemo(() => {
    const rows: ItemRange[] = []
    for (let index = start; index < end; index++) {
      const [item, previous] = [reader.items[index], reader.items[index - 1]]
      const fold = foldOf(item, within)
      const joinsRow =
        fold &&
        index > start &&
        fold === foldOf(previous, within) &&
        item?.[fold] === previous?.[fold] &&
        item?.segment === previous?.segment
      rows.push([joinsRow ? (rows.pop()?.[0] ?? index) : index, index + 1])
    }
    const count = Math.ceil(rows.length / rowsInPage)
    return Array.from({ length: count }, (_, page) => rows.slice(page * rowsInPage, (page + 1) * rowsInPage))
  }, [start, end])
  const targetIndex = reader.indexOf.get(reader.target?.id ?? '') ?? Number.NaN
  return (
    <>
      {pages.map((rows, page) => {
        const [from = 0, to = 0] = [rows[0]?.[0], rows.at(-1)?.[1]]
        const target = from <= targetIndex && targetIndex < to ? reader.target : undefined
        // The last page is always drawn, so that dragging the scroll bar to the bottom reaches the end.
        const isAtEdge = page === 0 || (page === pages.length - 1 && !reader.isLoading)
        return <Page key={from} {...list} rows={rows} target={target} isAtEdge={isAtEdge} />
      })}
    </>
  )
}

interface PageProps extends Omit<ListProps, 'range'> {
  rows: ItemRange[]
  target: ScrollTarget | undefined
  isAtEdge: boolean
}

function Page({ reader, actions, rows, target, within = [], isAtEdge }: PageProps): VNode {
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

  const row = ([start, end]: ItemRange): VNode[] => {
    const [item, previous] = [reader.items[start] as Item, reader.items[start - 1]]
    const targetIndex = reader.indexOf.get(target?.id ?? '') ?? -1
    const own = start <= targetIndex && targetIndex < end ? target : undefined
    const label = reader.header.segments[item.segment]?.label ?? 'Segment'
    const heading =
      within.length === 0 && item.segment !== previous?.segment ? [<h2 key={`h${start}`}>{label}</h2>] : []
    const kind = foldOf(item, within)
    if (!kind) {
      const namesSpeaker = spokenKinds.includes(item.kind) && (heading.length > 0 || !continues(previous, item))
      return [
        ...heading,
        <ItemView key={start} item={item} actions={actions} namesSpeaker={namesSpeaker} target={own} />,
      ]
    }
    const threadCount = reader.items
      .slice(start, end)
      .reduce((sum, { id }) => sum + (actions.threadCounts?.get(id) ?? 0), 0)
    const summary = (
      <>
        {kind === 'abandoned' ? (
          'Abandoned branch'
        ) : (
          <>
            Subagent · <bdi>{item.subagent}</bdi>
          </>
        )}{' '}
        · {counted(end - start, 'step')}{' '}
        {threadCount > 0 && <span class="badge thread-count">{counted(threadCount, 'thread')}</span>}
      </>
    )
    const fold = (
      <div key={start} class={kind}>
        <Fold openFor={own} summary={summary}>
          {() => <Transcript reader={reader} actions={actions} range={[start, end]} within={[...within, kind]} />}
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
  const isSameTurn = previous?.speaker === item.speaker && foldKinds.every((kind) => previous[kind] === item[kind])
  return isSameTurn && spokenKinds.includes(previous.kind) && item.kind !== 'user'
}

interface ItemProps {
  item: Item
  actions: ItemActions
  namesSpeaker: boolean
  target: ScrollTarget | undefined
}

function ItemView({ item, actions, namesSpeaker, target }: ItemProps): VNode {
  const threadCount = actions.threadCounts?.get(item.id)
  const isCurrent = target && target.top === undefined
  return (
    <div class="item" data-item={item.id} data-kind={item.kind} aria-current={isCurrent || undefined} tabIndex={-1}>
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
        {actions.closedReason && <span class="hint">{actions.closedReason}</span>}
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
          {counted(threadCount, 'thread')}
        </button>
      )}
    </div>
  )
}
