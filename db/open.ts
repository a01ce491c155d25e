import { setTimeout as sleep } from 'node:timers/promises'
import { PostgresError } from 'postgres'
import { Failure, hasCode, messageOf } from '../protocol/errors.ts'
import { keepBackup } from './backup/files.ts'
import { claimHome } from './claim-home.ts'
import { connect, type DatabaseAddress, isOutage, type Log, type Sql } from './connection.ts'
import { startEmbedded } from './embedded/start.ts'
import type { Migrations } from './levels.ts'
import { withLongConnection } from './long-connection.ts'
import { migrate } from './migrate.ts'
import { refuseUnfitPooler } from './pooler.ts'
import { stayPresent } from './presence.ts'

export interface Database {
  sql: Sql
  /** Work that needs a connection of its own, such as a backup, connects to this. */
  address: DatabaseAddress
  migrationsFolder: string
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
  /** Hears what a person at a terminal must be told: that a database was made, or backed up for an upgrade. */
  tell?: ((note: string) => void) | undefined
}

type User = 'serve' | 'sidecar' | 'command'

const dependentObjects = '2BP01'

/** Opens the database for `serve`. Resolves once it answers and its schema is current, however long that takes. */
export function openDatabase(options: OpenOptions): Promise<Database> {
  return open(options, 'serve')
}

/** Works like `openDatabase`, but any number of sidecars may share a home. */
export function openForSidecar(options: OpenOptions): Promise<Database> {
  return open(options, 'sidecar')
}

export const silent: Log = { debug() {}, info() {}, warn() {}, error() {} }

/** Opens the database for a command, whether or not `serve` is running. Its queries have no time limit. */
export async function withDatabase<T>(
  place: DatabasePlace,
  work: (sql: Sql) => Promise<T>,
  tell?: OpenOptions['tell'],
): Promise<T> {
  const database = await open({ ...place, log: silent, tell, signal: new AbortController().signal }, 'command')
  try {
    return await work(database.sql)
  } finally {
    await database.close()
  }
}

/** Gives a backup or a restore a `withLongConnection`. It migrates nothing, so the schema may have any level. */
export async function withDatabaseAsItIs<T>(
  place: DatabasePlace & { signal: AbortSignal },
  work: (sql: Sql, address: DatabaseAddress) => Promise<T>,
): Promise<T> {
  const options = { ...place, log: silent }
  const { address, stop } = await reach(options)
  try {
    await whenUp(options, 'command', () => withLongConnection(address, async () => {}))
    return await withLongConnection(address, (sql) => work(sql, address), place.signal)
  } catch (error) {
    if (place.signal.aborted) throw new Failure('interrupted', 'Stopped before the end.')
    if (!(error instanceof PostgresError) && !isOutage(error)) throw error
    const detail = error instanceof PostgresError && error.code === dependentObjects ? ` (${error.detail})` : ''
    throw new Failure('database_failed', `The database failed: ${messageOf(error)}${detail}. Mend that, and try again.`)
  } finally {
    await stop()
  }
}

async function reach({ url, home, log, signal }: OpenOptions) {
  return url ? { address: url, stop: async () => {} } : startEmbedded(home, log, signal)
}

async function open(options: OpenOptions, user: User): Promise<Database> {
  const { address, stop } = await reach(options)
  const sql = connect(address, user === 'command' ? { queue_timeout: 0, query_timeout: 0 } : {})
  let releaseHome: (() => void) | undefined
  const close = async (): Promise<void> => {
    await sql.end({ timeout: 2 })
    await stop()
    releaseHome?.()
  }
  try {
    if (user === 'serve') releaseHome = await claimHome(options.home)
    await whenUp(options, user, async () => {
      await upgrade(address, options, user)
      if (user !== 'command') await stayPresent(sql)
    })
    return { sql, address, migrationsFolder: options.migrationsFolder, close }
  } catch (error) {
    await close()
    throw error
  }
}

async function upgrade(address: DatabaseAddress, options: OpenOptions, user: User): Promise<void> {
  const { url, home, migrationsFolder, log, signal, tell } = options
  const beforeUpgrade = async (migrations: Migrations): Promise<void> => {
    // The backup holds keys and must last, so it does not belong in the home of a sidecar or a one-off container.
    if (url && user !== 'serve') {
      const fix = 'Start "planhouse serve" of this version first: it backs the database up, and upgrades it.'
      throw new Failure('schema_too_old', `The database is of an older Planhouse. ${fix}`)
    }
    log.info({}, 'Backing up the database before its upgrade')
    const file = await keepBackup({ address, home, migrations, signal }, 'upgrade')
    const note = `The way back from this upgrade is ${file}`
    log.info({ file }, note)
    tell?.(note)
  }
  const onCreate = (): void => {
    const where = url ? 'on DATABASE_URL' : `in ${home}`
    const note = `No Planhouse server has run ${where} before, so a new, empty database was made there.`
    log.info({}, note)
    tell?.(note)
  }
  const applied = await migrate(address, migrationsFolder, { signal, beforeUpgrade, onCreate })
  if (applied) log.info({ migrations: applied }, 'Database schema brought up to date')
}

async function whenUp({ url, log, signal }: OpenOptions, user: User, work: () => Promise<void>): Promise<void> {
  // A command waits for the private PostgreSQL, which is starting, but not for another, which may be down for good.
  const attempts = user !== 'command' ? Number.POSITIVE_INFINITY : url ? 1 : 120
  for (let attempt = 1; ; attempt++) {
    try {
      if (url) await refuseUnfitPooler(url)
      return await work()
    } catch (error) {
      signal.throwIfAborted()
      const awaitsServer = user === 'sidecar' && hasCode(error, 'schema_too_old')
      if (error instanceof Failure && !awaitsServer) throw error
      if (!isOutage(error) && !awaitsServer) {
        const hint = url ? ' Check DATABASE_URL and the rights of its user.' : ''
        throw new Failure('database_refused', `The database refused: ${messageOf(error)}.${hint}`)
      }
      if (attempt >= attempts) throw unreachable(error)
      const waiting = `Waiting for the database${user === 'serve' ? '; requests get 503' : ''}`
      if (attempt % 20 === 1) log.warn({ cause: messageOf(error) }, waiting)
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
