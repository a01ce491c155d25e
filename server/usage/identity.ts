import { hash } from 'node:crypto'
import type { Transaction } from '../../db/connection.ts'
import { claimKeys, keyBytes, scopeBytes } from '../../db/usage/keys.ts'
import type { StoredRow } from '../../db/usage/rows.ts'
import { entryOf } from './figures.ts'
import { isBoundary } from './rules/add-up.ts'
import type { CheckedUpload } from './upload-rows.ts'

/** The rows that the team has not had before. From now on it has. */
export async function claimRows(
  tx: Transaction,
  projectId: string,
  { rows, history }: CheckedUpload,
): Promise<StoredRow[]> {
  const [ofHistory, ofProject] = [`history ${history}`, `project ${projectId}`]
  const keys = keysOf(rows, (row) =>
    row.v === 2 ? [row.cwdHash ?? '', row.eventId ?? ''] : [ofHistory, `${row.line}`],
  )
  // A copy whose first line was edited is another history. Its lines without an id still have their place and time.
  const counted = rows.filter((row) => row.v !== 2 && !isBoundary(row))
  const secondKeys = keysOf(counted, ({ line, ts, event }) => [ofProject, `${line} ${ts} ${event}`])
  const wasFree = await claimKeys(tx, Buffer.concat([keys, secondKeys]))
  const copied = new Set(counted.filter((_, index) => !wasFree[rows.length + index]))
  return rows.filter((row, index) => wasFree[index] && (row.v === 2 || !copied.has(row)))
}

/** End to end. Each is a hash of the scope, then 128 bits of the id. */
function keysOf(rows: StoredRow[], identify: (row: StoredRow) => [scope: string, id: string]): Buffer {
  const keys = Buffer.alloc(rows.length * keyBytes)
  const digests = new Map<string, Buffer>()
  let end = 0
  for (const row of rows) {
    const [scope, id] = identify(row)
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
