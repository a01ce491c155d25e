// A transcript is read loosely: a field that is missing or of another type counts as empty.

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

export function amountOf(value: unknown): number | undefined {
  return typeof value === 'number' && Number.isFinite(value) && value >= 0 ? value : undefined
}

export function timeOf(value: unknown): string | undefined {
  const time = typeof value === 'string' ? new Date(value).toJSON() : null
  return time?.length === 24 ? time : undefined
}
