import { setTimeout as sleep } from 'node:timers/promises'
import { readConnection } from '../../client/connection.ts'
import { connect, isOutage, type Sql } from '../../db/connection.ts'
import { oldestMajor } from '../../db/embedded/binaries.ts'
import { hasPrivateDatabase } from '../../db/embedded/folder.ts'
import { startEmbedded } from '../../db/embedded/start.ts'
import { levelOf, Migrations } from '../../db/levels.ts'
import { type PostgresState, readPostgresState, readSizes } from '../../db/monitoring/readings.ts'
import { silent } from '../../db/open.ts'
import { refuseUnfitPooler } from '../../db/pooler.ts'
import { Failure, messageOf } from '../../protocol/errors.ts'
import { formatBytes } from '../../protocol/sizes.ts'
import { type CheckFinding, type Findings, failure, ok, together, warning } from './findings.ts'

const startPatienceMs = 20_000

/** Opens the database without making or migrating it, unlike other commands. Returns what stopped the work, if anything. */
export async function examineDatabase(
  { url, home, isExternal }: { url: string | undefined; home: string; isExternal: boolean },
  work: (sql: Sql) => Promise<void>,
): Promise<CheckFinding | undefined> {
  if (isExternal && !url) {
    return failure(`The server on ${home} was started with DATABASE_URL.`, 'Give this command the same.')
  }
  if (!url && !hasPrivateDatabase(home)) {
    const server = (await readConnection(home))?.server
    if (server) return failure(`This laptop is connected to ${server}.`, 'Run this command on that server.')
    return failure(
      `This user finds no database in ${home}.`,
      'Run "planhouse serve" once, or run this command as the server\'s user, with its PLANHOUSE_HOME or DATABASE_URL.',
    )
  }
  try {
    const signal = AbortSignal.timeout(startPatienceMs)
    const server = url ? { address: url, stop: async () => {} } : await startEmbedded(home, silent, signal)
    const sql = connect(server.address, { max: 2 })
    try {
      await (url ? refuseUnfitPooler(url) : untilUp(sql, signal))
      await work(sql)
      return undefined
    } finally {
      await sql.end({ timeout: 1 })
      await server.stop()
    }
  } catch (error) {
    const cause = messageOf(error).replace(/\.$/, '')
    if (!url) return failure(`PostgreSQL in ${home} is not usable: ${cause}.`, "See the server's log, and the disk.")
    if (error instanceof Failure) return failure(error.message, 'Correct DATABASE_URL, and restart the server.')
    return isOutage(error)
      ? failure(`The database does not answer: ${cause}.`, 'Start it, and check the host and port in DATABASE_URL.')
      : failure(`The database refused: ${cause}.`, 'Check DATABASE_URL and the rights of its user.')
  }
}

/** The private PostgreSQL may have only just been started. */
async function untilUp(sql: Sql, signal: AbortSignal): Promise<void> {
  for (;;) {
    try {
      await sql`select`
      return
    } catch (error) {
      if (signal.aborted || !isOutage(error)) throw error
      await sleep(100)
    }
  }
}

export async function checkDatabase(sql: Sql, migrationsFolder: string): Promise<Findings & { isUsable: boolean }> {
  const state = await readPostgresState(sql)
  const durability = checkDurability(state)
  const mismatch = await schemaMismatch(sql, state, migrationsFolder)
  if (mismatch) return { database: mismatch, durability, isUsable: false }
  const database = state.isReadOnly
    ? failure('The database is read-only.', 'Point DATABASE_URL at the primary, or lift default_transaction_read_only.')
    : ok(`PostgreSQL ${state.version} answers, and holds ${formatBytes((await readSizes(sql)).databaseBytes)}.`)
  return { database, durability, isUsable: true }
}

async function schemaMismatch(
  sql: Sql,
  state: PostgresState,
  migrationsFolder: string,
): Promise<CheckFinding | undefined> {
  if (Number.parseInt(state.version, 10) < oldestMajor) {
    return failure(`The database is PostgreSQL ${state.version}.`, `Upgrade it to ${oldestMajor} or later.`)
  }
  const [stored, ours] = [await levelOf(sql), new Migrations(migrationsFolder).latest]
  if (stored === 0) {
    return failure('The database has no Planhouse tables.', 'Run "planhouse serve" once, or correct DATABASE_URL.')
  }
  if (stored > ours) return failure('A newer Planhouse has upgraded this database.', 'Run the newer version.')
  if (stored === ours) return undefined
  return failure(
    'The database is that of an older Planhouse.',
    'Start this version\'s "planhouse serve" to upgrade it.',
  )
}

const risks: Record<string, string> = {
  fsync: 'a power cut can corrupt the database',
  full_page_writes: 'a power cut can corrupt the database, unless its file system never tears a page',
  synchronous_commit: 'a crash can lose acknowledged writes, and make exports go twice',
  autovacuum: 'the database grows and slows without end',
}

function checkDurability({ switchedOff }: PostgresState): CheckFinding {
  const problems = switchedOff.map((name) =>
    (['fsync', 'synchronous_commit'].includes(name) ? failure : warning)(
      `${name} is off, so ${risks[name]}.`,
      `Set ${name} = on in PostgreSQL, and remove any override for Planhouse's database or user.`,
    ),
  )
  return together(problems, ok('Every commit is flushed to disk.'))
}
