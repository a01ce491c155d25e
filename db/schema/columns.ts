import { customType, timestamp } from 'drizzle-orm/pg-core'

export const time = (name: string) => timestamp(name, { withTimezone: true, precision: 3 })

export const bytes = customType<{ data: Buffer }>({ dataType: () => 'bytea' })

/** postgres.js encodes JSON itself, so Drizzle's own `jsonb` would store each value as a string. */
export const json = <T>(name: string) => customType<{ data: T }>({ dataType: () => 'jsonb' })(name)
