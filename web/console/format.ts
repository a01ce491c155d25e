import { sourceLabel } from '../../protocol/usage/shown.ts'

export { counted } from '../../protocol/counted.ts'
export { formatShare, formatUsd } from '../../protocol/usage/shown.ts'

// The console's words are English, so its figures are too: "1,234" must not be read as a fraction.
const whole = new Intl.NumberFormat('en')
const compact = new Intl.NumberFormat('en', { notation: 'compact', maximumSignificantDigits: 3 })
const shortDay = new Intl.DateTimeFormat('en', { timeZone: 'UTC', month: 'short', day: 'numeric' })
const longDay = new Intl.DateTimeFormat('en', { timeZone: 'UTC', weekday: 'short', month: 'short', day: 'numeric' })
const days = new Intl.DateTimeFormat('en', { timeZone: 'UTC', dateStyle: 'medium' })
const ago = new Intl.RelativeTimeFormat('en')

export const formatCount = (value: number): string => whole.format(value)
export const formatCompact = (value: number): string => compact.format(value)
export const formatTokens = (value: number): string => (value < 1e6 ? whole : compact).format(value)

export const formatShortDay = (date: string): string => shortDay.format(new Date(date))
export const formatDay = (date: string): string => longDay.format(new Date(date))
export const formatDays = (first: string, last: string): string => days.formatRange(new Date(first), new Date(last))

/** Writes a time such as "3 hours ago" or "in 7 days". */
export function formatRelative(iso: string, now: number): string {
  const minutes = (Date.parse(iso) - now) / 60_000
  if (Math.abs(minutes) < 1) return 'just now'
  if (Math.abs(minutes) < 90) return ago.format(Math.round(minutes), 'minute')
  if (Math.abs(minutes) < 36 * 60) return ago.format(Math.round(minutes / 60), 'hour')
  return ago.format(Math.round(minutes / (24 * 60)), 'day')
}

/** Projects of one name are told apart by their person. */
export function labelOf({ name, person, source }: { name: string; person: { name: string }; source?: string }): string {
  return source && source !== 'wld' ? `${name} (${person.name}, ${sourceLabel(source)})` : `${name} (${person.name})`
}
