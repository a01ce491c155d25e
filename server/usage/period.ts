import { Refusal } from '../../protocol/errors.ts'
import { isRealDate } from '../../protocol/real-date.ts'
import {
  addDays,
  calendarOf,
  dayMs,
  daysBetween,
  hostZone,
  isMonth,
  monthOf,
  quarterHourMs,
} from '../../protocol/usage/dates.ts'
import { maxReportDays, type Report, type ReportQuery } from '../../protocol/usage/report.ts'

/** A date in a zone, from `start` up to `end`, in milliseconds since 1970. */
export interface LocalDay {
  date: string
  start: number
  end: number
}

export interface Period {
  timeZone: string
  today: string
  start: string
  end: string
  days: LocalDay[]
  /** The first day's start and the last day's end. */
  from: number
  until: number
}

const defaultDays = 30

export function periodOf(query: ReportQuery, now: Date): Period {
  const { timeZone, dateAt } = zoneOf(query.tz)
  const today = dateAt(now)
  const asked = query.month === undefined ? query : monthIn(query, today)
  const end = checkedDate('end', asked.end ?? addDays(today, 1))
  const start = checkedDate('start', asked.start ?? addDays(end, -defaultDays))
  const length = daysBetween(start, end)
  if (length < 1) {
    throw new Refusal(
      'bad_request',
      `The end, ${end}, must be after the start, ${start}: it is the first day left out.`,
    )
  }
  if (length > maxReportDays) throw new Refusal('bad_request', `A report covers at most ${maxReportDays} days.`)

  const from = firstMoment(start, Date.parse(start), dateAt)
  const days: LocalDay[] = []
  let until = from
  for (let date = start; date < end; ) {
    const next = addDays(date, 1)
    const day = { date, start: until, end: firstMoment(next, until + dayMs, dateAt) }
    days.push(day)
    until = day.end
    date = next
  }
  return { timeZone, today, start, end, days, from, until }
}

function monthIn({ month = '', start, end }: ReportQuery, today: string): Report['period'] {
  if (start || end) throw new Refusal('bad_request', 'Give a month, or a start and an end, but not both.')
  const text = month.trim().toLowerCase()
  if (text === 'this' || text === 'last') return monthOf(today, text === 'last' ? -1 : 0)
  if (isRealDate(`${text}-01`) && text >= '1980' && text < '2999') return monthOf(text)
  throw new Refusal('bad_request', `The month must be "this", "last" or written as 2030-01, not "${month}".`)
}

/** Carries the Spend so far forward to the end of the present month, at its rate since the month or the record began. */
export function projectSpend(usd: number, period: Period, recordedFrom: number, now: number): number | null {
  const elapsed = now - Math.max(period.from, recordedFrom)
  if (!isMonth(period) || now >= period.until || !(elapsed >= dayMs)) return null
  return Math.round(usd * (1 + (period.until - now) / elapsed) * 100) / 100
}

/** Finds when a date begins, which need not be at 00:00. The guess is right unless the clocks have changed. */
function firstMoment(date: string, guess: number, dateAt: (time: number) => string): number {
  let time = guess
  while (dateAt(time) < date) time += quarterHourMs
  while (dateAt(time - quarterHourMs) >= date) time -= quarterHourMs
  return time
}

function zoneOf(given: string | undefined): { timeZone: string; dateAt: ReturnType<typeof calendarOf> } {
  const timeZone = given?.trim() ?? hostZone()
  try {
    return { timeZone, dateAt: calendarOf(timeZone) }
  } catch {
    throw new Refusal('bad_request', `"${timeZone}" is no time zone. Give an IANA name, such as Europe/Berlin or UTC.`)
  }
}

function checkedDate(name: string, given: string): string {
  const date = given.trim()
  // Until 1979 some zones were not a whole number of quarter-hours from UTC.
  if (isRealDate(date) && date >= '1980' && date < '3000') return date
  throw new Refusal('bad_request', `The ${name} must be a date from 1980 on, written as 2030-01-31, not "${given}".`)
}
