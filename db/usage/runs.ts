// Reads the sums by run and by Plan. All of it belongs in one transaction of `readSnapshot`.
import type { Outlay, PlanCost, Run } from '../../protocol/usage/runs.ts'
import type { Queryable, Transaction } from '../connection.ts'
import type { Fragment } from '../rows.ts'
import { isSelected, isSubscribed, type UsageSelection } from './selection.ts'

function costColumns(tx: Transaction, selection: UsageSelection): Fragment {
  return tx`
    sum(tokens + unfinished_tokens) as tokens, sum(unpriced_tokens) as unpriced_tokens,
    coalesce(sum(cost_usd) filter (where not ${isSubscribed(tx, selection)}), 0)::float8 as spend_usd,
    coalesce(sum(cost_usd) filter (where ${isSubscribed(tx, selection)}), 0)::float8 as subscription_usd`
}

/** wld names the Plan in each request. Any other source's run counts for a Plan as a whole. */
function isOfPlan(tx: Transaction, plan: string): Fragment {
  return tx`(plan = ${plan} or (generation, run) in (select generation, run from (${planLinks(tx)}) as link where link.plan = ${plan}))`
}

const planLinks = (sql: Queryable): Fragment =>
  sql`select distinct generation, run, name as plan from usage_counts where figure = 'plan_link'`

export type RunRow = Pick<Run, 'id' | 'source' | 'project' | 'person'> &
  Outlay & { startedAt: Date; generations: number[] }

/** Returns the dearest first. A run that went through several checkouts is named after its dearest. */
export function findRuns(
  tx: Transaction,
  selection: UsageSelection,
  { top, plan, idPrefix }: { top?: number; plan?: string; idPrefix?: string },
): Promise<RunRow[]> {
  return tx`
    with parts as (
      select generation, run, min(first_at) as started_at, ${costColumns(tx, selection)} from usage_sums
      where ${isSelected(tx, selection)} and observations > 0 and ${plan ? isOfPlan(tx, plan) : tx`true`}
        and ${idPrefix ? tx`starts_with(run, ${idPrefix})` : tx`true`}
      group by generation, run
    ), runs as (
      select run as id, source, person_id, min(started_at) as started_at, array_agg(generation) as generations,
        (max(array[spend_usd + subscription_usd, tokens, generation]))[3]::int as generation,
        sum(tokens) as tokens, sum(unpriced_tokens) as unpriced_tokens, sum(spend_usd) as spend_usd,
        sum(subscription_usd) as subscription_usd
      from parts join projects using (generation) group by run, source, person_id
      order by sum(spend_usd) desc, sum(subscription_usd) desc, sum(tokens) desc, run limit ${top ?? null}
    )
    select runs.id, runs.source, projects.name as project, people.name as person, started_at, generations, tokens,
      unpriced_tokens, spend_usd, subscription_usd
    from runs join projects using (generation) join people on people.id = runs.person_id
    order by spend_usd desc, subscription_usd desc, tokens desc, runs.id`
}

export type RunPart = Outlay &
  Record<'model' | 'subagent' | 'agent', string> & {
    at: Date
    /** These two leave out unfinished executions, whose tokens are not kept by kind. */
    cacheReadTokens: number
    wholeInputTokens: number
  }

export function findRunParts(tx: Transaction, selection: UsageSelection, run: string): Promise<RunPart[]> {
  return tx`
    select at, model, subagent, agent, sum(cache_read_tokens) as cache_read_tokens,
      sum(tokens - output_tokens) as whole_input_tokens, ${costColumns(tx, selection)}
    from usage_sums where ${isSelected(tx, selection)} and run = ${run} and observations > 0
    group by 1, 2, 3, 4`
}

export function countRunTools(
  tx: Transaction,
  selection: UsageSelection,
  run: string,
): Promise<{ name: string; outcome: string; count: number }[]> {
  return tx`
    select name, outcome, sum(count) as count from usage_tool_calls
    where ${isSelected(tx, { ...selection, model: undefined })} and run = ${run} group by 1, 2`
}

export type PlanRow = Omit<PlanCost, 'startedAt'> & { startedAt: Date }

/** Returns the dearest first. */
export function findPlans(
  tx: Transaction,
  selection: UsageSelection,
  { top, plan }: { top?: number; plan?: string },
): Promise<PlanRow[]> {
  const columns = () => tx`generation, run, first_at, tokens, unfinished_tokens, unpriced_tokens, cost_usd`
  const selected = () => tx`${isSelected(tx, selection)} and observations > 0`
  return tx`
    with parts as (
      select plan, generation, run, min(first_at) as started_at, ${costColumns(tx, selection)} from (
        select plan, ${columns()} from usage_sums where ${selected()} and plan <> ''
        union all
        select link.plan, ${columns()} from usage_sums join (${planLinks(tx)}) as link using (generation, run)
        where ${selected()}
      ) as of_plans
      where ${plan ? tx`plan = ${plan}` : tx`true`} group by 1, 2, 3
    ), plans as (
      select plan, min(started_at) as started_at, count(distinct run) as runs, bool_or(source = 'wld') as is_of_wld,
        array_agg(distinct projects.name) as projects, array_agg(distinct people.name) as people,
        sum(tokens) as tokens, sum(unpriced_tokens) as unpriced_tokens, sum(spend_usd) as spend_usd,
        sum(subscription_usd) as subscription_usd
      from parts join projects using (generation) join people on people.id = person_id group by plan
      order by sum(spend_usd) desc, sum(subscription_usd) desc, plan limit ${top ?? null}
    )
    select plan as id, started_at, runs, projects, people, tokens, unpriced_tokens, spend_usd, subscription_usd,
      case when is_of_wld then (
        select coalesce(sum(count), 0) from usage_counts
        where figure = 'published_change' and name = plan and generation = any(${selection.generations}::int[])
      ) end as published_changes,
      coalesce(space_ids, '{}') as space_ids
    from plans left join (
      select plan_id, array_agg(id::text) as space_ids from spaces where plan_id in (select plan from plans) group by 1
    ) as shared on plan_id = plan
    order by spend_usd desc, subscription_usd desc, plan`
}

/** The generations that hold any work on the Plan. */
export async function generationsOfPlan(sql: Queryable, plan: string): Promise<Set<number>> {
  const found = await sql<{ generation: number }[]>`
    select generation from usage_sums where plan = ${plan} and plan <> ''
    union select generation from usage_counts where figure in ('plan_link', 'published_change') and name = ${plan}`
  return new Set(found.map(({ generation }) => generation))
}
