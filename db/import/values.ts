// SQLite lets any column hold anything. Each kind here turns a value into a field of PostgreSQL's COPY.

import { isUtf8 } from 'node:buffer'
import { hash } from 'node:crypto'
import { uuidPattern } from '../../protocol/plans/link.ts'
import { isRealDate } from '../../protocol/real-date.ts'

export interface ValueKind {
  type: string
  /** Completes "is not …". */
  expected: string
  /** What SQLite is asked for, if not the column itself. */
  select?(column: string): string
  /** Undefined if the value is not of this kind. */
  toField(value: unknown): string | Buffer | undefined
}

const escapes: Record<string, string> = { '\\': '\\\\', '\n': '\\n', '\r': '\\r', '\t': '\\t', '\0': '\ufffd' }
const longText = 8192

/** Takes bytes, because the library ends a string at a NUL. The old server took that, and PostgreSQL does not. */
export const text: ValueKind = {
  type: 'text',
  expected: 'text',
  select: (column) => `cast(${column} as blob)`,
  toField(value) {
    if (!(value instanceof Uint8Array)) return undefined
    const bytes = Buffer.from(value.buffer, value.byteOffset, value.length)
    // Ciphertext needs no escape, and decoding it would be most of an import's work.
    if (bytes.length > longText && isUtf8(bytes) && !Object.keys(escapes).some((it) => bytes.includes(it))) return bytes
    return bytes.toString().replace(/[\\\n\r\t\0]/g, (character) => escapes[character] ?? '')
  },
}

/** A text's size in bytes, which SQLite knows without reading the text. */
export const sizeOfText: ValueKind = {
  type: 'integer',
  expected: 'text',
  select: (column) => `octet_length(${column})`,
  toField: (value) => (value === null ? undefined : String(value)),
}

export const uuid: ValueKind = {
  type: 'uuid',
  expected: 'a UUID',
  toField: (value) => (typeof value === 'string' && uuidPattern.test(value) ? value : undefined),
}

/** An id that is no UUID is hashed into one, the same at every import. That is safe, because no link holds it. */
export const commentId: ValueKind = {
  ...uuid,
  toField: (value) => uuid.toField(value) ?? (value === null ? undefined : hash('sha256', String(value)).slice(0, 32)),
}

export const revisionNumber: ValueKind = {
  type: 'integer',
  expected: 'a whole number from 1',
  toField: (value) => /^[1-9]\d{0,8}$/.exec(String(value))?.[0],
}

export function oneOf(type: string, ...words: string[]): ValueKind {
  return { type, expected: words.join(' or '), toField: (value) => words.find((word) => word === String(value)) }
}

const timePattern = /^([1-9]\d{3}-\d\d-\d\d)(?:[T ](\d\d:\d\d(?::\d\d(?:\.\d+)?)?) ?(Z|[+-]\d\d:?\d\d)?)?$/i
// The old server writes times in this form. They need no Date, which is slow.
const usualTime = /^2\d{3}-\d\d-\d\dT(?:[01]\d|2[0-3]):[0-5]\d:[0-5]\d\.\d{3}Z$/

/** ISO 8601, or the spellings of SQLite's date functions, in which a time without a zone is UTC. */
export const time: ValueKind = {
  type: 'timestamptz',
  expected: 'a time',
  toField(value) {
    const text = String(value)
    if (!isRealDate(text.slice(0, 10))) return undefined
    if (usualTime.test(text)) return text
    const [, day, clock = '00:00', zone = 'Z'] = timePattern.exec(text) ?? []
    if (!day) return undefined
    const instant = new Date(`${day}T${clock}${zone.toUpperCase()}`)
    return instant.getUTCFullYear() < 10_000 ? instant.toISOString() : undefined
  },
}

export function optional(kind: ValueKind): ValueKind {
  return { ...kind, toField: (value) => (value === null || value === '' ? '\\N' : kind.toField(value)) }
}
