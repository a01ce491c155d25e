import { brotliCompressSync, brotliDecompressSync, constants } from 'node:zlib'
import { groupIdsOf } from '../../protocol/usage/groups.ts'
import { RowPacker, unpackRows } from '../../protocol/usage/packed-rows.ts'
import type { Row } from '../../protocol/usage/rows.ts'
import type { Transaction } from '../connection.ts'
import type { Fragment } from '../rows.ts'

export interface StoredRow extends Row {
  /** The id of the device that first sent it. */
  device: string
}

/** A block never changes, and within a generation the ids rise in the order of commits. Sums and exports rely on both. */
export interface Block {
  id: number
  device: string
  rows: StoredRow[]
}

export function sentBy(device: string, rows: Row[]): StoredRow[] {
  for (const row of rows as StoredRow[]) row.device = device
  return rows as StoredRow[]
}

/**
 * Group ids are stored as hashes, which halves the cost of their index. PostgreSQL's hash partitions use the same
 * function, so no version can change it. If two ids share a hash, a block is read in vain. No id holds a comma.
 */
const hashesOf = (tx: Transaction, groupIds: string[]): Fragment =>
  tx`(select hashtextextended(id, 0) as hash from unnest(string_to_array(${groupIds.join()}, ',')) as id) as hashes`

const fastest = { params: { [constants.BROTLI_PARAM_QUALITY]: 1 } }

/** Stores the rows as one block, filed under their groups, and returns its id. */
export async function addBlock(tx: Transaction, generation: number, device: string, rows: Row[]): Promise<number> {
  const packer = new RowPacker({ isChecked: true })
  for (const row of rows) packer.add(row, row.line)
  const bytes = brotliCompressSync(JSON.stringify(packer.packed), fastest)
  const [{ id }] = await tx<[{ id: number }]>`
    with block as (
      insert into usage_blocks (generation, device_id, rows) values (${generation}, ${device}, ${bytes}) returning id
    ), filed as (
      insert into usage_groups select distinct ${generation}::int, hash, id from block, ${hashesOf(tx, groupIdsOf(rows))}
    )
    select id from block`
  return id
}

/** Files a stored block under the groups that it lacks, because a new rule can define new groups. */
export async function fileBlock(tx: Transaction, generation: number, { id, rows }: Block): Promise<void> {
  await tx`
    insert into usage_groups select ${generation}, hash, ${id} from ${hashesOf(tx, groupIdsOf(rows))} on conflict do nothing`
}

/** A query for the ids of the blocks that have a row of one of these groups. */
export function blocksOfGroups(tx: Transaction, generation: number, groupIds: string[]): Fragment {
  // The offset keeps the planner to one index lookup for each group.
  return tx`
    select distinct block from ${hashesOf(tx, groupIds)}, lateral (
      select block from usage_groups where generation = ${generation} and id_hash = hash offset 0
    ) as filed`
}

/** The blocks that have a row of one of these groups, except those that the caller has. */
export async function findBlocks(
  tx: Transaction,
  generation: number,
  groupIds: string[],
  except: number[],
): Promise<Block[]> {
  const ids = tx`${blocksOfGroups(tx, generation, groupIds)} except select unnest(${except}::bigint[])`
  // During a first collection the planner's statistics are still those of a tiny table.
  const [, blocks] = await Promise.all([
    tx`set local enable_seqscan = off`,
    readBlocks(tx, generation, tx`id = any(array(${ids}))`),
  ])
  return blocks
}

export function blocksById(tx: Transaction, generation: number, ids: number[]): Promise<Block[]> {
  return readBlocks(tx, generation, tx`id = any(${ids}::bigint[])`)
}

export function blocksAfter(tx: Transaction, generation: number, id: number, count: number): Promise<Block[]> {
  return readBlocks(tx, generation, tx`id > ${id} order by id limit ${count}`)
}

async function readBlocks(tx: Transaction, generation: number, which: Fragment): Promise<Block[]> {
  const blocks = await tx<{ id: number; device: string; rows: Buffer }[]>`
    select id, device_id as device, rows from usage_blocks where generation = ${generation} and ${which}`
  return blocks.map(({ id, device, rows }) => ({
    id,
    device,
    rows: sentBy(device, unpackRows(JSON.parse(brotliDecompressSync(rows).toString()), { isChecked: true })),
  }))
}
