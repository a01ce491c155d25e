// Reads the sums of some Projects over a period. All of it belongs in one transaction of `readSnapshot`.
import { and, eq, getTableColumns, gte, lt, sql as raw, type SQL } from 'drizzle-orm'
import type { PgColumn } from 'drizzle-orm/pg-core'
import { dayMs } from '../../protocol/usage/dates.ts'
import { groupBy } from '../../protocol/usage/groups.ts'
import type { Queryable, Sql, Transaction } from '../connection.ts'
import { orm } from '../orm.ts'
import { usageBoundaries, usageSums } from '../schema/sums.ts'
import { devices } from '../schema/team.ts'
import { journals, projects } from '../schema/usage.ts'
import type { ProjectRow } from './projects.ts'
import { noUsage, type UsageAmounts } from './sums.ts'

export function readSnapshot<T>(sql: Sql, read: (tx: Transaction) => Promise<T>): Promise<T> {
  return sql.begin('isolation level repeatable read read only', async (tx) => {
    // The planner cannot tell how few groups there are. It would sort every row, or compile each query, in vain.
    await tx`
      select set_config('enable_sort', 'off', true), set_config('jit', 'off', true), set_config('work_mem', '32MB', true),
        set_config('plan_cache_mode', 'force_custom_plan', true)`
    return read(tx)
  }) as Promise<T>
}

export interface ReportedProject extends ProjectRow {
  journals: (Pick<typeof journals.$inferSelect, 'deviceId' | 'isSelected' | 'state' | 'tornTail' | 'readToEndAt'> & {
    isRevoked: boolean
  })[]
}

export async function findReportedProjects(sql: Queryable): Promise<ReportedProject[]> {
  const { projectId, deviceId, isSelected, state, tornTail, readToEndAt } = journals
  const isRevoked = raw<boolean>`${devices.revokedAt} is not null`
  const [stored, reported] = await Promise.all([
    orm(sql).select().from(projects).orderBy(raw`lower(${projects.name})`, projects.createdAt, projects.id),
    orm(sql)
      .select({ projectId, deviceId, isSelected, state, tornTail, readToEndAt, isRevoked })
      .from(journals)
      .innerJoin(devices, eq(devices.id, deviceId)),
  ])
  const byProject = groupBy(reported, (journal) => journal.projectId)
  return stored.map((project) => ({ ...project, journals: byProject.get(project.id) ?? [] }))
}

/** What a report reads. */
export interface Selection {
  ledgers: number[]
  /** When each day starts. */
  midnights: Date[]
  from: Date
  until: Date
  /** Without it, models and tools are summed over all the Projects, under a ledger of null. */
  hasProjectDetails: boolean
}

const hasLedger = (column: PgColumn, ledgers: number[]): SQL => raw`${column} = any(${raw.param(ledgers)}::int[])`

function isSelected({ ledgers, from, until }: Selection): SQL | undefined {
  return and(hasLedger(usageSums.ledger, ledgers), gte(usageSums.at, from), lt(usageSums.at, until))
}

function sumsOf<Field extends keyof UsageAmounts>(fields: readonly Field[]): Record<Field, SQL<number>> {
  const columns = getTableColumns(usageSums)
  return Object.fromEntries(fields.map((field) => [field, raw`sum(${columns[field]})::float8`])) as never
}

export type DeviceSums = UsageAmounts & { ledger: number; deviceId: string }

export function sumByDevice(tx: Transaction, selection: Selection): Promise<DeviceSums[]> {
  const { ledger, deviceId } = usageSums
  return orm(tx)
    .select({ ledger, deviceId, ...sumsOf(Object.keys(noUsage) as (keyof UsageAmounts)[]) })
    .from(usageSums)
    .where(isSelected(selection))
    .groupBy(ledger, deviceId)
}

const spendFields = [
  'tokens',
  'reportedCostUsd',
  'estimatedCostUsd',
  'latencyMs',
  'tokensExclusions',
  'reportedCostUsdExclusions',
  'estimatedCostUsdExclusions',
  'latencyMsExclusions',
] as const

export type SpendAmounts = Pick<UsageAmounts, (typeof spendFields)[number]>
export type ModelSums = SpendAmounts & { ledger: number | null; model: string; backend: string; agent: string }

export function sumByModel(tx: Transaction, selection: Selection): Promise<ModelSums[]> {
  const { model, backend, agent, observations } = usageSums
  const ledger = selection.hasProjectDetails ? raw<number>`${usageSums.ledger}` : raw<null>`null::int`
  return orm(tx)
    .select({ ledger, model, backend, agent, ...sumsOf(spendFields) })
    .from(usageSums)
    .where(and(isSelected(selection), raw`${observations} > 0`))
    .groupBy(ledger, model, backend, agent)
}

/** The days that have usage, as indexes into `midnights`, and a list of the same length for each measure. */
export type DaySums<Key> = { key: Key } & Record<'days' | 'tokens' | 'reportedCostUsd' | 'estimatedCostUsd', number[]>

export function sumByDay<Column extends 'model' | 'ledger'>(
  tx: Transaction,
  { ledgers, midnights, from, until }: Selection,
  column: Column,
): Promise<DaySums<(typeof usageSums.$inferSelect)[Column]>[]> {
  return tx`
    select key, array_agg(day) as days, array_agg(tokens) as tokens,
      array_agg(reported) as reported_cost_usd, array_agg(estimated) as estimated_cost_usd
    from (
      select ${tx(column as string)} as key, width_bucket(at, ${midnights}::timestamptz[]) - 1 as day, sum(tokens) as tokens,
        sum(reported_cost_usd)::float8 as reported, sum(estimated_cost_usd)::float8 as estimated
      from usage_sums where ledger = any(${ledgers}::int[]) and at >= ${from} and at < ${until} and observations > 0
      group by 1, 2
    ) as daily
    group by key`
}

/** The days on which a person started something, marked `active`, and those that rows mark with a gap's reason. */
export function findMarkedDays(
  tx: Transaction,
  { ledgers, midnights, from, until }: Selection,
): Promise<{ ledger: number; mark: string; days: number[] }[]> {
  return tx`
    select ledger, mark, array_agg(day) as days from (
      select distinct ledger, case figure when 'gap' then name else 'active' end as mark,
        width_bucket(at, ${midnights}::timestamptz[]) - 1 as day
      from usage_counts
      where ledger = any(${ledgers}::int[]) and at >= ${from} and at < ${until} and (figure = 'gap' or started_by_person > 0)
    ) as marked
    group by ledger, mark`
}

export interface Counted {
  ledger: number | null
  /** A figure of `usage_counts` or of `usage_spans`, or `tool`. */
  figure: string
  name: string
  outcome: string
  count: number
}

export function countFigures(
  tx: Transaction,
  { ledgers, from, until, hasProjectDetails }: Selection,
): Promise<Counted[]> {
  const ofLedgers = () => tx`ledger = any(${ledgers}::int[])`
  const between = (start: Date, end: Date) => tx`${ofLedgers()} and at >= ${start} and at < ${end}`
  // These bound the whole UTC days within the period, of which there may be none.
  const firstDay = new Date(Math.min(Math.ceil(Number(from) / dayMs) * dayMs, Number(until)))
  const afterLastDay = new Date(Math.max(Math.floor(Number(until) / dayMs) * dayMs, Number(firstDay)))
  return tx`
    select ledger, figure, name, outcome, sum(count) as count from usage_counts
    where ${between(from, until)} and figure <> 'gap' group by 1, 2, 3, 4
    union all
    select ledger, figure, '', '', sum(count) from usage_spans
    where ${ofLedgers()} and first_at < ${until} and last_at >= ${from} and superseded_at >= ${until} group by 1, 2
    union all
    select case when ${hasProjectDetails} then ledger end, 'tool', name, outcome, sum(count) from (
      select ledger, name, outcome, count from usage_tool_calls where ${between(from, firstDay)}
      union all select ledger, name, outcome, count from usage_tool_days where ${between(firstDay, afterLastDay)}
      union all select ledger, name, outcome, count from usage_tool_calls where ${between(afterLastDay, until)}
    ) as calls group by 1, 3, 4`
}

/** Returns them in order of time. */
export function findBoundaries(
  tx: Transaction,
  { ledgers }: Selection,
): Promise<(typeof usageBoundaries.$inferSelect)[]> {
  const { ledger, at, line, enabled } = usageBoundaries
  return orm(tx).select().from(usageBoundaries).where(hasLedger(ledger, ledgers)).orderBy(at, line, enabled)
}
