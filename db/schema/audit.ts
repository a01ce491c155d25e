import { bigserial, index, pgTable, text, uuid } from 'drizzle-orm/pg-core'
import type { Actor, AuditAction } from '../../protocol/team/audit.ts'
import { time } from './columns.ts'

/** An entry holds names and no foreign keys, so that it outlives the people and things that it names. */
export const auditEntries = pgTable(
  'audit_entries',
  {
    id: uuid('id').primaryKey().defaultRandom(),
    at: time('at').notNull(),
    /** Orders the entries of one millisecond. */
    position: bigserial('position', { mode: 'number' }),
    action: text('action').$type<AuditAction>().notNull(),
    subject: text('subject').notNull(),
    channel: text('channel').$type<Actor['channel']>().notNull(),
    name: text('name').notNull(),
    address: text('address'),
  },
  (table) => [index('audit_by_time').on(table.at, table.position), index('audit_by_action').on(table.action, table.at)],
)
