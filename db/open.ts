import { setTimeout as sleep } from 'node:timers/promises'
import { Failure, messageOf } from '../protocol/errors.ts'
import { connect, type DatabaseAddress, isOutage, type Log, type Sql } from './connection.ts'
import { startEmbedded } from './embedded/start.ts'
import { migrate } from './migrate.ts'

export interface Database {
  sql: Sql
  close(): Promise<void>
}

interface OpenOptions {
  /** Without it, a private PostgreSQL runs in `home`. */
  url: string | undefined
  home: string
  migrationsFolder: string
  log: Log
  signal: AbortSignal
}

/** Resolves once the database answers and its schema is current. It waits for one that is still starting. */
export async function openDatabase(options: OpenOptions): Promise<Database> {
  const server = options.url
    ? { address: options.url, stop: async () => {} }
    : await startEmbedded(options.home, options.log, options.signal)
  try {
    await migrateWhenUp(server.address, options)
  } catch (error) {
    await server.stop()
    throw error
  }
  const sql = connect(server.address)
  return {
    sql,
    async close() {
      await sql.end({ timeout: 5 })
      await server.stop()
    },
  }
}

async function migrateWhenUp(address: DatabaseAddress, { migrationsFolder, log, signal }: OpenOptions): Promise<void> {
  for (let attempt = 0; ; attempt++) {
    try {
      const applied = await migrate(address, migrationsFolder)
      if (applied) log.info({ migrations: applied }, 'Database schema brought up to date')
      return
    } catch (error) {
      if (error instanceof Failure) throw error
      if (!isOutage(error)) {
        const hint = typeof address === 'string' ? ' Check DATABASE_URL and the rights of its user.' : ''
        throw new Failure('database_refused', `The database refused: ${messageOf(error)}.${hint}`)
      }
      if (attempt % 20 === 0) log.warn({ cause: messageOf(error) }, 'Waiting for the database; requests get 503')
      await sleep(500, undefined, { signal })
    }
  }
}
