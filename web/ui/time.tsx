import type { VNode } from 'preact'

const thisYear = new Date().getFullYear()
const formats = new Map<boolean, Intl.DateTimeFormat>()

/** "4 Jan, 10:52" in the reader's own locale and zone, with the year if it is another. */
export function formatTime(iso: string): string {
  const date = new Date(iso)
  const isThisYear = date.getFullYear() === thisYear
  const year = isThisYear ? undefined : 'numeric'
  const format =
    formats.get(isThisYear) ??
    new Intl.DateTimeFormat(undefined, { year, month: 'short', day: 'numeric', hour: 'numeric', minute: '2-digit' })
  formats.set(isThisYear, format)
  return Number.isNaN(date.getTime()) ? iso : format.format(date)
}

export function Time({ iso }: { iso: string }): VNode {
  return <time dateTime={iso}>{formatTime(iso)}</time>
}
