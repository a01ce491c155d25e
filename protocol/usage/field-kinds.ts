// Plain functions, not schemas: each runs millions of times in a first collection.

/** Returns a field's value as it may leave, or undefined to leave it out. */
export type Kind<T> = (value: unknown) => T | undefined

/** An exporter passes on a null as null, and omits what is absent. */
const orNull =
  <T>(kind: Kind<T>): Kind<T | null> =>
  (value) =>
    value === null ? null : kind(value)

const matching =
  (pattern: RegExp): Kind<string> =>
  (value) =>
    typeof value === 'string' && pattern.test(value) ? value : undefined

const upTo =
  (max: number, isAllowed: (value: number) => boolean): Kind<number> =>
  (value) =>
    typeof value === 'number' && value >= 0 && value <= max && isAllowed(value) ? value : undefined

const lastInstant = Date.UTC(9999, 11, 31)

export const id = matching(/^[A-Za-z0-9][A-Za-z0-9_.:-]{0,127}$/)
export const hash = matching(/^[0-9a-f]{8,64}$/)
export const name = orNull(matching(/^[A-Za-z][A-Za-z0-9_.:/-]{0,127}$/))
export const count = orNull(upTo(Number.MAX_SAFE_INTEGER, Number.isInteger))
export const amount = orNull(upTo(1e9, Number.isFinite))
export const flag = orNull((value) => (typeof value === 'boolean' ? value : undefined))
/** Milliseconds since 1970. */
export const instant = upTo(lastInstant, Number.isInteger)

// As wld writes it, on any day but 29 February.
const usualTime =
  /^2\d{3}-(?!02-(?:29|3)|(?:0[469]|11)-31)(?:0[1-9]|1[0-2])-(?:0[1-9]|[12]\d|3[01])T(?:[01]\d|2[0-3]):[0-5]\d:[0-5]\d\.\d{3}Z$/
const anyTime = /^(\d{4}-\d\d-\d\d)[T ]\d\d:\d\d(?::\d\d(?:\.\d{1,9})?)?(?:Z|[+-]\d\d:?\d\d)$/i

/** An ISO 8601 time, respelled as UTC with milliseconds. One without a zone could be any time, and is left out. */
export const time: Kind<string> = (value) => {
  if (typeof value !== 'string') return undefined
  if (usualTime.test(value)) return value
  const date = anyTime.exec(value)?.[1]
  const ms = date && isRealDate(date) ? instant(Date.parse(value)) : undefined
  return ms === undefined ? undefined : new Date(ms).toISOString()
}

/** `Date.parse` for what `time` returns, in a fifth of the time. */
export function msOf(time: string): number {
  const pair = (at: number): number => 10 * time.charCodeAt(at) + time.charCodeAt(at + 1) - 11 * 0x30
  const ms = 10 * pair(20) + time.charCodeAt(22) - 0x30
  return Date.UTC(100 * pair(0) + pair(2), pair(5) - 1, pair(8), pair(11), pair(14), pair(17), ms)
}

/** Whether this is YYYY-MM-DD and in the calendar. `Date` would turn 30 February into March. */
export function isRealDate(text: string): boolean {
  return new Date(text).toJSON()?.slice(0, 10) === text
}

/** A value that is not listed could be free text. It leaves as "other", which differs from saying nothing. */
export function oneOf<const T extends string>(...values: T[]): Kind<T | 'other' | null> {
  const listed = new Set<unknown>(values)
  return orNull((value) => (listed.has(value) ? (value as T) : 'other'))
}

export function coverage<T>(availability: Kind<T>): Kind<{ tools?: T; usage?: T; context?: T } | null> {
  return orNull((value) => {
    if (typeof value !== 'object') return undefined
    const { tools, usage, context } = value as Record<string, unknown>
    const part = (given: unknown): T | undefined => (given === undefined ? undefined : availability(given))
    return { tools: part(tools), usage: part(usage), context: part(context) }
  })
}
