// A block's observations are made once, when it is first queued, and kept as JSON. So a send only passes bytes on, and
// every retry and read-back gets what the first call got, even after an upgrade.
import { createHmac, createSecretKey } from 'node:crypto'
import { promisify } from 'node:util'
import { brotliCompress, brotliDecompress, constants } from 'node:zlib'
import { isObservable, observer, type Reference } from '../../protocol/exporters/observations.ts'
import type { Names, Parcel } from '../../protocol/exporters/parcels.ts'
import type { Transaction } from '../connection.ts'
import type { Block } from '../usage/rows.ts'

const newline = 0x0a
const emptyLine = Buffer.alloc(0)
/** Holds a whole payload, so that unpacking one is a single job. */
const chunkSize = 256 * 1024
const fastest = { params: { [constants.BROTLI_PARAM_QUALITY]: 1 } }
const [compress, decompress] = [promisify(brotliCompress), promisify(brotliDecompress)]

/** It has a line for each row of its block, empty if that is no observation. */
export interface Payload {
  block: number
  lines: Buffer
}

export function referencesBy(key: Uint8Array): Reference {
  const secret = createSecretKey(key)
  return (message) => createHmac('sha256', secret).update(message).digest('hex')
}

/** For those of the blocks that have none yet. */
export async function makePayloads(
  tx: Transaction,
  { projectId, ledger }: { projectId: string; ledger: number },
  blocks: Block[],
): Promise<Payload[]> {
  const ids = blocks.map(({ id }) => id)
  if (ids.length === 0) return []
  const [{ key, personId, made }] = await tx<[{ key: Buffer; personId: string; made: number[] }]>`
    select secret as key, person_id,
      array(select block from export_payloads where ledger = ${ledger} and block = any(${ids}::bigint[])) as made
    from keys, projects where keys.name = 'reference' and projects.id = ${projectId}`
  const observe = observer(referencesBy(key), { id: projectId, personId })
  const missing = blocks.filter(({ id }) => !made.map(Number).includes(id))
  return Promise.all(
    missing.map(async ({ id, rows }) => {
      const text = rows.map((row) => (isObservable(row) ? JSON.stringify(observe(row)) : '')).join('\n')
      return { block: id, lines: await compress(text, fastest) }
    }),
  )
}

export async function addPayloads(tx: Transaction, ledger: number, payloads: Payload[]): Promise<void> {
  // A statement each, because an array would go as escaped text. In order, so that two destinations cannot deadlock.
  await Promise.all(
    payloads.map(
      ({ block, lines }) => tx`
        insert into export_payloads (ledger, block, lines) values (${ledger}, ${block}, ${lines}) on conflict do nothing`,
    ),
  )
}

/** The JSON of each item, in the order of the parcels and their places. The destination's lock keeps a clear away. */
export async function findObservations(tx: Transaction, parcels: Parcel[]): Promise<Buffer[]> {
  const payloads = await tx<Payload[]>`
    select block, (select lines from export_payloads where ledger = wanted.ledger and block = wanted.block)
    from (
      select distinct * from unnest(${parcels.map((it) => it.ledger)}::int[], ${parcels.map((it) => it.block)}::bigint[])
    ) as wanted (ledger, block)`
  const texts = await Promise.all(payloads.map(({ lines }) => decompress(lines, { chunkSize })))
  const byBlock = new Map(payloads.map(({ block }, index) => [block, splitLines(texts[index] as Buffer)]))
  return parcels.flatMap(({ block, places, names }) => {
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

export async function namesOfProjects(tx: Transaction, parcels: Parcel[]): Promise<Map<string, Names>> {
  const projects = await tx<(Names & { id: string })[]>`
    select projects.id, projects.name as project_name, people.name as person_name
    from projects join people on people.id = person_id
    where projects.id = any(${parcels.map(({ projectId }) => projectId)}::uuid[])`
  return new Map(projects.map(({ id, ...names }) => [id, names]))
}
