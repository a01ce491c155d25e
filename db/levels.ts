import { type MigrationMeta, readMigrationFiles } from 'drizzle-orm/migrator'
import { Failure } from '../protocol/errors.ts'
import { incidentalTables } from './backup/tables.ts'
import type { Queryable, Transaction } from './connection.ts'
import { oldestMajor } from './embedded/binaries.ts'

/** An advisory lock. Whoever changes the schema holds it alone; whoever needs it to stay shares it. */
export const schemaLock = 0x706c616e

export const levelsTable = 'planhouse_migrations'
const ownMark = 'Planhouse'

/**
 * drizzle-kit's migrations. A schema's level is the time of the last one applied, and 0 for none. drizzle's own
 * runner takes no lock and accepts a newer schema, so only its reader of the files is used here.
 */
export class Migrations {
  readonly #all: MigrationMeta[]
  readonly latest: number

  constructor(migrationsFolder: string) {
    // drizzle-kit names the schema "public" in foreign keys, but the tables go into the first schema of the search path.
    this.#all = readMigrationFiles({ migrationsFolder }).map((migration) => ({
      ...migration,
      sql: migration.sql.map((statement) => statement.replaceAll('"public".', '')),
    }))
    this.latest = this.#all.at(-1)?.folderMillis ?? 0
  }

  has(level: number): boolean {
    return this.#all.some(({ folderMillis }) => folderMillis === level)
  }

  /** Applies those that the database lacks, and says how many that were. */
  async apply(tx: Transaction, through = this.latest): Promise<number> {
    await tx`
      create table if not exists planhouse_migrations (
        id serial primary key, hash text not null, created_at bigint not null
      )`
    const level = await levelOf(tx)
    const missing = this.#all.filter(({ folderMillis }) => folderMillis > level && folderMillis <= through)
    for (const { sql, hash, folderMillis } of missing) {
      await runAll(tx, sql)
      await tx`insert into planhouse_migrations (hash, created_at) values (${hash}, ${folderMillis})`
    }
    const tables = await this.tablesIn(tx)
    await tx.batch(tables.map((table) => tx`comment on table ${tx(table)} is '${tx.unsafe(ownMark)}'`))
    return missing.length
  }

  /**
   * Lists Planhouse's tables, except `levelsTable`. The database may also hold another program's, which a backup must not
   * take nor a restore drop. Those that a newer version made are known by the comment that it left on them.
   */
  async tablesIn(sql: Queryable): Promise<string[]> {
    const level = await levelOf(sql)
    const applied = this.#all.filter(({ folderMillis }) => folderMillis <= level).flatMap(({ sql }) => sql)
    const made = applied.flatMap((statement) => /(?:CREATE TABLE|RENAME TO) "(\w+)"/.exec(statement)?.[1] ?? [])
    const tables = await sql<{ name: string }[]>`
      select relname as name from pg_class
      where relkind = 'r' and pg_table_is_visible(oid) and relpersistence <> 't'
        and (relname = any(${made}::text[]) or obj_description(oid, 'pg_class') = ${ownMark})
      order by 1`
    return tables.map(({ name }) => name)
  }

  /** Whether the database holds more than a new server has after its start and a sign-in. */
  async holdsData(sql: Queryable): Promise<boolean> {
    for (const table of await this.tablesIn(sql)) {
      if (!incidentalTables.includes(table) && (await sql`select from ${sql(table)} limit 1`).length > 0) return true
    }
    return false
  }
}

/** Runs the statements in one round trip. */
export async function runAll(tx: Transaction, statements: string[]): Promise<void> {
  await tx.unsafe(statements.join('\n;\n'))
}

export async function levelOf(sql: Queryable): Promise<number> {
  if ((await sql`select from pg_class where relname = ${levelsTable} and pg_table_is_visible(oid)`).length === 0)
    return 0
  const [{ level }] = await sql<[{ level: number }]>`
    select coalesce(max(created_at), 0) as level from planhouse_migrations`
  return level
}

export async function checkMajor(sql: Queryable): Promise<void> {
  const [{ major }] = await sql<[{ major: number }]>`select current_setting('server_version_num')::int / 10000 as major`
  if (major < oldestMajor) {
    throw new Failure('database_too_old', `The database is PostgreSQL ${major}. Upgrade it to ${oldestMajor} or later.`)
  }
}
