import { existsSync, statSync } from 'node:fs'
import { join, resolve } from 'node:path'
import type { Log } from '../../db/connection.ts'
import { lockImports, wasImported } from '../../db/import/import.ts'
import { findSqliteFile } from '../../db/import/sqlite-file.ts'
import { type Database, type DatabasePlace, openDatabase, withDatabase } from '../../db/open.ts'
import { Failure, hasCode, messageOf } from '../../protocol/errors.ts'
import { configuredRunwieldDatabase, type Environment } from '../config/home.ts'
import type { Config } from '../config/load.ts'
import { importAndAudit } from './import.ts'
import { keepTheUrl, summaryOf, warningsOf } from './report.ts'

const defaultName = 'runwield-shared-spaces.sqlite'

interface Start {
  place: DatabasePlace
  settings: Config['values']
  log: Log
  signal: AbortSignal
}

/** The server's database, once it has the Plans of any Plan Server that ran in this place. */
export async function openAfterImport(start: Start): Promise<Database> {
  const { place, log, signal } = start
  const database = await openDatabase({ ...place, log, signal })
  try {
    for (const path of findRunwieldDatabases(process.env, place.home)) await importOnce(path, database, start)
    return database
  } catch (error) {
    await database.close()
    throw error
  }
}

/** Where RunWield's Plan Server would have kept its database. */
function findRunwieldDatabases(env: Environment, home: string): string[] {
  const configured = configuredRunwieldDatabase(env)?.value
  if (configured) return [resolve(configured)].filter(mayExist)
  return [...new Set([join(home, defaultName), join('/data', defaultName)])].filter(existsSync)
}

/** A file in a folder that is closed to this user is not a missing file. */
function mayExist(path: string): boolean {
  try {
    return Boolean(statSync(path))
  } catch (error) {
    return !hasCode(error, 'ENOENT', 'ENOTDIR')
  }
}

/** Imports the file unless it has been, in the state that it is in now. If this fails, the server must not serve. */
async function importOnce(path: string, database: Database, { place, settings, log, signal }: Start): Promise<void> {
  try {
    const file = await findSqliteFile(path)
    if (await wasImported(database.sql, file)) return
    // Not the server's own connections, whose queries have a time limit.
    const imported = await withDatabase(place, (sql) => {
      const abandon = (): void => void sql.end({ timeout: 0 })
      signal.addEventListener('abort', abandon)
      return sql
        .begin(async (tx) => {
          await lockImports(tx)
          // By another server, while this one waited.
          if (await wasImported(tx, file)) return undefined
          log.info({ file: path }, "Importing the Plans of RunWield's Plan Server; requests get 503 until that is done")
          return importAndAudit(tx, file, settings, { signal })
        })
        .finally(() => signal.removeEventListener('abort', abandon))
    })
    if (!imported) return
    log.info({}, summaryOf(imported, file))
    for (const warning of warningsOf(imported, file, settings)) log.warn({}, warning)
    log.info({}, keepTheUrl(settings.publicUrl))
  } catch (cause) {
    throw new Failure(
      'not_imported',
      `${messageOf(cause)}\nPlanhouse does not start without the Plans of RunWield's Plan Server: it would answer 404 ` +
        `for each, on which wld wipes its keys. If they are not needed, move ${path} away.`,
      { cause },
    )
  }
}
