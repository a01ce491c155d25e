import { pipeline } from 'node:stream/promises'
import { hasCode } from '../../protocol/errors.ts'
import type { Transaction } from '../connection.ts'

export const keyBytes = 16

const uniqueViolation = '23505'
const deadlock = '40P01'

/** Takes the keys, which are all different and laid end to end, for the whole team. Says of each whether it was free. */
export async function claimKeys(tx: Transaction, keys: Buffer): Promise<(index: number) => boolean> {
  try {
    // Nearly always all are new, and COPY takes half the time of an insert that allows for conflicts.
    await tx.savepoint(async (attempt) =>
      pipeline([copyData(keys)], await attempt`copy usage_keys from stdin (format binary)`.writable()),
    )
    return () => true
  } catch (error) {
    if (!hasCode(error, uniqueViolation, deadlock)) throw error
  }
  const hex = Array.from({ length: keys.length / keyBytes }, (_, index) =>
    keys.toString('hex', index * keyBytes, (index + 1) * keyBytes),
  )
  // In order, so that two uploads with keys in common cannot deadlock here.
  const claimed = await tx<{ key: string }[]>`
    insert into usage_keys select unnest(${hex}::uuid[]) order by 1
    on conflict do nothing returning encode(uuid_send(key), 'hex') as key`
  const free = new Set<string | undefined>(claimed.map(({ key }) => key))
  return (index) => free.has(hex[index])
}

// The signature, no flags and no extension.
const copyHeader = Buffer.from('PGCOPY\n\xff\r\n\0\0\0\0\0\0\0\0\0', 'latin1')
const copyTrailer = Buffer.from([0xff, 0xff])
// One field, and its length.
const tupleHead = Buffer.from([0, 1, 0, 0, 0, keyBytes])

function copyData(keys: Buffer): Buffer {
  const tuple = Buffer.concat([tupleHead, Buffer.alloc(keyBytes)])
  const tuples = Buffer.alloc((keys.length / keyBytes) * tuple.length, tuple)
  for (let index = 0; index < keys.length; index++) {
    tuples[index + (Math.floor(index / keyBytes) + 1) * tupleHead.length] = keys[index] ?? 0
  }
  return Buffer.concat([copyHeader, tuples, copyTrailer])
}
