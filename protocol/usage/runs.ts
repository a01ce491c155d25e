// Spend by run and by Plan. All figures are clipped to the period, and include unfinished executions.
import type { Outcomes, ReportQuery } from './report.ts'

export interface RunsQuery extends ReportQuery {
  /** Only this many, as a whole number. Default: all. */
  top?: string
  /** Only the work on the Plan with this id. */
  plan?: string
}

export interface Outlay {
  tokens: number
  spendUsd: number
  /** The value at list price of what a subscription covers. */
  subscriptionUsd: number
  unpricedTokens: number
}

/** `subscriptionUsd` and `unpricedTokens` are there only if they are above 0. */
export interface Run extends Pick<Outlay, 'tokens' | 'spendUsd'>, Partial<Omit<Outlay, 'tokens' | 'spendUsd'>> {
  id: string
  source: string
  project: string
  person: string
  /** The time of its first request in the period. */
  startedAt: string
}

export interface RunDetail extends Run {
  /** By `provider/model`. */
  models: Record<string, Outlay>
  /** The part of its input that was read from the cache, from 0 to 1. */
  cacheShare: number | null
  tools: Record<string, Outcomes>
  /** By the subagent's id, which for wld follows its role. */
  subagents: Record<string, Outlay>
  /** The quarter-hours in which it made requests, in order. */
  course: ({ at: string } & Outlay)[]
}

export interface PlanCost extends Outlay {
  /** The Plan's own id, which is the same in each space that it was shared to. */
  id: string
  spaceIds: string[]
  startedAt: string
  runs: number
  projects: string[]
  people: string[]
  /** At any date. Only wld can tell, so it is null for a Plan that wld did not work on. */
  publishedChanges: number | null
}
