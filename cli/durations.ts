import ms, { type StringValue } from 'ms'
import { Failure } from '../protocol/errors.ts'
import { isRealDate } from '../protocol/real-date.ts'

/** Reads a duration such as "90s", "30m" or "7 days". A bare number is refused, because it could be any unit. */
function milliseconds(text: string): number | undefined {
  const value = /^\d[\d.]* ?[a-z]+$/i.test(text) ? ms(text as StringValue) : 0
  return value > 0 ? value : undefined
}

/** Reads a timeout. A bare number means seconds, as it does for `timeout(1)`. */
export function parseTimeout(text: string): number {
  const value = milliseconds(/^[\d.]+$/.test(text) ? `${text}s` : text.trim())
  if (!value) throw new Failure('bad_option', `--timeout takes a duration such as 90s, 30m or 2h, not "${text}".`)
  return value
}

/**
 * Reads "never", a duration from now, or an ISO date or time. A time without a zone is local, and a date lasts to its
 * end.
 */
export function parseExpiry(input: string, now: Date): Date | undefined {
  const text = input.trim()
  if (/^never$/i.test(text)) return undefined
  const duration = milliseconds(text)
  const [, day, time = '23:59:59'] = /^(\d{4}-\d\d-\d\d)(?:[T ](\d\d:\d\d.*))?$/i.exec(text) ?? []
  const isRealDay = day && isRealDate(day)
  const expiry = new Date(duration ? now.getTime() + duration : isRealDay ? `${day}T${time}` : Number.NaN)
  if (!(expiry.getFullYear() <= 9999)) {
    throw new Failure(
      'bad_option',
      `--expires takes a duration such as 12h or 7d, a date such as 2030-01-31, or "never", not "${text}".`,
    )
  }
  if (expiry <= now) throw new Failure('bad_option', `--expires "${text}" is in the past.`)
  return expiry
}
