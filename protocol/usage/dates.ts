// Calendar dates, as YYYY-MM-DD.
import type { Report } from './report.ts'

export const dayMs = 86_400_000
/** Since 1980, midnight has fallen on a quarter-hour in every time zone. */
export const quarterHourMs = 900_000

export function addDays(date: string, days: number): string {
  return new Date(Date.parse(date) + days * dayMs).toISOString().slice(0, 10)
}

export function daysBetween(start: string, end: string): number {
  return (Date.parse(end) - Date.parse(start)) / dayMs
}

// Intl also takes offsets, which need not be whole quarter-hours, and ambiguous abbreviations: it reads BST as Dhaka.
const notIana = /^(?:[+\u2212-].*|(?!GMT|UCT|[CEMW]ET|[EHM]ST)[A-Z]{2}T)$/i

/** Returns a function that gives the date in that zone at a time. Throws a RangeError if there is no such zone. */
export function calendarOf(timeZone: string): (time: Date | number) => string {
  if (notIana.test(timeZone)) throw new RangeError(`${timeZone} is no IANA time zone`)
  // Swedish dates are ISO dates.
  return new Intl.DateTimeFormat('sv-SE', { timeZone, year: 'numeric', month: '2-digit', day: '2-digit' }).format
}

/** The period of the same length that ends where this one starts. */
export function previousPeriod({ start, end }: Report['period']): Report['period'] {
  return { start: addDays(start, -daysBetween(start, end)), end: start }
}
