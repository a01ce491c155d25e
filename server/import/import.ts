import { basename } from 'node:path'
import { PostgresError } from 'postgres'
import { isOutage, type Transaction } from '../../db/connection.ts'
import {
  assignOutcomes,
  compareSpaces,
  countOutcomes,
  findIncomplete,
  type OutcomeCounts,
  type Quotas,
} from '../../db/import/compare.ts'
import type { ImportSource } from '../../db/import/copy.ts'
import { markImported, wasImported } from '../../db/import/imports.ts'
import { decisionsAboutAdded, type Merged, merge } from '../../db/import/merge.ts'
import { damaged, readSqlite, type SqliteFile } from '../../db/import/sqlite-file.ts'
import { stage } from '../../db/import/stage.ts'
import { storedBytes } from '../../db/plans/storage.ts'
import { counted } from '../../protocol/counted.ts'
import { Failure, hasCode, messageOf } from '../../protocol/errors.ts'
import { audit } from '../audit/record.ts'
import { replayDecisions } from '../decisions/replay.ts'
import { outcomeOf } from './outcome.ts'

interface ImportOptions {
  now: Date
  /** The quotas keep nothing out of an import. The result only counts the spaces that have reached one. */
  settings: Quotas & { retentionDays: number }
  /** Whether a space whose expiry has passed is taken, without that expiry. */
  keepExpired?: boolean | undefined
  signal?: AbortSignal
}

export interface Imported extends Merged, OutcomeCounts {
  schema: number
  /** The size of all Plans on the server afterwards. */
  storedBytes: number
}

const uniqueViolation = '23505'

/** Imports a database of RunWield's Plan Server. Call `lockImports` first. */
export async function importFile(tx: Transaction, file: SqliteFile, options: ImportOptions): Promise<Imported> {
  // With retention off, the old server still served expired spaces, so a file's first import takes them too.
  const keepExpired = options.keepExpired || (!options.settings.retentionDays && !(await wasImported(tx, file)))
  const imported = await readSqlite(file, (sqlite) =>
    importSpaces(tx, { sqlite, name: file.name, signal: options.signal }, options, keepExpired),
  ).catch((error) => {
    throw explain(error, file)
  })
  await markImported(tx, file)
  const count = imported.spaces.added + imported.spaces.updated
  const subject = `${counted(count, 'space')} from ${basename(file.name)}`
  if (count > 0) await audit(tx, { now: () => options.now }, 'imported', subject)
  return imported
}

async function importSpaces(
  tx: Transaction,
  source: ImportSource,
  { now, settings }: ImportOptions,
  keepExpired: boolean,
): Promise<Imported> {
  const { schema, origin } = await stage(tx, source)
  await compareSpaces(tx, now)
  await assignOutcomes(tx, (space) => outcomeOf(space, keepExpired))
  const broken = await findIncomplete(tx)
  if (broken)
    throw damaged(source.name, `the revisions of the space ${broken.id} are not 1 to ${broken.latestRevision}`)
  const counts = await countOutcomes(tx, origin, settings)
  // The merge comes last, because from its end until the commit every writer of Plans waits.
  const merged = await merge(tx, source, origin)
  // A space that was here before may have been frozen, or had a link revoked, which the file does not know.
  await replayDecisions(tx, await decisionsAboutAdded(tx))
  return { schema, ...counts, ...merged, storedBytes: await storedBytes(tx) }
}

function explain(error: unknown, { name }: SqliteFile): unknown {
  if (!(error instanceof PostgresError) && !isOutage(error)) return error
  if (error instanceof PostgresError && hasCode(error, uniqueViolation)) {
    return damaged(name, `two of its ${error.table_name} have one id`)
  }
  return new Failure('import_failed', `PostgreSQL did not take ${name}: ${messageOf(error)}. Mend that, and try again.`)
}
