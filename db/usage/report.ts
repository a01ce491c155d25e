// Reads the sums of some Projects over a period. All of it belongs in one transaction of `readSnapshot`.
import { eq, getTableColumns, sql as raw } from 'drizzle-orm'
import { dayMs } from '../../protocol/usage/dates.ts'
import { groupBy } from '../../protocol/usage/groups.ts'
import type { Queryable, Transaction } from '../connection.ts'
import { orm } from '../orm.ts'
import type { Fragment } from '../rows.ts'
import { usageBoundaries, usageSums } from '../schema/sums.ts'
import { devices } from '../schema/team.ts'
import { journals, projects } from '../schema/usage.ts'
import type { ProjectRow } from './projects.ts'
import { isSelected, isSubscribed, type UsageSelection } from './selection.ts'
import { noUsage, type UsageAmounts } from './sums.ts'

export interface ReportedProject extends ProjectRow {
  journals: (Pick<typeof journals.$inferSelect, 'deviceId' | 'isSelected' | 'state' | 'tornTail' | 'readToEndAt'> & {
    isRevoked: boolean
  })[]
}

export async function findReportedProjects(sql: Queryable): Promise<ReportedProject[]> {
  const { projectId, deviceId, state, tornTail, readToEndAt } = journals
  const isRevoked = raw<boolean>`${devices.revokedAt} is not null`
  const [stored, reported] = await Promise.all([
    orm(sql).select().from(projects).orderBy(raw`lower(${projects.name})`, projects.createdAt, projects.id),
    orm(sql)
      .select({ projectId, deviceId, isSelected: journals.isSelected, state, tornTail, readToEndAt, isRevoked })
      .from(journals)
      .innerJoin(devices, eq(devices.id, deviceId)),
  ])
  const byProject = groupBy(reported, (journal) => journal.projectId)
  return stored.map((project) => ({ ...project, journals: byProject.get(project.id) ?? [] }))
}

export interface ReportSelection extends UsageSelection {
  /** When each day starts. */
  midnights: Date[]
  /** Without it, models and tools are summed over all the Projects, under a generation of null. */
  hasProjectDetails: boolean
}

function sumsOf(tx: Transaction, fields: readonly (keyof UsageAmounts)[]): Fragment {
  const columns = getTableColumns(usageSums)
  return tx.unsafe(fields.map((field) => `sum(${columns[field].name})::float8 as "${field}"`).join())
}

const shareFields = [
  'tokens',
  'reportedCostUsd',
  'estimatedCostUsd',
  'latencyMs',
  'tokensExclusions',
  'reportedCostUsdExclusions',
  'estimatedCostUsdExclusions',
  'latencyMsExclusions',
  'costUsd',
  'unpricedTokens',
  'unfinishedReportedCostUsd',
] as const

export type ShareAmounts = Pick<UsageAmounts, (typeof shareFields)[number]> & { isSubscription: boolean }
export type DeviceSums = UsageAmounts & ShareAmounts & { generation: number; deviceId: string }

export function sumByDevice(tx: Transaction, selection: UsageSelection): Promise<DeviceSums[]> {
  return tx`
    select generation, device_id, ${isSubscribed(tx, selection)} as is_subscription,
      ${sumsOf(tx, Object.keys(noUsage) as (keyof UsageAmounts)[])}
    from usage_sums where ${isSelected(tx, selection)} group by 1, 2`
}

export type ModelSums = ShareAmounts & { generation: number | null; model: string; backend: string; agent: string }

export function sumByModel(tx: Transaction, selection: ReportSelection): Promise<ModelSums[]> {
  return tx`
    select case when ${selection.hasProjectDetails} then generation end as generation, model, backend, agent,
      ${isSubscribed(tx, selection)} as is_subscription, ${sumsOf(tx, shareFields)}
    from usage_sums where ${isSelected(tx, selection)} and observations > 0 group by 1, 2, 3, 4, 5`
}

export const dayAmounts = [
  'tokens',
  'reportedCostUsd',
  'estimatedCostUsd',
  'costUsd',
  'unfinishedReportedCostUsd',
  'unpricedTokens',
] as const

/** The days on which a model was used, as indexes into `midnights`, and a list of the same length for each amount. */
export type DaySums = Record<'days' | (typeof dayAmounts)[number], number[]> & {
  generation: number | null
  model: string
  isSubscription: boolean
}

/** Without `byGeneration`, all the Projects are summed together, under a generation of null. */
export function sumByDay(tx: Transaction, selection: ReportSelection, byGeneration: boolean): Promise<DaySums[]> {
  return tx`
    select generation, model, is_subscription, array_agg(day) as days,
      ${tx.unsafe(dayAmounts.map((field) => `array_agg("${field}") as "${field}"`).join())}
    from (
      select case when ${byGeneration} then generation end as generation, model, ${isSubscribed(tx, selection)} as is_subscription,
        width_bucket(at, ${selection.midnights}::timestamptz[]) - 1 as day, ${sumsOf(tx, dayAmounts)}
      from usage_sums where ${isSelected(tx, selection)} and observations > 0
      group by 1, 2, 3, 4
    ) as daily
    group by 1, 2, 3`
}

/** Has a count for each generation, and one for all of them under null, in which a run of several generations counts once. */
export function countRuns(
  tx: Transaction,
  selection: UsageSelection,
): Promise<{ generation: number | null; runs: number }[]> {
  return tx`
    select generation, count(distinct run) as runs
    from (select distinct generation, run from usage_sums where ${isSelected(tx, selection)}) as runs group by rollup (generation)`
}

/** The days on which a person started something, marked `active`, and those that rows mark with a gap's reason. */
export function findMarkedDays(
  tx: Transaction,
  { generations, midnights, from, until }: ReportSelection,
): Promise<{ generation: number; mark: string; days: number[] }[]> {
  return tx`
    select generation, mark, array_agg(day) as days from (
      select distinct generation, case figure when 'gap' then name else 'active' end as mark,
        width_bucket(at, ${midnights}::timestamptz[]) - 1 as day
      from usage_counts
      where generation = any(${generations}::int[]) and at >= ${from} and at < ${until} and (figure = 'gap' or started_by_person > 0)
    ) as marked
    group by generation, mark`
}

export interface Counted {
  generation: number | null
  /** A figure of `usage_counts` or of `usage_spans`, or `tool`. */
  figure: string
  name: string
  outcome: string
  count: number
}

export function countFigures(
  tx: Transaction,
  { generations, from, until, hasProjectDetails }: ReportSelection,
): Promise<Counted[]> {
  const ofGenerations = () => tx`generation = any(${generations}::int[])`
  const between = (start: Date, end: Date) => tx`${ofGenerations()} and at >= ${start} and at < ${end}`
  // These bound the whole UTC days within the period, of which there may be none.
  const firstDay = new Date(Math.min(Math.ceil(Number(from) / dayMs) * dayMs, Number(until)))
  const afterLastDay = new Date(Math.max(Math.floor(Number(until) / dayMs) * dayMs, Number(firstDay)))
  return tx`
    select generation, figure, case figure when 'command' then name else '' end as name, outcome, sum(count) as count
    from usage_counts where ${between(from, until)} and figure not in ('gap', 'plan_link') group by 1, 2, 3, 4
    union all
    select generation, figure, '', '', sum(count) from usage_spans
    where ${ofGenerations()} and first_at < ${until} and last_at >= ${from} and superseded_at >= ${until} group by 1, 2
    union all
    select case when ${hasProjectDetails} then generation end, 'tool', name, outcome, sum(count) from (
      select generation, name, outcome, count from usage_tool_calls where ${between(from, firstDay)}
      union all select generation, name, outcome, count from usage_tool_days where ${between(firstDay, afterLastDay)}
      union all select generation, name, outcome, count from usage_tool_calls where ${between(afterLastDay, until)}
    ) as calls group by 1, 3, 4`
}

/** Returns them in order of time. */
export function findBoundaries(
  tx: Transaction,
  { generations }: UsageSelection,
): Promise<(typeof usageBoundaries.$inferSelect)[]> {
  const { generation, at, line, enabled } = usageBoundaries
  return orm(tx)
    .select()
    .from(usageBoundaries)
    .where(raw`${generation} = any(${raw.param(generations)}::int[])`)
    .orderBy(at, line, enabled)
}
