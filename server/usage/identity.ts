import { hash } from 'node:crypto'
import { keyBytes, scopeBytes } from '../../db/usage/keys.ts'
import type { Row } from '../../protocol/usage/rows.ts'
import { entryOf } from './figures.ts'

/**
 * The rows' keys, end to end. A version 2 row is known by its checkout and `eventId`, any other line by its history
 * and number. The key is a hash of that scope, then 128 bits of that id.
 */
export function keysOf(rows: Row[], history: string): Buffer {
  const keys = Buffer.alloc(rows.length * keyBytes)
  const digests = new Map<string, Buffer>()
  const ofHistory = `history ${history}`
  let end = 0
  for (const { v, cwdHash = '', eventId = '', line } of rows) {
    const scope = v === 2 ? cwdHash : ofHistory
    const id = v === 2 ? eventId : String(line)
    keys.set(entryOf(digests, scope, digestOfScope), end)
    // Most ids are UUIDs, which have the bits already. Hashing each would cost as much as adding the rows up.
    if (!writeUuid(id, keys, end + scopeBytes)) keys.write(hash('sha256', id), end + scopeBytes, uuidBytes, 'hex')
    end += keyBytes
  }
  return keys
}

const digestOfScope = (scope: string): Buffer => hash('sha256', scope, 'buffer').subarray(0, scopeBytes)

const uuidBytes = keyBytes - scopeBytes
// Lower case only: ids that differ in case are different ids.
const digitOf = Int8Array.from({ length: 128 }, (_, code) => '0123456789abcdef'.indexOf(String.fromCharCode(code)))

/** False if the id is no UUID. A table, because a pattern's branches are slow on random digits. */
function writeUuid(id: string, target: Buffer, start: number): boolean {
  if (id.length !== 36) return false
  for (let byte = 0, place = 0; byte < uuidBytes; byte++, place += 2) {
    if ((byte === 4 || byte === 6 || byte === 8 || byte === 10) && id[place++] !== '-') return false
    const value = ((digitOf[id.charCodeAt(place)] ?? -1) << 4) | (digitOf[id.charCodeAt(place + 1)] ?? -1)
    if (value < 0) return false
    target[start + byte] = value
  }
  return true
}
