import { hash } from 'node:crypto'
import type { ParcelContents } from '../../db/exporters/contents.ts'
import type { Observation } from '../../protocol/exporters/contract.ts'
import { observer, type Reference } from '../../protocol/exporters/observations.ts'
import type { Parcel } from '../../protocol/exporters/parcels.ts'
import type { Row } from '../../protocol/usage/rows.ts'

const blockBytes = 64

/** HMAC-SHA-256 (RFC 2104) with a key of at most 64 bytes. It runs for each item, at half the cost of `createHmac`. */
export function referencesBy(key: Uint8Array): Reference {
  const padded = (pad: number, room: number): Buffer =>
    Buffer.alloc(blockBytes + room).map((_, index) => (key[index] ?? 0) ^ pad) as Buffer
  // Ids are at most 128 characters long.
  const [inner, outer] = [padded(0x36, 1024), padded(0x5c, 32)]
  return (message) => {
    const length = blockBytes + inner.write(message, blockBytes)
    outer.write(hash('sha256', inner.subarray(0, length), 'binary'), blockBytes, 'binary')
    return hash('sha256', outer)
  }
}

/** In the order of the parcels and their places. */
export function observationsOf(parcels: Parcel[], contents: ParcelContents, reference: Reference): Observation[] {
  return parcels.flatMap(({ projectId, block, places, names }) => {
    const observe = observer(reference, { id: projectId, personId: contents.projects.get(projectId)?.personId ?? '' })
    const rows = contents.rows.get(block) ?? []
    return places.map((place) => Object.assign(observe(rows[place] as Row), names))
  })
}
