import { count, time } from '../../protocol/usage/field-kinds.ts'

/** A count that is missing or null is 0. Any other value that is no whole number is NaN, and marks its line as damaged. */
export function tokensOf(value: unknown): number {
  return value == null ? 0 : (count(value) ?? Number.NaN)
}

export function instantOf(value: unknown): string {
  return time(value) ?? ''
}

export function optionalText(value: unknown): string | undefined {
  return typeof value === 'string' && value !== '' ? value : undefined
}

/** Returns undefined for the standard tier, whatever it is called. */
export function serviceTierOf(value: unknown): 'priority' | 'flex' | 'batch' | undefined {
  if (value === 'fast') return 'priority'
  return value === 'priority' || value === 'flex' || value === 'batch' ? value : undefined
}
