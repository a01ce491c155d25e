// A block's observations are made once, when it is first queued, and are kept as lines of JSON. So a send only passes
// bytes on, and every retry and read-back gets what the first call got, even after an upgrade.
import { createHmac, createSecretKey } from 'node:crypto'
import { promisify } from 'node:util'
import { brotliCompress, brotliDecompress, constants } from 'node:zlib'
import type { Transaction } from '../../db/connection.ts'
import type { Approval } from '../../db/exporters/approvals.ts'
import type { Entry } from '../../db/exporters/outbox.ts'
import { findPayloadInputs, findPayloads, type Payload } from '../../db/exporters/payloads.ts'
import type { Block } from '../../db/usage/rows.ts'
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

/** Makes the payloads that the blocks still lack. Each has a line for each row, empty if that is no observation. */
export async function makePayloads(tx: Transaction, approval: Approval, blocks: Block[]): Promise<Payload[]> {
  const ids = blocks.map(({ id }) => id)
  const { key, personId, made } = await findPayloadInputs(tx, approval, ids)
  const observe = observer(referencesBy(key), { id: approval.projectId, personId })
  const missing = blocks.filter(({ id }) => !made.includes(id))
  return Promise.all(
    missing.map(async ({ id, rows }) => {
      const text = rows.map((row) => (isObservable(row) ? JSON.stringify(observe(row)) : '')).join('\n')
      return { ledger: approval.ledger, block: id, lines: await compress(text, fastest) }
    }),
  )
}

/** Returns the JSON of each item, in order. Hold the destination's lock, which keeps a clear from removing them. */
export async function findObservations(tx: Transaction, entries: Entry[]): Promise<Buffer[]> {
  const payloads = await findPayloads(tx, entries)
  const texts = await Promise.all(payloads.map(({ lines }) => decompress(lines, { chunkSize })))
  const byBlock = new Map(payloads.map(({ block }, index) => [block, splitLines(texts[index] as Buffer)]))
  return entries.flatMap(({ block, places, names }) => {
    const lines = byBlock.get(block) as Buffer[]
    const observations = places.map((place) => lines[place] as Buffer)
    const opening = names && Buffer.from(`${JSON.stringify(names).slice(0, -1)},`)
    return opening ? observations.map((json) => Buffer.concat([opening, json.subarray(1)])) : observations
  })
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
