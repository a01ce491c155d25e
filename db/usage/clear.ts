import type { Queryable, Sql, Transaction } from '../connection.ts'

/** Gives a Project a new, empty ledger, and leaves the old one for `purgeDiscarded`. Undefined if there is none such. */
export async function discardLedger(
  tx: Transaction,
  id: string,
  now: Date,
): Promise<{ name: string; rows: number } | undefined> {
  const [old] = await tx<{ name: string; rows: number; ledger: number }[]>`
    select name, rows, ledger from projects where id = ${id} for no key update`
  if (!old) return undefined
  await tx`insert into discarded_ledgers (ledger) values (${old.ledger})`
  // wld writes no new boundary for a clear that it knows nothing of, so the last one is carried over.
  await tx`
    with cleared as (
      update projects set
        ledger = default, rows = 0, damaged_lines = 0, recorded_through = null, subjects = default,
        cleared_at = greatest(cleared_at, ${now})
      where id = ${id} returning ledger, cleared_at
    )
    insert into usage_boundaries (ledger, at, line, enabled)
    select cleared.ledger, cleared_at, 0, enabled from cleared, usage_boundaries as boundary
    where boundary.ledger = ${old.ledger} order by boundary.at desc, boundary.line desc limit 1`
  return { name: old.name, rows: old.rows }
}

export async function projectsOfPerson(sql: Queryable, personId: string): Promise<string[]> {
  const projects = await sql<{ id: string }[]>`select id from projects where person_id = ${personId} order by id`
  return projects.map(({ id }) => id)
}

// How many rows go in one statement, which must end well within the time limit of a query.
const purgeSteps = {
  usage_blocks: 500,
  export_payloads: 500,
  usage_days: 500,
  usage_ties: 20_000,
  usage_spans: 20_000,
  usage_boundaries: 20_000,
}

/** Removes the rows of every discarded ledger. After a crash, or on two servers at once, it simply runs again. */
export async function purgeDiscarded(sql: Sql, signal?: AbortSignal): Promise<void> {
  for (const { ledger } of await sql<{ ledger: number }[]>`select ledger from discarded_ledgers`) {
    for (const [name, step] of Object.entries(purgeSteps)) {
      do {
        if (signal?.aborted) return
      } while (await purgeSome(sql, name, ledger, step))
    }
    await sql`delete from discarded_ledgers where ledger = ${ledger}`
  }
}

/** Says whether any rows are left. */
async function purgeSome(sql: Sql, table: string, ledger: number, count: number): Promise<boolean> {
  const some = () => sql`select ctid from ${sql(table)} where ledger = ${ledger}`
  const [, , left] = await sql.batch([
    // The planner's statistics still count the rows that are gone, and it would search the whole table for them.
    sql`select set_config('enable_seqscan', 'off', true), set_config('enable_bitmapscan', 'off', true)`,
    sql`delete from ${sql(table)} where ctid = any(array(${some()} limit ${count}))`,
    sql`${some()} limit 1`,
  ])
  return left.length > 0
}
