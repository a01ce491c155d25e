import { PostgresError } from 'postgres'
import { Failure, messageOf } from '../../protocol/errors.ts'
import { isOutage, type Queryable, type Transaction } from '../connection.ts'
import { storedBytes } from '../plans/storage.ts'
import { decideFates, type Fate, type Terms } from './fates.ts'
import { type Merged, merge } from './merge.ts'
import { damaged, readSqlite, type SqliteFile } from './sqlite-file.ts'
import { stage } from './stage.ts'

const importLock = 0x696d706f

interface ImportOptions extends Terms {
  /** Only for the report. */
  quotas: { maxRevisionsPerSpace: number; maxCommentsPerSpace: number; maxSpaceBytes: number }
  signal?: AbortSignal
}

export interface Imported extends Merged {
  schema: number
  spaces: Record<'added' | 'updated' | 'present', number>
  /** The ids of the spaces that were left as they are, or left out. */
  skipped: Record<'diverged' | 'deleted' | 'expired', string[]>
  /** Imported from this database before, and since then deleted there. */
  noLongerInFile: string[]
  /** These four count the spaces that were added or updated. */
  withExpiry: number
  withoutExpiry: number
  pastExpiry: number
  atQuota: number
  /** Of all Plans on the server. */
  storedBytes: number
}

/** Makes imports take turns until the transaction ends. */
export async function lockImports(tx: Transaction): Promise<void> {
  // The next in turn must see what the last one wrote, whatever the database's default is.
  await tx`set transaction isolation level read committed`
  await tx`select pg_advisory_xact_lock(${importLock})`
}

export async function isImportUnderWay(sql: Queryable): Promise<boolean> {
  return (await sql`select where not pg_try_advisory_xact_lock_shared(${importLock})`).length > 0
}

export async function wasImported(sql: Queryable, { stamp }: SqliteFile): Promise<boolean> {
  return (await sql`select from imported_files where stamp = ${stamp}`).length > 0
}

/** Call `lockImports` first. */
export async function importFile(tx: Transaction, file: SqliteFile, options: ImportOptions): Promise<Imported> {
  try {
    return await readSqlite(file, async (sqlite) => {
      const source = { sqlite, name: file.name, signal: options.signal }
      const { schema, origin } = await stage(tx, source)
      await decideFates(tx, file.name, options)
      const outcome = await sumUp(tx, origin, options)
      // Last, because from its end until the commit every writer of Plans waits.
      const merged = await merge(tx, source, origin, options.rowBytes)
      await tx`insert into imported_files values (${file.stamp}) on conflict do nothing`
      return { schema, ...outcome, ...merged, storedBytes: await storedBytes(tx) }
    })
  } catch (error) {
    if (error instanceof PostgresError && error.code === '23505') {
      throw damaged(file.name, `two of its ${error.table_name} have one id`)
    }
    if (!(error instanceof PostgresError) && !isOutage(error)) throw error
    throw new Failure(
      'import_failed',
      `PostgreSQL did not take ${file.name}: ${messageOf(error)}. Mend that, and try again.`,
    )
  }
}

type Outcome = Omit<Imported, keyof Merged | 'schema' | 'storedBytes'>

async function sumUp(tx: Transaction, origin: string, { quotas }: ImportOptions): Promise<Outcome> {
  const count = (fate: Fate) => tx`(select count(*) from fates where fate = ${fate})`
  const ids = (fate: Fate) => tx`array(select id from fates where fate = ${fate} order by id)`
  const [outcome] = await tx<[Outcome]>`
    select
      json_build_object('added', ${count('added')}, 'updated', ${count('updated')}, 'present', ${count('present')}) as spaces,
      json_build_object('diverged', ${ids('diverged')}, 'deleted', ${ids('deleted')}, 'expired', ${ids('expired')}) as skipped,
      to_json(array(
        select space_id from imported_spaces where origin = ${origin} except select id from fates order by 1
      )) as no_longer_in_file,
      count(retained_until) as with_expiry,
      count(*) - count(retained_until) as without_expiry,
      count(*) filter (where had_expired) as past_expiry,
      count(*) filter (
        where latest_revision >= ${quotas.maxRevisionsPerSpace}::bigint or comment_count >= ${quotas.maxCommentsPerSpace}
          or stored_bytes >= ${quotas.maxSpaceBytes}
      ) as at_quota
    from fates where fate in ('added', 'updated')`
  return outcome
}
