// A transcript is read loosely: a field that is missing or of another type counts as empty.
import { count, time } from '../protocol/usage/field-kinds.ts'

export type Fields = Record<string, unknown>

export function isFields(value: unknown): value is Fields {
  return typeof value === 'object' && value !== null && !Array.isArray(value)
}

export function fieldsOf(value: unknown): Fields {
  return isFields(value) ? value : {}
}

export function listOf(value: unknown): Fields[] {
  return Array.isArray(value) ? value.map(fieldsOf) : []
}

/** The blocks of a message's content, which may also be one string. */
export function blocksOf(content: unknown): Fields[] {
  return typeof content === 'string' ? [{ type: 'text', text: content }] : listOf(content)
}

export function textOf(value: unknown): string {
  return typeof value === 'string' ? value : ''
}

export function optionalText(value: unknown): string | undefined {
  return textOf(value) || undefined
}

export function amountOf(value: unknown): number | undefined {
  return typeof value === 'number' && Number.isFinite(value) && value >= 0 ? value : undefined
}

/** A count that is missing or null is 0. Any other value that is no whole number is NaN, and marks its line as damaged. */
export function tokensOf(value: unknown): number {
  return value == null ? 0 : (count(value) ?? Number.NaN)
}

/** Returns UTC with milliseconds, or an empty text. */
export function instantOf(value: unknown): string {
  return time(value) ?? ''
}

/** Returns undefined for the standard tier, whatever it is called. */
export function serviceTierOf(value: unknown): 'priority' | 'flex' | 'batch' | undefined {
  if (value === 'fast') return 'priority'
  return value === 'priority' || value === 'flex' || value === 'batch' ? value : undefined
}
