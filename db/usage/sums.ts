// Writes to the tables of sums. In each of them the primary key says what is summed. Any other time keeps the earliest
// value that it is given, and the remaining columns are amounts.
import { and, eq, getTableColumns, getTableName, gt } from 'drizzle-orm'
import { getTableConfig, type PgColumn, type PgTable } from 'drizzle-orm/pg-core'
import type { Transaction } from '../connection.ts'
import { orm } from '../orm.ts'
import { usageBoundaries, usageCounts, usageSpans, usageSums, usageToolCalls, usageToolDays } from '../schema/sums.ts'

const tables = {
  usage: usageSums,
  counts: usageCounts,
  toolCalls: usageToolCalls,
  toolDays: usageToolDays,
  spans: usageSpans,
}
type TableKey = keyof typeof tables

export const sumTableNames = Object.values(tables).map(getTableName)

type WithoutGeneration<Row> = { [Key in Exclude<keyof Row, 'generation'>]: Row[Key] extends Date ? number : Row[Key] }

/** A row of one of the tables, without its generation. Its times are in milliseconds since 1970. */
export type Sum<Key extends TableKey> = WithoutGeneration<(typeof tables)[Key]['$inferSelect']>

/** For each table, its rows by a text that stands for their primary key. */
export type Sums = { [Key in TableKey]: Map<string, Sum<Key>> }

export type UsageAmounts = Omit<
  Sum<'usage'>,
  'at' | 'run' | 'model' | 'backend' | 'agent' | 'deviceId' | 'plan' | 'subagent' | 'firstAt'
>

const isTime = (column: PgColumn): boolean => column.dataType === 'date'

/** The names of a table's amounts in TypeScript, with their columns. */
function amountsOf(table: PgTable): [string, PgColumn][] {
  return Object.entries(getTableColumns(table)).filter(([, it]) => !keyOf(table).includes(it.name) && !isTime(it))
}

function keyOf(table: PgTable): string[] {
  return getTableConfig(table).primaryKeys.flatMap(({ columns }) => columns.map(({ name }) => name))
}

export const noUsage = Object.fromEntries(amountsOf(usageSums).map(([field]) => [field, 0])) as UsageAmounts

type AnySum = Record<string, string | number>

/** Adds to the rows of one table. Its statement is made from the schema, so a new column needs no change here. */
class SumWriter {
  readonly #table: string
  readonly #fields: string[]
  readonly #amounts: string[]
  readonly #upsert: string

  constructor(table: PgTable) {
    const entries = Object.entries(getTableColumns(table)).filter(([field]) => field !== 'generation')
    const columns = entries.map(([, column]) => column)
    const names = columns.map(({ name }) => name)
    const amounts = amountsOf(table).map(([, { name }]) => name)
    const earliest = columns.filter((it) => isTime(it) && !keyOf(table).includes(it.name)).map(({ name }) => name)
    const updates = amounts
      .map((name) => `${name} = stored.${name} + excluded.${name}`)
      .concat(earliest.map((name) => `${name} = least(stored.${name}, excluded.${name})`))
    this.#table = getTableName(table)
    this.#fields = entries.map(([field]) => field)
    this.#amounts = amountsOf(table).map(([field]) => field)
    this.#upsert = `
      with added as (
        insert into ${this.#table} as stored (generation, ${names})
        select $1, ${columns.map((it) => (isTime(it) ? `to_timestamp(${it.name} / 1000)` : it.name))}
        from unnest(${columns.map((it, index) => `$${index + 2}::text::${isTime(it) ? 'float8' : it.getSQLType()}[]`)})
          as given (${names})
        on conflict (${keyOf(table)}) do update set ${updates}
        returning ctid as place, ${amounts.map((name) => `${name} = 0`).join(' and ')} as is_empty
      )
      select place::text from added where is_empty`
  }

  async change(tx: Transaction, generation: number, from: Map<string, AnySum>, to: Map<string, AnySum>): Promise<void> {
    const changes = this.#difference(from, to)
    if (changes.length === 0) return
    const columns = this.#fields.map((field) => arrayLiteral(changes.map((sum) => sum[field])))
    const emptied = await tx.unsafe<{ place: string }[]>(this.#upsert, [generation, ...columns], { prepare: true })
    if (emptied.length === 0) return
    await tx`delete from ${tx(this.#table)} where ctid = any(${emptied.map(({ place }) => place)}::tid[])`
  }

  #difference(from: Map<string, AnySum>, to: Map<string, AnySum>): AnySum[] {
    const changes = new Map(to)
    for (const [key, before] of from) {
      const change = { ...(to.get(key) ?? before) }
      for (const field of this.#amounts) change[field] = Number(to.get(key)?.[field] ?? 0) - Number(before[field])
      if (change.firstAt !== before.firstAt || this.#amounts.some((field) => change[field] !== 0))
        changes.set(key, change)
      else changes.delete(key)
    }
    return [...changes.values()]
  }
}

/** JSON quotes ASCII text as PostgreSQL's arrays do, and is several times as fast as the driver's own encoding. */
const arrayLiteral = (values: unknown[]): string =>
  typeof values[0] === 'string' ? `{${JSON.stringify(values).slice(1, -1)}}` : `{${values.join()}}`

const writers = Object.entries(tables).map(([key, table]) => ({ key: key as TableKey, writer: new SumWriter(table) }))

/** Replaces one part of a generation's stored sums by another. A sum that falls to nothing is deleted. */
export async function changeSums(tx: Transaction, generation: number, from: Sums, to: Sums): Promise<void> {
  await Promise.all(writers.map(({ key, writer }) => writer.change(tx, generation, from[key], to[key])))
}

export type Boundary = Omit<typeof usageBoundaries.$inferSelect, 'generation'>

export async function addBoundaries(tx: Transaction, generation: number, boundaries: Boundary[]): Promise<void> {
  if (boundaries.length === 0) return
  const column = <Key extends keyof Boundary>(key: Key) => boundaries.map((boundary) => boundary[key])
  await tx`
    insert into usage_boundaries (generation, at, line, enabled)
    select ${generation}, * from unnest(${column('at')}::timestamptz[], ${column('line')}::int[], ${column('enabled')}::bool[])`
}

/** Deletes the sums and boundaries that were made from a generation's blocks. */
export async function deleteSums(tx: Transaction, generation: number): Promise<void> {
  for (const table of Object.values(tables)) await orm(tx).delete(table).where(eq(table.generation, generation))
  const isFromBlock = and(eq(usageBoundaries.generation, generation), gt(usageBoundaries.line, 0))
  await orm(tx).delete(usageBoundaries).where(isFromBlock)
}
