import { PgDialect } from 'drizzle-orm/pg-core'
import { PgRemoteDatabase, PgRemoteSession } from 'drizzle-orm/pg-proxy'
import type { Queryable } from './connection.ts'

const dialect = new PgDialect()

/**
 * Drizzle's query builder on a pool or inside a transaction of postgres.js. Drizzle's own driver for that library is
 * not used, because it turns off the connection's parsing of dates, which the raw queries need.
 */
export function orm(sql: Queryable): PgRemoteDatabase {
  const session = new PgRemoteSession<Record<string, never>, Record<string, never>>(
    async (text, parameters, method) => {
      const query = sql.unsafe(text, parameters, { prepare: true })
      return { rows: await (method === 'all' ? query.values() : query) }
    },
    dialect,
    undefined,
  )
  // Drizzle's `queryWithCache` would wrap each error in one that quotes the parameters, and those may be secret.
  const prepareQuery = session.prepareQuery.bind(session)
  session.prepareQuery = (...query) => Object.assign(prepareQuery(...query), { queryWithCache: runDirectly })
  return new PgRemoteDatabase(dialect, session, undefined)
}

function runDirectly<T>(_text: string, _parameters: unknown[], run: () => T): T {
  return run()
}
