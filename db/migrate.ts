import { type MigrationMeta, readMigrationFiles } from 'drizzle-orm/migrator'
import { Failure } from '../protocol/errors.ts'
import { connect, type DatabaseAddress, type Transaction } from './connection.ts'
import { oldestMajor } from './embedded/binaries.ts'

const migrationLock = 0x706c616e

/**
 * Applies drizzle-kit's migrations that the database lacks, all or none. drizzle's own runner takes no lock and
 * accepts a newer schema, so only its reader of the files is used here.
 */
export async function migrate(
  address: DatabaseAddress,
  migrationsFolder: string,
  signal?: AbortSignal,
): Promise<number> {
  const migrations = readMigrationFiles({ migrationsFolder })
  const sql = connect(address, { max: 1, query_timeout: 0 })
  // It may wait long for another server's migration, and a stop must not.
  const abandon = (): void => void sql.end({ timeout: 0 })
  signal?.addEventListener('abort', abandon)
  try {
    return await sql.begin(async (tx) => {
      await checkServer(tx)
      await tx`select pg_advisory_xact_lock(${migrationLock})`
      return applyMissing(tx, migrations)
    })
  } finally {
    signal?.removeEventListener('abort', abandon)
    await sql.end({ timeout: 1 })
  }
}

async function checkServer(tx: Transaction): Promise<void> {
  const [{ major }] = await tx<[{ major: number }]>`select current_setting('server_version_num')::int / 10000 as major`
  if (major < oldestMajor) {
    throw new Failure('database_too_old', `The database is PostgreSQL ${major}. Upgrade it to ${oldestMajor} or later.`)
  }
}

async function applyMissing(tx: Transaction, migrations: MigrationMeta[]): Promise<number> {
  await tx`
    create table if not exists planhouse_migrations (
      id serial primary key, hash text not null, created_at bigint not null
    )`
  const [{ newest }] = await tx<[{ newest: number }]>`
    select coalesce(max(created_at), 0) as newest from planhouse_migrations`
  if (migrations.every(({ folderMillis }) => folderMillis < newest)) {
    throw new Failure(
      'schema_too_new',
      'A newer Planhouse has upgraded this database, and this version cannot read it. Run the newer version.',
    )
  }
  const missing = migrations.filter(({ folderMillis }) => folderMillis > newest)
  for (const migration of missing) {
    for (const statement of migration.sql) await tx.unsafe(statement)
    await tx`insert into planhouse_migrations (hash, created_at) values (${migration.hash}, ${migration.folderMillis})`
  }
  return missing.length
}
