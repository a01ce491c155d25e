import { brotliCompressSync, brotliDecompressSync, constants } from 'node:zlib'
import { RowPacker, unpackRows } from '../../protocol/usage/packed-rows.ts'
import type { Row } from '../../protocol/usage/rows.ts'
import type { Transaction } from '../connection.ts'
import type { Fragment } from '../rows.ts'

export interface StoredRow extends Row {
  /** The id of the device that first sent it. */
  device: string
}

export function sentBy(device: string, rows: Row[]): StoredRow[] {
  for (const row of rows as StoredRow[]) row.device = device
  return rows as StoredRow[]
}

/** Larger blocks compress better; smaller ones are less to read for a late row. */
export const rowsPerBlock = 500

const fastest = { params: { [constants.BROTLI_PARAM_QUALITY]: 1 } }

/**
 * Ties are stored as hashes, which halves the cost of their index. It is the hash of PostgreSQL's own hash partitions,
 * which no version may change. Should two ties share one, a block is read in vain. No tie holds a comma.
 */
const hashesOf = (tx: Transaction, ties: string[]): Fragment =>
  tx`(
    select distinct hashtextextended(tie, 0) as hash from unnest(string_to_array(${ties.join()}, ',')) as tie
  ) as hashes`

export async function addBlock(
  tx: Transaction,
  { ledger, device }: { ledger: number; device: string },
  rows: Row[],
  ties: string[],
): Promise<void> {
  const packer = new RowPacker()
  for (const row of rows) packer.add(row, row.line)
  const bytes = brotliCompressSync(JSON.stringify(packer.packed), fastest)
  await tx`
    with block as (insert into usage_blocks (ledger, device_id, rows) values (${ledger}, ${device}, ${bytes}) returning id)
    insert into usage_ties (ledger, tie, block) select ${ledger}, hash, id from block, ${hashesOf(tx, ties)}`
}

/** A block never changes, and within a ledger the ids rise in the order of commits. Exports rely on both. */
export interface Block {
  id: number
  device: string
  rows: StoredRow[]
}

/** A query for the ids of the blocks with a row that has one of the ties, or of the `most` first for each. */
export function tiedBlocks(tx: Transaction, ledger: number, ties: string[], most?: number): Fragment {
  return tx`
    select block from ${hashesOf(tx, ties)}, lateral (
      select block from usage_ties where ledger = ${ledger} and tie = hash order by block limit ${most ?? null}
    ) as tied`
}

/** The `tiedBlocks`, but for those that the caller has. */
export async function findBlocks(
  tx: Transaction,
  ledger: number,
  ties: string[],
  except: number[],
  most?: number,
): Promise<Block[]> {
  const tied = tx`id = any(array(${tiedBlocks(tx, ledger, ties, most)} except select unnest(${except}::bigint[])))`
  // During a first collection the planner's statistics are those of a tiny table. One probe for each tie is always right.
  const [, blocks] = await Promise.all([tx`set local enable_seqscan = off`, readBlocks(tx, ledger, tied)])
  return blocks
}

export function blocksById(tx: Transaction, ledger: number, ids: number[]): Promise<Block[]> {
  return readBlocks(tx, ledger, tx`id = any(${ids}::bigint[])`)
}

export function blocksAfter(tx: Transaction, ledger: number, id: number, count: number): Promise<Block[]> {
  return readBlocks(tx, ledger, tx`id > ${id} order by id limit ${count}`)
}

async function readBlocks(tx: Transaction, ledger: number, which: Fragment): Promise<Block[]> {
  const blocks = await tx<{ id: number; device: string; rows: Buffer }[]>`
    select id, device_id as device, rows from usage_blocks where ledger = ${ledger} and ${which}`
  return blocks.map(({ id, device, rows }) => ({
    id,
    device,
    rows: sentBy(device, unpackRows(JSON.parse(brotliDecompressSync(rows).toString()))),
  }))
}
