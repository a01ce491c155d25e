import { brotliCompressSync, brotliDecompressSync, constants } from 'node:zlib'
import type { Row } from '../../protocol/usage/rows.ts'
import type { Transaction } from '../connection.ts'

export interface StoredRow extends Omit<Row, 'v'> {
  /** 0 stands for a damaged line, whose `ts` is that of the last sound line before it. */
  v: 0 | Row['v']
  /** The id of the device that first sent it. */
  device: string
}

/** Takes those of the keys, each 32 hex digits, that nobody in the team has taken before, and returns them. */
export async function claimKeys(tx: Transaction, keys: string[]): Promise<Set<string>> {
  // In order, so that two uploads with keys in common cannot deadlock.
  const [{ claimed }] = await tx<[{ claimed: string | null }]>`
    with claimed as (
      insert into usage_keys select unnest(${keys}::uuid[]) order by 1 on conflict do nothing returning key
    )
    select string_agg(encode(uuid_send(key), 'hex'), ' ') as claimed from claimed`
  return new Set(claimed?.split(' '))
}

const fastest = { params: { [constants.BROTLI_PARAM_QUALITY]: 1 } }

export async function addBlock(tx: Transaction, ledger: number, rows: StoredRow[], ties: string[]): Promise<void> {
  await tx`
    with block as (
      insert into usage_blocks (ledger, rows) values (${ledger}, ${brotliCompressSync(JSON.stringify(rows), fastest)})
      returning id
    )
    insert into usage_ties (ledger, tie, block) select ${ledger}, unnest(${ties}::text[]), id from block`
}

/** The blocks with a row that has one of the ties, but for those that the caller has. */
export async function findBlocks(
  tx: Transaction,
  ledger: number,
  ties: string[],
  except: number[],
): Promise<{ id: number; rows: StoredRow[] }[]> {
  const blocks = await tx<{ id: number; rows: Buffer }[]>`
    select id, rows from usage_blocks where ledger = ${ledger} and id = any(array(
      select block from usage_ties where ledger = ${ledger} and tie = any(${ties}::text[])
      except select unnest(${except}::bigint[])
    ))`
  return blocks.map(({ id, rows }) => ({ id, rows: JSON.parse(brotliDecompressSync(rows).toString()) }))
}
