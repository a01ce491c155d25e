import type { ComponentChildren, VNode } from 'preact'
import { useState } from 'preact/hooks'
import { formatTime } from '../ui/time.tsx'
import { formatCount, formatRelative } from './format.ts'

interface CardProps {
  title: string
  badge?: string
  /** Controls that stand beside the title. */
  aside?: ComponentChildren
  children: ComponentChildren
}

export function Card({ title, badge, aside, children }: CardProps): VNode {
  return (
    <section class="card stack" aria-label={title}>
      <div class="row card-head">
        <h2>
          {title} {badge && <span class="badge">{badge}</span>}
        </h2>
        {aside}
      </div>
      {children}
    </section>
  )
}

export interface Column<T> {
  title: string
  cell(row: T): ComponentChildren
  /** `figure` aligns right, `unbroken` stays on one line, and `minor` is left out on a phone. */
  class?: string
  /** With this, a click on the title sorts the rows: numbers from the highest, and text from A. */
  sortBy?(row: T): number | string
  /** Says that the rows are given in this column's order. */
  isSortedFirst?: boolean
}

interface TableProps<T> {
  label: string
  /** The first cell is the row's heading. */
  columns: Column<T>[]
  /** While they are undefined, as when they load, nothing is shown. */
  rows: T[] | undefined
  /** By default, a row is known by its `id`. */
  keyOf?(row: T): string
  /** The buttons at the end of a row. */
  actions?(row: T): ComponentChildren
  /** How many rows show until the user asks for all. */
  limit?: number
  empty?: string
  /** On a phone each row becomes a block of labelled lines. */
  stacks?: boolean
}

const idOf = (row: unknown): string => (row as { id: string }).id

export function Table<T>(props: TableProps<T>): VNode | undefined {
  const { label, columns, rows, keyOf = idOf, actions, limit = Number.POSITIVE_INFINITY, empty, stacks } = props
  const [showsAll, setShowsAll] = useState(false)
  const [order, setOrder] = useState({ title: columns.find((it) => it.isSortedFirst)?.title, isReversed: false })
  if (!rows?.length) return rows && <p class="hint">{empty}</p>
  const [first, ...rest] = columns
  const sortBy = columns.find(({ title }) => title === order.title)?.sortBy
  const isAscending = (typeof sortBy?.(rows[0] as T) === 'string') !== order.isReversed
  const sorted = sortBy ? rows.toSorted((a, b) => compare(sortBy(a), sortBy(b)) * (isAscending ? 1 : -1)) : rows
  const sortAt = (title: string): void => setOrder({ title, isReversed: title === order.title && !order.isReversed })
  return (
    <>
      <table aria-label={label} class={stacks ? 'stacks' : undefined}>
        <thead>
          <tr>
            {columns.map((column) => (
              <th
                key={column.title}
                scope="col"
                class={column.class}
                aria-sort={column.title === order.title ? (isAscending ? 'ascending' : 'descending') : undefined}
              >
                {column.sortBy ? (
                  <button type="button" class="as-link" onClick={() => sortAt(column.title)}>
                    {column.title}
                  </button>
                ) : (
                  column.title
                )}
              </th>
            ))}
            {actions && (
              <th scope="col" class="actions">
                <span class="unseen">Actions</span>
              </th>
            )}
          </tr>
        </thead>
        <tbody>
          {(showsAll ? sorted : sorted.slice(0, limit)).map((row) => (
            <tr key={keyOf(row)}>
              <th scope="row" class={first?.class}>
                {first?.cell(row)}
              </th>
              {rest.map((column) => (
                <td key={column.title} class={column.class} data-title={column.title}>
                  {column.cell(row)}
                </td>
              ))}
              {actions && <td class="actions">{actions(row)}</td>}
            </tr>
          ))}
        </tbody>
      </table>
      {rows.length > limit && (
        <button type="button" class="quiet more" onClick={() => setShowsAll(!showsAll)}>
          {showsAll ? 'Show fewer' : `Show all ${formatCount(rows.length)}`}
        </button>
      )}
    </>
  )
}

function compare(a: number | string, b: number | string): number {
  return typeof a === 'string' ? a.localeCompare(String(b)) : a - Number(b)
}

export function When({ iso, otherwise = 'never' }: { iso: string | null; otherwise?: string }): VNode {
  if (!iso) return <span class="faint">{otherwise}</span>
  return (
    <time dateTime={iso} title={formatTime(iso)}>
      {formatRelative(iso, Date.now())}
    </time>
  )
}

interface RowButtonProps {
  verb: string
  /** Names what the button acts on, for screen readers. */
  object: string
  isDangerous?: boolean
  onClick(): void
}

export function RowButton({ verb, object, isDangerous, onClick }: RowButtonProps): VNode {
  return (
    <button
      type="button"
      class={isDangerous ? 'quiet risky' : 'quiet'}
      aria-label={`${verb} ${object}`}
      onClick={onClick}
    >
      {verb}
    </button>
  )
}

/** A fact without a value is left out. */
export function Facts({ facts }: { facts: [string, ComponentChildren][] }): VNode {
  return (
    <dl class="facts-list">
      {facts
        .filter(([, value]) => value !== undefined)
        .map(([name, value]) => (
          <div key={name}>
            <dt>{name}</dt>
            <dd>{value}</dd>
          </div>
        ))}
    </dl>
  )
}
