import { hash } from 'node:crypto'
import { keyBytes } from '../../db/usage/keys.ts'
import type { Row } from '../../protocol/usage/rows.ts'
import { entryOf } from './figures.ts'

/**
 * The first row of each identity, and their keys. A version 2 row is known by its checkout and `eventId`, any other
 * line by its history and number. The key is 128 bits of that id, masked by a hash of that scope.
 */
export function identify<T extends Row>(rows: T[], history: string): { rows: T[]; keys: Buffer } {
  const keys = Buffer.alloc(rows.length * keyBytes)
  const scopes = new Map<string, { mask: Buffer; ids: Set<string> }>()
  const ofHistory = `history ${history}`
  let end = 0
  const firsts = rows.filter(({ v, cwdHash = '', eventId = '', line }) => {
    const scope = v === 2 ? cwdHash : ofHistory
    const id = v === 2 ? eventId : String(line)
    const { mask, ids } = entryOf(scopes, scope, () => ({
      mask: hash('sha256', scope, 'buffer'),
      ids: new Set<string>(),
    }))
    if (ids.has(id)) return false
    ids.add(id)
    // Most ids are UUIDs, which have the bits already. Hashing each would cost as much as adding the rows up.
    const digits = uuidPattern.test(id) ? id : hash('sha256', id)
    for (let byte = 0, place = 0; byte < keyBytes; byte++, place += 2) {
      if (digits[place] === '-') place++
      keys[end++] = (hexDigit(digits, place) * 16 + hexDigit(digits, place + 1)) ^ (mask[byte] ?? 0)
    }
    return true
  })
  return { rows: firsts, keys: keys.subarray(0, end) }
}

// Lower case only: ids that differ in case are different ids.
const uuidPattern = /^[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}$/

function hexDigit(text: string, place: number): number {
  const code = text.charCodeAt(place)
  // Without a branch, which random digits would defeat: "0" is 0x30 and "a" is 0x61.
  return (code & 15) + 9 * (code >> 6)
}
