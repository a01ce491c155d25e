import { pipeline } from 'node:stream/promises'
import { hasCode } from '../../protocol/errors.ts'
import type { Transaction } from '../connection.ts'

/** A key is the two columns of `usage_keys`. */
export const scopeBytes = 8
export const keyBytes = scopeBytes + 16

const uniqueViolation = '23505'
const deadlock = '40P01'

/** Takes the keys, which are laid end to end, for the whole team. Says of each whether it was free at its turn. */
export async function claimKeys(tx: Transaction, keys: Buffer): Promise<boolean[]> {
  const length = keys.length / keyBytes
  try {
    // Nearly always all are new, and COPY takes half the time of an insert that allows for conflicts.
    await tx.savepoint(async (attempt) =>
      pipeline([copyData(keys)], await attempt`copy usage_keys from stdin (format binary)`.writable()),
    )
    return Array(length).fill(true)
  } catch (error) {
    if (!hasCode(error, uniqueViolation, deadlock)) throw error
  }
  const hex = Array.from({ length }, (_, index) => keys.toString('hex', index * keyBytes, (index + 1) * keyBytes))
  // In order, so that two uploads with keys in common cannot deadlock here.
  const claimed = await tx<{ key: string }[]>`
    insert into usage_keys
    select ('x' || left(key, 16))::bit(64)::bigint, right(key, 32)::uuid from unnest(${hex}::text[]) as key order by 1, 2
    on conflict do nothing returning encode(int8send(scope) || uuid_send(id), 'hex') as key`
  const free = new Set(claimed.map(({ key }) => key))
  return hex.map((key) => free.delete(key))
}

// The signature, no flags and no extension.
const copyHeader = Buffer.from('PGCOPY\n\xff\r\n\0\0\0\0\0\0\0\0\0', 'latin1')
const copyTrailer = Buffer.from([0xff, 0xff])
// The number of fields, then each field after its length.
const blankTuple = Buffer.from(`0002 00000008 ${'00'.repeat(8)} 00000010 ${'00'.repeat(16)}`.replaceAll(' ', ''), 'hex')
const [scopeStart, idStart] = [6, 18]

function copyData(keys: Buffer): Buffer {
  const tuples = Buffer.alloc((keys.length / keyBytes) * blankTuple.length, blankTuple)
  for (let from = 0, to = 0; from < keys.length; to += blankTuple.length) {
    for (let place = scopeStart; place < scopeStart + scopeBytes; place++) tuples[to + place] = keys[from++] ?? 0
    for (let place = idStart; place < blankTuple.length; place++) tuples[to + place] = keys[from++] ?? 0
  }
  return Buffer.concat([copyHeader, tuples, copyTrailer])
}
