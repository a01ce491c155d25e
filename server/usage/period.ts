import { Refusal } from '../../protocol/errors.ts'
import { isRealDate } from '../../protocol/real-date.ts'
import { addDays, calendarOf, dayMs, daysBetween, quarterHourMs } from '../../protocol/usage/dates.ts'
import { maxReportDays, type ReportQuery } from '../../protocol/usage/report.ts'

/** A date in a zone, from `start` up to `end`, in milliseconds since 1970. */
export interface LocalDay {
  date: string
  start: number
  end: number
}

export interface Period {
  timeZone: string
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
  const end = checkedDate('end', query.end ?? addDays(dateAt(now), 1))
  const start = checkedDate('start', query.start ?? addDays(end, -defaultDays))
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
  return { timeZone, start, end, days, from, until }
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

function hostZone(): string {
  const { timeZone } = new Intl.DateTimeFormat().resolvedOptions()
  // ICU reports Etc/Unknown when TZ names no zone, and the clock then runs in UTC.
  return !timeZone || timeZone === 'Etc/Unknown' ? 'UTC' : timeZone
}

function checkedDate(name: string, given: string): string {
  const date = given.trim()
  // Until 1979 some zones were not a whole number of quarter-hours from UTC.
  if (isRealDate(date) && date >= '1980' && date < '3000') return date
  throw new Refusal('bad_request', `The ${name} must be a date from 1980 on, written as 2030-01-31, not "${given}".`)
}
