import { setTimeout as sleep } from 'node:timers/promises'
import { Failure, messageOf } from '../protocol/errors.ts'
import { connect, type DatabaseAddress, isOutage, type Log, type Sql } from './connection.ts'
import { startEmbedded } from './embedded/start.ts'
import { migrate } from './migrate.ts'

export interface Database {
  sql: Sql
  close(): Promise<void>
}

export interface DatabasePlace {
  /** Without it, a private PostgreSQL runs in `home`. */
  url: string | undefined
  home: string
  migrationsFolder: string
}

interface OpenOptions extends DatabasePlace {
  log: Log
  signal: AbortSignal
}

/** For `serve`. Resolves once the database answers and its schema is current, however long that takes. */
export function openDatabase(options: OpenOptions): Promise<Database> {
  return open(options, 'serve')
}

/** As `openDatabase`, but any number may share a home. */
export function openForSidecar(options: OpenOptions): Promise<Database> {
  return open(options, 'sidecar')
}

export const silent: Log = { debug() {}, info() {}, warn() {}, error() {} }

/** For a command, whether or not `serve` is running. Its queries have no time limit. */
export async function withDatabase<T>(place: DatabasePlace, work: (sql: Sql) => Promise<T>): Promise<T> {
  const database = await open({ ...place, log: silent, signal: new AbortController().signal }, 'command')
  try {
    return await work(database.sql)
  } finally {
    await database.close()
  }
}

async function open(options: OpenOptions, user: 'serve' | 'sidecar' | 'command'): Promise<Database> {
  const { url, home, log, signal } = options
  const server = url ? { address: url, stop: async () => {} } : await startEmbedded(home, log, signal, user)
  try {
    // The private PostgreSQL can only be on its way up. Another may be down for good, and a person is waiting.
    await migrateWhenUp(server.address, options, user !== 'command' ? Number.POSITIVE_INFINITY : url ? 1 : 120)
  } catch (error) {
    await server.stop()
    throw error
  }
  const sql = connect(server.address, user === 'command' ? { queue_timeout: 0, query_timeout: 0 } : {})
  return {
    sql,
    async close() {
      await sql.end({ timeout: 2 })
      await server.stop()
    },
  }
}

async function migrateWhenUp(address: DatabaseAddress, options: OpenOptions, attempts: number): Promise<void> {
  const { migrationsFolder, log, signal } = options
  for (let attempt = 1; ; attempt++) {
    try {
      const applied = await migrate(address, migrationsFolder, signal)
      if (applied) log.info({ migrations: applied }, 'Database schema brought up to date')
      return
    } catch (error) {
      signal.throwIfAborted()
      if (error instanceof Failure) throw error
      if (!isOutage(error)) {
        const hint = typeof address === 'string' ? ' Check DATABASE_URL and the rights of its user.' : ''
        throw new Failure('database_refused', `The database refused: ${messageOf(error)}.${hint}`)
      }
      if (attempt >= attempts) throw unreachable(error)
      if (attempt % 20 === 1) log.warn({ cause: messageOf(error) }, 'Waiting for the database; requests get 503')
      await sleep(500, undefined, { signal })
    }
  }
}

function unreachable(cause: unknown): Failure {
  return new Failure(
    'database_unreachable',
    `The database does not answer: ${messageOf(cause)}. Check that it is running, and DATABASE_URL if you set it.`,
  )
}
