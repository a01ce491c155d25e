// Which sums a report, or a list of runs or Plans, reads.
import type { Queryable, Sql, Transaction } from '../connection.ts'
import type { Fragment } from '../rows.ts'

export function readSnapshot<T>(sql: Sql, read: (tx: Transaction) => Promise<T>): Promise<T> {
  return sql.begin('isolation level repeatable read read only', async (tx) => {
    // The planner cannot tell how few groups there are. It would sort every row, or compile each query, in vain.
    // It would also scan a whole year for one month, and do so with workers that take the other cores from Plans.
    await tx`
      select set_config('enable_sort', 'off', true), set_config('jit', 'off', true), set_config('work_mem', '32MB', true),
        set_config('plan_cache_mode', 'force_custom_plan', true), set_config('random_page_cost', '1.1', true),
        set_config('max_parallel_workers_per_gather', '0', true)`
    return read(tx)
  }) as Promise<T>
}

export interface UsageSelection {
  generations: number[]
  /** Those of the generations whose cost is covered by a subscription. */
  subscribed: number[]
  from: Date
  until: Date
  model?: string
}

/** The name may be given with or without its provider, and in any letter case. */
export function isModel(sql: Queryable, name: string): Fragment {
  return sql`lower(${name}) in (lower(model), lower(substr(model, strpos(model, '/') + 1)))`
}

/** The condition on `usage_sums`. */
export function isSelected(sql: Queryable, { generations, from, until, model }: UsageSelection): Fragment {
  return sql`generation = any(${generations}::int[]) and at >= ${from} and at < ${until} and ${model ? isModel(sql, model) : sql`true`}`
}

export function isSubscribed(sql: Queryable, { subscribed }: UsageSelection): Fragment {
  return sql`(generation = any(${subscribed}::int[]))`
}
