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

export function hostZone(): string {
  const { timeZone } = new Intl.DateTimeFormat().resolvedOptions()
  // ICU reports Etc/Unknown when TZ names no zone, and the clock then runs in UTC.
  return !timeZone || timeZone === 'Etc/Unknown' ? 'UTC' : timeZone
}

type Dates = Report['period']

/** The calendar month that holds the date, or the one that many months later. */
export function monthOf(date: string, later = 0): Dates {
  const [year = 0, month = 0] = date.split('-').map(Number)
  const first = (months: number): string => new Date(Date.UTC(year, month - 1 + months)).toISOString().slice(0, 10)
  return { start: first(later), end: first(later + 1) }
}

/** The week from Monday to Sunday that holds the date, or the one that many weeks later. */
export function weekOf(date: string, later = 0): Dates {
  const start = addDays(date, later * 7 - ((new Date(date).getUTCDay() + 6) % 7))
  return { start, end: addDays(start, 7) }
}

export function isMonth({ start, end }: Dates): boolean {
  return start.endsWith('-01') && end === monthOf(start).end
}

/** The next period of the same length, or with -1 the one before. After a month comes a month. */
export function periodBeside(period: Dates, direction: 1 | -1): Dates {
  if (isMonth(period)) return monthOf(period.start, direction)
  const shift = direction * daysBetween(period.start, period.end)
  return { start: addDays(period.start, shift), end: addDays(period.end, shift) }
}

/** What a period is compared with. If it is not over yet, that is only as many days of the one before. */
export function previousPeriod(period: Dates, today: string): Dates {
  const { start, end } = periodBeside(period, -1)
  if (today < period.start || addDays(today, 1) >= period.end) return { start, end }
  return { start, end: addDays(start, Math.min(daysBetween(period.start, today) + 1, daysBetween(start, end))) }
}
