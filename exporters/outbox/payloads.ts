// A block's observations are made when it is first queued, and are kept as lines of JSON until its items are settled.
// So a send only passes bytes on, and every retry and read-back gets what the first call got, even after an upgrade.
import { createHmac, createSecretKey } from 'node:crypto'
import { promisify } from 'node:util'
import { brotliCompress, brotliDecompress, constants } from 'node:zlib'
import type { Queryable, Transaction } from '../../db/connection.ts'
import type { Entry } from '../../db/exporters/outbox.ts'
import {
  addPayloads,
  deleteUnusedPayloads,
  findPayloadInputs,
  findPayloads,
  type Payload,
} from '../../db/exporters/payloads.ts'
import { type Block, blocksById } from '../../db/usage/rows.ts'
import { isObservable, observer, type Reference } from '../../protocol/exporters/observations.ts'

const newline = 0x0a
const emptyLine = Buffer.alloc(0)
/** One chunk holds a whole payload, so that decompressing it is a single job for the thread pool. */
const chunkSize = 256 * 1024
const fastest = { params: { [constants.BROTLI_PARAM_QUALITY]: 1 } }
const [compress, decompress] = [promisify(brotliCompress), promisify(brotliDecompress)]

export function referencesBy(key: Uint8Array): Reference {
  const secret = createSecretKey(key)
  return (message) => createHmac('sha256', secret).update(message).digest('hex')
}

type Owner = Pick<Entry, 'projectId' | 'generation'>

/** Makes the payloads that the blocks still lack. Each has a line for each row, empty if that is no observation. */
export async function makePayloads(tx: Transaction, owner: Owner, blocks: Block[]): Promise<Payload[]> {
  const ids = blocks.map(({ id }) => id)
  const { key, made, ...project } = await findPayloadInputs(tx, owner, ids)
  const observe = observer(referencesBy(key), project)
  const missing = blocks.filter(({ id }) => !made.includes(id))
  return Promise.all(
    missing.map(async ({ id, rows }) => {
      const text = rows.map((row) => (isObservable(row) ? JSON.stringify(observe(row)) : '')).join('\n')
      return { generation: owner.generation, block: id, lines: await compress(text, fastest) }
    }),
  )
}

/** Returns the JSON of each entry's items. Hold the destination's lock, which keeps a clear from removing them. */
export async function findLines(tx: Transaction, entries: Entry[]): Promise<Buffer[][]> {
  let payloads = await findPayloads(tx, entries)
  // A payload can be pruned just as another destination queues its block.
  const pruned = entries.filter(({ block }) => !payloads.some((it) => it.block === block))
  for (const entry of pruned)
    await addPayloads(tx, await makePayloads(tx, entry, await blocksById(tx, entry.generation, [entry.block])))
  if (pruned.length > 0) payloads = await findPayloads(tx, entries)

  const texts = await Promise.all(payloads.map(({ lines }) => decompress(lines, { chunkSize })))
  const byBlock = new Map(payloads.map(({ block }, index) => [block, splitLines(texts[index] as Buffer)]))
  return entries.map(({ block, places }) => {
    const lines = byBlock.get(block) as Buffer[]
    return places.map((place) => lines[place] as Buffer)
  })
}

/** With nothing due, an item in one of these states is never sent or read back again. */
const settled = ['accepted', 'confirmed', 'rejected', 'late'] as const
const prunedAtOnce = 1000

/** Deletes the payloads of settled items. The entries stay, because they keep the items from going again. */
export async function prunePayloads(sql: Queryable): Promise<void> {
  while ((await deleteUnusedPayloads(sql, settled, prunedAtOnce)) === prunedAtOnce);
}

function splitLines(bytes: Buffer): Buffer[] {
  const lines: Buffer[] = []
  let start = 0
  for (let end = 0; end < bytes.length; start = end + 1) {
    end = bytes[start] === newline ? start : bytes.indexOf(newline, start)
    if (end < 0) end = bytes.length
    lines.push(end > start ? bytes.subarray(start, end) : emptyLine)
  }
  return lines
}
