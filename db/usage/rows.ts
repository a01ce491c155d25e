import { brotliCompressSync, brotliDecompressSync, constants } from 'node:zlib'
import { packRows, unpackRows } from '../../protocol/usage/packed-rows.ts'
import type { Row } from '../../protocol/usage/rows.ts'
import type { Transaction } from '../connection.ts'

export interface StoredRow extends Row {
  /** The id of the device that first sent it. */
  device: string
}

export function sentBy(device: string, rows: Row[]): StoredRow[] {
  for (const row of rows as StoredRow[]) row.device = device
  return rows as StoredRow[]
}

const fastest = { params: { [constants.BROTLI_PARAM_QUALITY]: 1 } }

export async function addBlock(
  tx: Transaction,
  { ledger, device }: { ledger: number; device: string },
  rows: Row[],
  ties: string[],
): Promise<void> {
  const bytes = brotliCompressSync(JSON.stringify(packRows(rows)), fastest)
  await tx`
    with block as (insert into usage_blocks (ledger, device_id, rows) values (${ledger}, ${device}, ${bytes}) returning id)
    insert into usage_ties (ledger, tie, block) select ${ledger}, unnest(${ties}::text[]), id from block`
}

/** The blocks with a row that has one of the ties, but for those that the caller has. */
export async function findBlocks(
  tx: Transaction,
  ledger: number,
  ties: string[],
  except: number[],
): Promise<{ id: number; rows: StoredRow[] }[]> {
  // During a first collection the planner's statistics are those of a tiny table. One probe for each tie is always right.
  const [, blocks] = await Promise.all([
    tx`set local enable_seqscan = off`,
    tx<{ id: number; deviceId: string; rows: Buffer }[]>`
      select id, device_id, rows from usage_blocks where ledger = ${ledger} and id = any(array(
        select unnest(array(select block from usage_ties where ledger = ${ledger} and tie = wanted))
        from unnest(${ties}::text[]) as wanted
        except select unnest(${except}::bigint[])
      ))`,
  ])
  return blocks.map(({ id, deviceId, rows }) => ({
    id,
    rows: sentBy(deviceId, unpackRows(JSON.parse(brotliDecompressSync(rows).toString()))),
  }))
}
