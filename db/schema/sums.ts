// A Project's rows, and the sums that are made from them. Every table but `usage_blocks` can be made again.
import { sql } from 'drizzle-orm'
import {
  bigint,
  bigserial,
  boolean,
  doublePrecision,
  index,
  integer,
  numeric,
  pgTable,
  primaryKey,
  text,
  uuid,
} from 'drizzle-orm/pg-core'
import { bytes, time } from './columns.ts'

// These tables have no foreign keys, because the check would cost more than the insert of a row.
const generation = () => integer('generation').notNull()
const label = (name: string) => text(name).notNull()
const count = (name: string) => integer(name).notNull()
/** A double holds whole numbers exactly up to 2^53, and a journal with absurd counts cannot overflow it. */
const quantity = (name: string) => doublePrecision(name).notNull()
const usd = (name: string) => numeric(name, { precision: 40, scale: 12, mode: 'number' }).notNull()

/** Generations that a clear has hidden, and whose rows are still to be removed. */
export const discardedGenerations = pgTable('discarded_generations', { generation: integer('generation').primaryKey() })

/** The rows themselves, up to 500 in a block, as compressed `PackedRows`. */
export const usageBlocks = pgTable(
  'usage_blocks',
  {
    generation: generation(),
    id: bigserial('id', { mode: 'number' }),
    deviceId: uuid('device_id').notNull(),
    rows: bytes('rows').notNull(),
  },
  (table) => [primaryKey({ columns: [table.generation, table.id] })],
)

/** Which blocks hold the rows of a group, such as an execution, so that a late row finds the rows that it affects. */
export const usageGroups = pgTable(
  'usage_groups',
  {
    generation: generation(),
    idHash: bigint('id_hash', { mode: 'bigint' }).notNull(),
    block: bigint('block', { mode: 'number' }).notNull(),
  },
  (table) => [primaryKey({ columns: [table.generation, table.idHash, table.block] })],
)

/** Tokens, costs and model time by quarter-hour. Midnight falls on a quarter-hour in every time zone. */
export const usageSums = pgTable(
  'usage_sums',
  {
    generation: generation(),
    at: time('at').notNull(),
    run: label('run'),
    /** As `provider/model`. */
    model: label('model'),
    backend: label('backend'),
    agent: label('agent'),
    deviceId: uuid('device_id').notNull(),
    // These two, like `backend` and `agent`, are empty where they do not apply.
    plan: label('plan'),
    subagent: label('subagent'),

    /** The exact time of the earliest row. */
    firstAt: time('first_at').notNull(),
    /** The usage and latency rows in these sums. */
    observations: count('observations'),
    /** The usage rows that were left out, because other rows cover the same usage. */
    overlappingRows: count('overlapping_rows'),
    tokens: quantity('tokens'),
    reportedCostUsd: usd('reported_cost_usd'),
    estimatedCostUsd: usd('estimated_cost_usd'),
    latencyMs: quantity('latency_ms'),
    inputTokens: quantity('input_tokens'),
    outputTokens: quantity('output_tokens'),
    cacheReadTokens: quantity('cache_read_tokens'),
    cacheWriteTokens: quantity('cache_write_tokens'),
    cacheWrite1hTokens: quantity('cache_write_1h_tokens'),
    reasoningTokens: quantity('reasoning_tokens'),

    /** The one cost of each request, whether recorded or from a price list, and whether its execution finished or not. */
    costUsd: usd('cost_usd'),
    /** The tokens of the requests that have no cost. */
    unpricedTokens: quantity('unpriced_tokens'),

    // Each of these counts the rows that the sum of the same name does not fully cover.
    tokensExclusions: count('tokens_exclusions'),
    reportedCostUsdExclusions: count('reported_cost_usd_exclusions'),
    estimatedCostUsdExclusions: count('estimated_cost_usd_exclusions'),
    latencyMsExclusions: count('latency_ms_exclusions'),
    inputTokensExclusions: count('input_tokens_exclusions'),
    outputTokensExclusions: count('output_tokens_exclusions'),
    cacheReadTokensExclusions: count('cache_read_tokens_exclusions'),
    cacheWriteTokensExclusions: count('cache_write_tokens_exclusions'),

    // What unfinished executions have spent is in these columns, and otherwise only in the two above.
    unfinishedTokens: quantity('unfinished_tokens'),
    unfinishedCostUsd: usd('unfinished_cost_usd'),
    unfinishedReportedCostUsd: usd('unfinished_reported_cost_usd'),
    unfinishedEstimatedCostUsd: usd('unfinished_estimated_cost_usd'),
  },
  (table) => [
    primaryKey({
      name: 'usage_sums_pk',
      columns: [
        table.generation,
        table.at,
        table.run,
        table.model,
        table.backend,
        table.agent,
        table.deviceId,
        table.plan,
        table.subagent,
      ],
    }),
    index('sums_by_plan').on(table.plan).where(sql`plan <> ''`),
  ],
)

/** Executions, commands, gaps and the other things that are only counted, by quarter-hour. */
export const usageCounts = pgTable(
  'usage_counts',
  {
    generation: generation(),
    at: time('at').notNull(),
    figure: label('figure'),
    // These three are empty where they do not apply to the figure.
    run: label('run'),
    name: label('name'),
    outcome: label('outcome'),
    count: quantity('count'),
    /** How many of them a person started. Any such start makes its day an active day. */
    startedByPerson: count('started_by_person'),
  },
  (table) => [
    primaryKey({
      name: 'usage_counts_pk',
      columns: [table.generation, table.at, table.figure, table.run, table.name, table.outcome],
    }),
    index('counts_by_plan').on(table.name).where(sql`figure in ('plan_link', 'published_change')`),
  ],
)

const toolCalls = () => ({
  generation: generation(),
  at: time('at').notNull(),
  name: label('name'),
  outcome: label('outcome'),
  count: count('count'),
})

/** Tool calls by quarter-hour and run. */
export const usageToolCalls = pgTable('usage_tool_calls', { ...toolCalls(), run: label('run') }, (table) => [
  primaryKey({
    name: 'usage_tool_calls_pk',
    columns: [table.generation, table.at, table.run, table.name, table.outcome],
  }),
])

/** The same tool calls by UTC day. A report reads the much larger table above only at the two ends of its period. */
export const usageToolDays = pgTable('usage_tool_days', toolCalls(), (table) => [
  primaryKey({ name: 'usage_tool_days_pk', columns: [table.generation, table.at, table.name, table.outcome] }),
])

/**
 * Things that last, such as an ongoing delivery. Each counts once in every period that overlaps it, unless it is
 * superseded before the period's end. The times are quarter-hours, or infinity.
 */
export const usageSpans = pgTable(
  'usage_spans',
  {
    generation: generation(),
    figure: label('figure'),
    firstAt: time('first_at').notNull(),
    lastAt: time('last_at').notNull(),
    supersededAt: time('superseded_at').notNull(),
    count: count('count'),
  },
  (table) => [
    primaryKey({
      name: 'usage_spans_pk',
      columns: [table.generation, table.lastAt, table.firstAt, table.supersededAt, table.figure],
    }),
  ],
)

/** When recording began, or was turned on or off. */
export const usageBoundaries = pgTable(
  'usage_boundaries',
  {
    generation: generation(),
    at: time('at').notNull(),
    /** Line 0 is the state that a clear carried over, which is in no block. */
    line: integer('line').notNull(),
    enabled: boolean('enabled').notNull(),
  },
  (table) => [index('boundaries_by_generation').on(table.generation, table.at)],
)
