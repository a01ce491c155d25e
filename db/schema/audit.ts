import { bigserial, index, pgTable, text, uuid } from 'drizzle-orm/pg-core'
import { time } from './columns.ts'

/** It holds names and no references, so that an entry outlives what it tells of, and a restore can merge by id. */
export const auditEntries = pgTable(
  'audit_entries',
  {
    id: uuid('id').primaryKey().defaultRandom(),
    at: time('at').notNull(),
    /** Orders the entries of one millisecond. */
    position: bigserial('position', { mode: 'number' }),
    action: text('action').notNull(),
    subject: text('subject').notNull(),
    channel: text('channel').notNull(),
    name: text('name').notNull(),
    address: text('address'),
  },
  (table) => [index('audit_by_time').on(table.at, table.position), index('audit_by_action').on(table.action, table.at)],
)
