import { bigserial, index, pgTable, text, uuid } from 'drizzle-orm/pg-core'
import { json, time } from './columns.ts'

/** The append-only record that a restore replays. It has no foreign keys, because an entry outlives its subject. */
export const decisions = pgTable(
  'decisions',
  {
    /** Identifies the entry in every backup and copy of the database. */
    id: uuid('id').primaryKey().defaultRandom(),
    position: bigserial('position', { mode: 'number' }),
    at: time('at').notNull(),
    kind: text('kind').notNull(),
    subject: text('subject').notNull(),
    /** The other fields of the `Decision`. */
    details: json<object>('details').notNull(),
  },
  (table) => [index('decisions_by_subject').on(table.subject)],
)
