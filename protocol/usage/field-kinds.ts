// The checks of a row's fields. They are plain functions and not schemas, because a first collection runs millions.
import { isRealDate } from '../real-date.ts'

/** Returns a field's value in the form that may leave the laptop, or undefined if the field must be left out. */
export type Kind<T> = (value: unknown) => T | undefined

/** Keeps a null apart from an absent field, because exporters pass a null on. */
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
/** Also takes names such as `claude-sonnet-4-5@20250929`, `opus[1m]`, `@cf/meta/llama-3` and `01-ai/Yi`, but no path. */
export const modelName = orNull(matching(/^(?=.{1,128}$)[@~]?[A-Za-z0-9][\w.:/@+~[\]()-]*$/))
export const count = orNull(upTo(Number.MAX_SAFE_INTEGER, Number.isInteger))
export const amount = orNull(upTo(1e9, Number.isFinite))
export const flag = orNull((value) => (typeof value === 'boolean' ? value : undefined))
/** Milliseconds since 1970. */
export const instant = upTo(lastInstant, Number.isInteger)

const usualTime = /^2\d{3}-\d\d-\d\dT(?:[01]\d|2[0-3]):[0-5]\d:[0-5]\d\.\d{3}Z$/
const anyTime = /^\d{4}-\d\d-\d\d[T ]\d\d:\d\d(?::\d\d(?:\.\d{1,9})?)?(?:Z|[+-]\d\d:?\d\d)$/i

/** An ISO 8601 time, respelled as UTC with milliseconds. One without a zone could be any time, and is left out. */
export const time: Kind<string> = (value) => {
  if (typeof value !== 'string' || !isRealDate(value.slice(0, 10))) return undefined
  if (usualTime.test(value)) return value
  const ms = anyTime.test(value) ? instant(Date.parse(value)) : undefined
  return ms === undefined ? undefined : new Date(ms).toISOString()
}

/** A value that is not listed could be free text, so it becomes "other". */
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
