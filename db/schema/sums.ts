import { sql } from 'drizzle-orm'
import { bigint, bigserial, boolean, index, integer, pgTable, primaryKey, text, uuid } from 'drizzle-orm/pg-core'
import { bytes, time } from './columns.ts'

// The tables of a ledger have no foreign keys: a check for each row would cost more than its insert.
const ledger = () => integer('ledger').notNull()

/** Ledgers that a clear has hidden, and whose rows are still to be removed. */
export const discardedLedgers = pgTable('discarded_ledgers', { ledger: integer('ledger').primaryKey() })

/** The rows themselves, some hundreds to a block, as compressed `PackedRows`. Every table below can be made again from them. */
export const usageBlocks = pgTable(
  'usage_blocks',
  {
    ledger: ledger(),
    id: bigserial('id', { mode: 'number' }),
    deviceId: uuid('device_id').notNull(),
    rows: bytes('rows').notNull(),
  },
  (table) => [primaryKey({ columns: [table.ledger, table.id] })],
)

/** Which blocks hold rows of an execution, a recorder or a delivery, so that a late row finds those that it changes. */
export const usageTies = pgTable(
  'usage_ties',
  {
    ledger: ledger(),
    /** A hash of the group's id. */
    tie: bigint('tie', { mode: 'bigint' }).notNull(),
    block: bigint('block', { mode: 'number' }).notNull(),
  },
  (table) => [primaryKey({ columns: [table.ledger, table.tie, table.block] })],
)

/** The sums of one UTC day by quarter-hour, packed. Midnight in every zone falls on a quarter-hour. */
export const usageDays = pgTable(
  'usage_days',
  { ledger: ledger(), day: integer('day').notNull(), sums: bytes('sums').notNull() },
  (table) => [primaryKey({ columns: [table.ledger, table.day] })],
)

/** The figures that are no sum over days. Times are quarter-hours since 1970. See `Span`. */
export const usageSpans = pgTable(
  'usage_spans',
  {
    ledger: ledger(),
    figure: text('figure').notNull(),
    first: integer('first').notNull(),
    last: integer('last').notNull(),
    superseded: integer('superseded').notNull(),
    count: integer('count').notNull(),
  },
  (table) => [
    primaryKey({ columns: [table.ledger, table.figure, table.first, table.last, table.superseded] }),
    index('spent_spans').on(table.ledger).where(sql`count = 0`),
  ],
)

/** When recording began, or was turned on or off. */
export const usageBoundaries = pgTable(
  'usage_boundaries',
  {
    ledger: ledger(),
    at: time('at').notNull(),
    line: integer('line').notNull(),
    enabled: boolean('enabled').notNull(),
  },
  (table) => [index('boundaries_by_ledger').on(table.ledger, table.at)],
)
