import type { StoredRow } from '../../../db/usage/rows.ts'
import { noUsage, type Sum, type Sums } from '../../../db/usage/sums.ts'
import { entryOf } from '../../../protocol/maps.ts'
import { dayMs, quarterHourMs } from '../../../protocol/usage/dates.ts'
import { type Pricing, timeOf } from '../../../protocol/usage/prices.ts'
import type { GapReason } from '../../../protocol/usage/report.ts'
import { addUsd } from './measures.ts'

/** What `usage_counts` counts. */
export type CountFigure =
  | 'execution'
  | 'own_request'
  | 'plan_link'
  | 'command'
  | 'gap'
  | 'unclear_start'
  | 'unrecorded_usage'
  | 'published_change'
  | 'unclear_publication'
  | 'legacy_row'
  | 'alternative_row'
  | 'alternative_token'

/** What `usage_spans` counts. */
export type SpanFigure = 'incomplete_execution' | 'validation_attempt' | 'repair_round' | 'ongoing' | 'abandoned'

const quarterAt = (time: number): number => Math.floor(time / quarterHourMs) * quarterHourMs
const quarterOf = (row: StoredRow | undefined): number => (row ? quarterAt(timeOf(row)) : Number.POSITIVE_INFINITY)

const named = (name: string | null | undefined): string => name ?? 'unavailable'
const outcomeOf = (finish: StoredRow | undefined): string => (finish ? named(finish.outcome) : 'unfinished')

interface Details {
  run?: string
  name?: string
  outcome?: string
  count?: number
  isByPerson?: boolean
}

/**
 * Collects what the rules add. Its keys are parts joined by spaces, which no allowed name or id holds. They count time
 * in quarter-hours or days, because small integers turn into text much faster.
 */
export class SumsBuilder {
  readonly sums: Sums = {
    usage: new Map(),
    counts: new Map(),
    toolCalls: new Map(),
    toolDays: new Map(),
    spans: new Map(),
  }
  readonly #price: Pricing

  constructor(price: Pricing) {
    this.#price = price
  }

  /** The sum that a usage or latency row adds to. */
  usageOf(row: StoredRow, { run, subagent }: { run: string; subagent: string }): Sum<'usage'> {
    const firstAt = timeOf(row)
    const at = quarterAt(firstAt)
    const model = `${named(row.provider)}/${named(row.model)}`
    const [backend, agent] = row.v === 'transcript' ? ['', ''] : [named(row.backend), named(row.agent)]
    const plan = (row.event === 'model_usage' && row.planId) || ''
    const key = `${at / quarterHourMs} ${run} ${model} ${backend} ${agent} ${row.device} ${plan} ${subagent}`
    const sum = entryOf(this.sums.usage, key, () => ({
      at,
      run,
      model,
      backend,
      agent,
      deviceId: row.device,
      plan,
      subagent,
      firstAt,
      ...noUsage,
    }))
    sum.firstAt = Math.min(sum.firstAt, firstAt)
    return sum
  }

  /** Adds a request's one cost to its sum, and returns it. Without a price, its tokens are noted instead. */
  addCost(sum: Sum<'usage'>, row: StoredRow, tokens: number): number | undefined {
    const usd = this.#price(row)?.usd
    if (usd === undefined) sum.unpricedTokens += tokens
    else sum.costUsd = addUsd(sum.costUsd, usd)
    return usd
  }

  count(row: StoredRow, figure: CountFigure, details: Details = {}): void {
    const { run = '', name = '', outcome = '', count = 1, isByPerson } = details
    const at = quarterOf(row)
    const key = `${at / quarterHourMs} ${figure} ${run} ${name} ${outcome}`
    const sum = entryOf(this.sums.counts, key, () => ({ at, figure, run, name, outcome, count: 0, startedByPerson: 0 }))
    sum.count += count
    if (isByPerson) sum.startedByPerson++
  }

  markGap(row: StoredRow, reason: GapReason): void {
    this.count(row, 'gap', { name: reason })
  }

  countExecution(start: StoredRow, finish: StoredRow | undefined, run: string, isByPerson: boolean): void {
    this.count(start, 'execution', { run, outcome: outcomeOf(finish), isByPerson })
  }

  countCommand(start: StoredRow, finish: StoredRow | undefined): void {
    this.count(start, 'command', { name: named(start.command), outcome: outcomeOf(finish), isByPerson: true })
  }

  countToolCall(start: StoredRow, finish: StoredRow | undefined, run: string): void {
    const [at, name, outcome] = [quarterOf(start), named(start.toolName), outcomeOf(finish)]
    const day = at - (at % dayMs)
    entryOf(this.sums.toolCalls, `${at / quarterHourMs} ${run} ${name} ${outcome}`, () => ({
      at,
      run,
      name,
      outcome,
      count: 0,
    })).count++
    entryOf(this.sums.toolDays, `${day / dayMs} ${name} ${outcome}`, () => ({ at: day, name, outcome, count: 0 }))
      .count++
  }

  /** Without `last` it has no end, and without `supersededBy` nothing replaces it. */
  countSpan(figure: SpanFigure, rows: { first: StoredRow; last?: StoredRow; supersededBy?: StoredRow }): void {
    const [firstAt, lastAt, supersededAt] = [quarterOf(rows.first), quarterOf(rows.last), quarterOf(rows.supersededBy)]
    // No period can end between the two, so it would never count.
    if (supersededAt <= firstAt) return
    const key = `${figure} ${[firstAt, lastAt, supersededAt].map((at) => at / quarterHourMs)}`
    entryOf(this.sums.spans, key, () => ({ figure, firstAt, lastAt, supersededAt, count: 0 })).count++
  }
}
