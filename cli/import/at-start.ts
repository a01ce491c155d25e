import { setTimeout as sleep } from 'node:timers/promises'
import { isOutage, type Log } from '../../db/connection.ts'
import { isImportUnderWay, lockImports, wasImported } from '../../db/import/imports.ts'
import { findSqliteFile } from '../../db/import/sqlite-file.ts'
import { type Database, type DatabasePlace, openDatabase, withDatabaseAsItIs } from '../../db/open.ts'
import { Failure, messageOf } from '../../protocol/errors.ts'
import { importFile } from '../../server/import/import.ts'
import type { Config } from '../config/load.ts'
import { findRunwieldDatabases } from './find.ts'
import { keepTheUrl, summaryOf, warningsOf } from './report.ts'

interface Start {
  place: DatabasePlace
  settings: Config['values']
  log: Log
  signal: AbortSignal
}

/** Opens the server's database, and resolves once it has the Plans of any Plan Server that ran in this place. */
export async function openAfterImport(start: Start): Promise<Database> {
  const { place, log, signal } = start
  const database = await openDatabase({ ...place, log, signal })
  try {
    for (const path of findRunwieldDatabases(process.env, place.home)) await importOnce(path, database, start)
    await waitForImports(database, start)
    return database
  } catch (error) {
    await database.close()
    throw error
  }
}

/** Another server may have the file that this one cannot see. */
async function waitForImports({ sql }: Database, { log, signal }: Start): Promise<void> {
  // An outage must not end a start that has come this far.
  const mustWait = (): Promise<boolean> =>
    isImportUnderWay(sql).catch((error) => isOutage(error) || Promise.reject(error))
  for (let attempt = 0; await mustWait(); attempt++) {
    if (attempt === 0) log.info({}, 'Waiting for an import of Plans to end; requests get 503')
    await sleep(200, undefined, { signal })
  }
}

/** Imports the file unless it has been, in the state that it is in now. If this fails, the server must not serve. */
async function importOnce(path: string, database: Database, { place, settings, log, signal }: Start): Promise<void> {
  try {
    const file = await findSqliteFile(path)
    if (await wasImported(database.sql, file)) return
    // The server's own connections will not do, because their queries have a time limit.
    const imported = await withDatabaseAsItIs({ ...place, signal }, (sql) =>
      sql.begin(async (tx) => {
        await lockImports(tx)
        // Another server may have imported the file while this one waited for the lock.
        if (await wasImported(tx, file)) return undefined
        log.info({ file: path }, "Importing the Plans of RunWield's Plan Server; requests get 503 until that is done")
        return importFile(tx, file, { now: new Date(), settings, signal })
      }),
    )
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
