import { Failure } from '../protocol/errors.ts'
import type { DatabaseAddress, Transaction } from './connection.ts'
import { checkMajor, levelOf, Migrations, schemaLock } from './levels.ts'
import { withLongConnection } from './long-connection.ts'

interface MigrateOptions {
  signal?: AbortSignal
  /** Runs under the lock, if the database holds data and is about to change. If it fails, nothing changes. */
  beforeUpgrade?(migrations: Migrations): Promise<void>
  /** Runs if the database had no schema, once it has been given one. */
  onCreate?(): void
}

/** Applies the migrations that the database lacks, all or none, and says how many that were. */
export function migrate(address: DatabaseAddress, folder: string, options: MigrateOptions = {}): Promise<number> {
  const migrations = new Migrations(folder)
  const isCurrent = async (tx: Transaction): Promise<boolean> => {
    const level = await levelOf(tx)
    if (level <= migrations.latest) return level === migrations.latest
    throw new Failure(
      'schema_too_new',
      'A newer Planhouse has upgraded this database, and this version cannot read it. Run the newer version, or go ' +
        'back with "planhouse restore FILE --overwrite" and the file that it left in the "backups" folder of its home.',
    )
  }
  // Each statement after a lock must see what the lock's last holder did, whatever the database's default is.
  const mode = 'isolation level read committed'
  return withLongConnection(
    address,
    async (sql) => {
      await checkMajor(sql)
      // The lock is shared at first, so that a backup under way keeps no server or command from starting.
      const look = (tx: Transaction) => tx`select pg_advisory_xact_lock_shared(${schemaLock})`.then(() => isCurrent(tx))
      if (await sql.begin(mode, look)) return 0
      return sql.begin(mode, async (tx) => {
        await tx`select pg_advisory_xact_lock(${schemaLock})`
        if (await isCurrent(tx)) return 0
        if (await migrations.holdsData(tx)) await options.beforeUpgrade?.(migrations)
        const isNew = (await levelOf(tx)) === 0
        const applied = await migrations.apply(tx)
        if (isNew) options.onCreate?.()
        return applied
      })
    },
    options.signal,
  )
}
