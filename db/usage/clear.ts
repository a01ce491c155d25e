import { eq } from 'drizzle-orm'
import type { Sql, Transaction } from '../connection.ts'
import { orm } from '../orm.ts'
import { discardedGenerations } from '../schema/sums.ts'
import { waitForSumming } from './projects.ts'
import { sumTableNames } from './sums.ts'

/** Gives a Project a new, empty generation, and leaves the old one for `purgeDiscarded`. Undefined for an unknown id. */
export async function discardGeneration(
  tx: Transaction,
  id: string,
  now: Date,
): Promise<{ name: string; rows: number } | undefined> {
  const [old] = await tx<{ name: string; rows: number; generation: number }[]>`
    select name, rows, generation from projects where id = ${id} for no key update`
  if (!old) return undefined
  await tx`insert into discarded_generations (generation) values (${old.generation})`
  // wld does not know of this clear and writes no new boundary, so the last state of recording is carried over.
  await tx`
    with cleared as (
      update projects set
        generation = default, rows = 0, damaged_lines = 0, recorded_from = null, recorded_through = null,
        cleared_at = greatest(cleared_at, ${now})
      where id = ${id} returning generation, cleared_at
    )
    insert into usage_boundaries (generation, at, line, enabled)
    select cleared.generation, cleared_at, 0, enabled from cleared, usage_boundaries as boundary
    where boundary.generation = ${old.generation} order by boundary.at desc, boundary.line desc limit 1`
  return { name: old.name, rows: old.rows }
}

// These are the rows that one statement deletes. It must end well within the time limit of a query.
const blocksAtOnce = 500
const sumsAtOnce = 20_000

/** Removes the rows of every discarded generation. After a crash, or on two servers at once, it simply runs again. */
export async function purgeDiscarded(sql: Sql, signal?: AbortSignal): Promise<void> {
  for (const { generation } of await orm(sql).select().from(discardedGenerations)) {
    const purge = async (table: string, count: number): Promise<void> => {
      while (!signal?.aborted && (await purgeSome(sql, table, generation, count)));
    }
    await purge('usage_blocks', blocksAtOnce)
    await purge('export_payloads', blocksAtOnce)
    // A rebuild that began before the clear now runs out of blocks. What it commits must be removed too.
    await waitForSumming(sql, generation)
    for (const table of [...sumTableNames, 'usage_groups', 'usage_boundaries']) await purge(table, sumsAtOnce)
    if (signal?.aborted) return
    await orm(sql).delete(discardedGenerations).where(eq(discardedGenerations.generation, generation))
  }
}

/** Says whether any rows are left. */
async function purgeSome(sql: Sql, table: string, generation: number, count: number): Promise<boolean> {
  const some = () => sql`select ctid from ${sql(table)} where generation = ${generation}`
  const [, , left] = await sql.batch([
    // The planner's statistics still count the rows that are gone, and it would search the whole table for them.
    sql`select set_config('enable_seqscan', 'off', true), set_config('enable_bitmapscan', 'off', true)`,
    sql`delete from ${sql(table)} where ctid = any(array(${some()} limit ${count}))`,
    sql`${some()} limit 1`,
  ])
  return left.length > 0
}
