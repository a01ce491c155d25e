import { eq } from 'drizzle-orm'
import type { Queryable, Transaction } from '../connection.ts'
import { orm } from '../orm.ts'
import { importedFiles } from '../schema/imports.ts'
import type { SqliteFile } from './sqlite-file.ts'

const importLock = 0x696d706f

/** Makes imports take turns until the transaction ends. */
export async function lockImports(tx: Transaction): Promise<void> {
  // The next in turn must see what the last one wrote, whatever the database's default is.
  await tx`set transaction isolation level read committed`
  await tx`select pg_advisory_xact_lock(${importLock})`
}

export async function isImportUnderWay(sql: Queryable): Promise<boolean> {
  return (await sql`select where not pg_try_advisory_xact_lock_shared(${importLock})`).length > 0
}

/** Whether the file has been imported in the state that it has now. */
export async function wasImported(sql: Queryable, { stamp }: SqliteFile): Promise<boolean> {
  return (await orm(sql).$count(importedFiles, eq(importedFiles.stamp, stamp))) > 0
}

export async function markImported(tx: Transaction, { stamp }: SqliteFile): Promise<void> {
  await orm(tx).insert(importedFiles).values({ stamp }).onConflictDoNothing()
}
