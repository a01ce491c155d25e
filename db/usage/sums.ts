import type { Queryable, Transaction } from '../connection.ts'

export interface PackedDay {
  /** UTC days since 1970. */
  day: number
  sums: Buffer
}

/**
 * Something that counts once in each period that it overlaps, from `first` to `last`, unless it is superseded before
 * the period's end. Times are quarter-hours since 1970.
 */
export interface Span {
  figure: string
  first: number
  last: number
  superseded: number
  count: number
}

export interface Boundary {
  at: Date
  line: number
  enabled: boolean
}

export async function findDays(tx: Transaction, ledger: number, days: number[]): Promise<PackedDay[]> {
  return tx`select day, sums from usage_days where ledger = ${ledger} and day = any(${days}::int[])`
}

export async function saveDays(tx: Transaction, ledger: number, days: PackedDay[]): Promise<void> {
  await tx`
    insert into usage_days (ledger, day, sums)
    select ${ledger}, * from unnest(${days.map(({ day }) => day)}::int[], ${days.map(({ sums }) => sums)}::bytea[])
    on conflict (ledger, day) do update set sums = excluded.sums`
}

/** A negative count takes back a span that later rows have changed. */
export async function addSpans(tx: Transaction, ledger: number, spans: Span[]): Promise<void> {
  const column = <K extends keyof Span>(key: K): Span[K][] => spans.map((span) => span[key])
  await tx.batch([
    tx`
      insert into usage_spans (ledger, figure, first, last, superseded, count)
      select ${ledger}, * from unnest(
        ${column('figure')}::text[], ${column('first')}::int[], ${column('last')}::int[],
        ${column('superseded')}::int[], ${column('count')}::int[]
      )
      on conflict (ledger, figure, first, last, superseded) do update set count = usage_spans.count + excluded.count`,
    tx`delete from usage_spans where ledger = ${ledger} and count = 0`,
  ])
}

export async function addBoundaries(sql: Queryable, ledger: number, boundaries: Boundary[]): Promise<void> {
  const column = <K extends keyof Boundary>(key: K): Boundary[K][] => boundaries.map((boundary) => boundary[key])
  await sql`
    insert into usage_boundaries (ledger, at, line, enabled)
    select ${ledger}, * from unnest(${column('at')}::timestamptz[], ${column('line')}::int[], ${column('enabled')}::bool[])`
}
