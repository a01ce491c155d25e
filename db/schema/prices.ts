import { doublePrecision, pgTable, text, unique } from 'drizzle-orm/pg-core'
import { person } from './team.ts'

/** The prices that owners have set, in USD for a million tokens. */
export const prices = pgTable(
  'prices',
  {
    model: text('model').notNull(),
    from: text('from_day'),
    input: doublePrecision('input').notNull(),
    output: doublePrecision('output').notNull(),
    cacheRead: doublePrecision('cache_read'),
    cacheWrite: doublePrecision('cache_write'),
  },
  (table) => [unique('one_price').on(table.model, table.from).nullsNotDistinct()],
)

/** Without a person, a subscription is the whole team's. */
export const subscriptions = pgTable(
  'subscriptions',
  { source: text('source').notNull(), personId: person() },
  (table) => [unique('one_subscription').on(table.source, table.personId).nullsNotDistinct()],
)
