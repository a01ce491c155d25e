import { pgTable, text, uuid } from 'drizzle-orm/pg-core'
import { time } from './columns.ts'
import { spaces } from './plans.ts'

/** Each state of a SQLite file that was imported, so that `serve` reads it once. */
export const importedFiles = pgTable('imported_files', { stamp: text('stamp').primaryKey() })

/** Tells a later import which side has changed a space since. */
export const importedSpaces = pgTable('imported_spaces', {
  spaceId: uuid('space_id')
    .primaryKey()
    .references(() => spaces.id, { onDelete: 'cascade' }),
  /** The time at which the old database was made, which identifies it in any copy and state. */
  origin: text('origin').notNull(),
  /** The space's `updatedAt` as it was imported. */
  updatedAt: time('updated_at').notNull(),
})
