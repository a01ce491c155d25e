import { pipeline } from 'node:stream/promises'
import { isDeepStrictEqual } from 'node:util'
import { PostgresError } from 'postgres'
import { Failure } from '../../protocol/errors.ts'
import type { Transaction } from '../connection.ts'
import { levelsTable, type Migrations, runAll, schemaLock } from '../levels.ts'
import { describeTables, keysOf, sequencesOf } from './catalog.ts'
import { BackupReader, type Head } from './format.ts'

/** Refuses a backup whose schema this version cannot build. */
export function checkLevel({ level, version }: Head, migrations: Migrations): void {
  if (migrations.has(level)) return
  if (level < migrations.latest) throw misfit('no Planhouse has had its schema')
  throw new Failure(
    'backup_too_new',
    `The backup is of a newer schema than this Planhouse knows. Restore it with Planhouse ${version} or later.`,
  )
}

/** Until the transaction ends, nobody else can write or start. Reading stays possible, for a last backup. */
export async function lockTables(tx: Transaction, migrations: Migrations): Promise<void> {
  await tx`select pg_advisory_xact_lock(${schemaLock})`
  const tables = await migrations.tablesIn(tx)
  if (tables.length > 0) await tx`lock table ${tx(tables)} in exclusive mode`
}

export async function dropTables(tx: Transaction, migrations: Migrations): Promise<void> {
  const tables = await migrations.tablesIn(tx)
  // There is no `cascade`, so a view that someone made stops the restore instead of vanishing.
  await tx`drop table if exists ${tx(tables.concat(levelsTable))}`
}

/**
 * Fills a database that has none of Planhouse's tables, and brings it to the latest level. The schema comes from this
 * version's own migrations and the file only supplies rows, so nothing in it is ever run.
 */
export async function load(tx: Transaction, migrations: Migrations, file: AsyncIterable<Buffer>): Promise<Head> {
  const reader = new BackupReader(file)
  const head = await reader.head()
  checkLevel(head, migrations)
  await migrations.apply(tx, head.level)
  const names = await migrations.tablesIn(tx)
  const expected = { tables: await describeTables(tx, names), sequences: await sequencesOf(tx, names) }
  if (!isDeepStrictEqual(shapeOf(head), shapeOf(expected))) throw misfit('its tables are not those of its schema')

  // Building an index once takes a fraction of the time of adding to it row by row.
  const { drops, adds } = await keysOf(tx, names)
  await runAll(tx, drops)
  // The migrations have inserted rows, such as new keys, which the backup's replace.
  await tx.batch(names.map((name) => tx`delete from ${tx(name)}`))
  try {
    for (const { name, columns } of head.tables) {
      await pipeline(reader.rows(), await tx`copy ${tx(name)} (${tx(columns)}) from stdin (freeze)`.writable())
    }
    await reader.end()
    await runAll(tx, adds)
    for (const { name, value } of head.sequences) if (value > 0) await tx`select setval(${name}, ${value})`
  } catch (error) {
    // These classes are bad values and broken constraints, for which PostgreSQL's own message would quote the data.
    if (!(error instanceof PostgresError && /^2[23]/.test(error.code))) throw error
    throw misfit(`PostgreSQL refuses its rows (error ${error.code}, ${error.constraint_name ?? 'a bad value'})`)
  }
  if (head.level < migrations.latest) await migrations.apply(tx)
  await tx`analyze ${tx(await migrations.tablesIn(tx))}`
  return head
}

function shapeOf({ tables, sequences }: Pick<Head, 'tables' | 'sequences'>): object {
  return {
    tables: tables.map(({ name, columns }) => JSON.stringify([name, columns.toSorted()])).sort(),
    sequences: sequences.map(({ name }) => name).sort(),
  }
}

function misfit(how: string): Failure {
  return new Failure('backup_damaged', `The backup is whole, but cannot be restored: ${how}. Use another.`)
}
