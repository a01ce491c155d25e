import { Failure, messageOf } from '../protocol/errors.ts'
import { connect, type Sql, serverSideLimits } from './connection.ts'

/** Names a connection pooler that Planhouse cannot work through, which would otherwise look like a string of outages. */
export async function refuseUnfitPooler(url: string): Promise<void> {
  const unlimited = { max: 1, query_timeout: 0 }
  const [first, second, limited] = [connect(url, unlimited), connect(url, unlimited), connect(url, { max: 1 })]
  try {
    // A pooler that lends a session for one transaction moves a client to another process, or gives two the same one.
    const [one, other, again] = [await processOf(first), await processOf(second), await processOf(first)]
    if (one === other || one !== again) throw sharedSessions()
    await processOf(limited).catch(explainRefusedParameter)
  } finally {
    await Promise.all([first, second, limited].map((sql) => sql.end({ timeout: 1 })))
  }
}

async function processOf(sql: Sql): Promise<number> {
  // The simple protocol prepares no statement, which such a pooler might lose.
  return (await sql`select pg_backend_pid() as pid`.simple())[0]?.pid
}

function sharedSessions(): Failure {
  return new Failure(
    'database_refused',
    'DATABASE_URL leads to a connection pooler in transaction or statement mode, through which live updates and locks ' +
      'do not work. Point it at PostgreSQL itself, or at a pooler in session mode (in PgBouncer: pool_mode = session).',
  )
}

function explainRefusedParameter(error: unknown): never {
  if (!messageOf(error).includes('unsupported startup parameter')) throw error
  throw new Failure(
    'database_refused',
    'DATABASE_URL leads to a connection pooler that refuses the time limits of Planhouse. Point it at PostgreSQL ' +
      `itself, or set in PgBouncer: ignore_startup_parameters = ${Object.keys(serverSideLimits).join(',')}`,
  )
}
