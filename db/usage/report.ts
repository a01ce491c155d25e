import type { Named } from '../../protocol/usage/report.ts'
import type { Transaction } from '../connection.ts'
import { personOf } from '../team/people.ts'
import type { Boundary } from './sums.ts'

export interface ReportedProject extends Named {
  person: Named
  ledger: number
  subjects: string[]
  recordedThrough: Date | null
  damagedLines: number
  hasTornTail: boolean
  /** A device that still reports cannot read its journal. */
  isUnavailable: boolean
}

export async function findReportedProjects(tx: Transaction): Promise<ReportedProject[]> {
  return tx`
    select id, name, ${personOf(tx, 'projects')} as person, ledger, subjects, recorded_through, damaged_lines,
      coalesce(has_torn_tail, false) as has_torn_tail, coalesce(is_unavailable, false) as is_unavailable
    from projects left join (
      select project_id, bool_or(torn_tail) as has_torn_tail,
        bool_or(state <> 'readable' and is_selected and revoked_at is null) as is_unavailable
      from journals join devices on devices.id = device_id group by project_id
    ) as reported on project_id = id
    order by lower(name), created_at, id`
}

type OfLedger<T> = T & { ledger: number }

/** Packed days, end to end. One row for each day would cost more to receive than to add up. */
export interface PackedDays {
  days: number[]
  lengths: number[]
  sums: Buffer
}

/** `first` and `last` are UTC days since 1970. It hands over each ledger's days as they arrive, and so holds none. */
export async function readDays(
  tx: Transaction,
  ledgers: number[],
  { first, last }: { first: number; last: number },
  take: (days: OfLedger<PackedDays>) => void,
): Promise<void> {
  await tx<OfLedger<PackedDays>[]>`
    select wanted as ledger, days, lengths, sums from unnest(${ledgers}::int[]) as wanted, lateral (
      select array_agg(day) as days, array_agg(length(sums)) as lengths, string_agg(sums, '') as sums
      from usage_days where ledger = wanted and day between ${first} and ${last}
    ) as packed
    where days is not null`.forEach(take)
}

/** `start` and `end` are quarter-hours since 1970. */
export async function countSpans(
  tx: Transaction,
  ledgers: number[],
  { start, end }: { start: number; end: number },
): Promise<OfLedger<{ figure: string; count: number }>[]> {
  return tx`
    select ledger, figure, sum(count) as count from usage_spans
    where ledger = any(${ledgers}::int[]) and first < ${end} and last >= ${start} and superseded >= ${end}
    group by ledger, figure`
}

/** In order of time. */
export async function findBoundaries(tx: Transaction, ledgers: number[], before: Date): Promise<OfLedger<Boundary>[]> {
  return tx`
    select * from usage_boundaries where ledger = any(${ledgers}::int[]) and at < ${before} order by at, line, enabled`
}
