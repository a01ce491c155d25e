import { type Dumped, dump } from '../../db/backup/dump.ts'
import type { Sql } from '../../db/connection.ts'
import { type Migrations, schemaLock } from '../../db/levels.ts'
import { messageOf } from '../../protocol/errors.ts'
import { audit } from '../audit/record.ts'

export interface BackupTarget {
  /** What the audit list calls it. */
  name: string
  write(file: AsyncIterable<Buffer>): Promise<void>
}

/** Writes a backup, and notes it in the audit list. `sql` must come from `withLongConnection`. */
export async function takeBackup(
  sql: Sql,
  migrations: Migrations,
  target: BackupTarget,
): Promise<Dumped & { auditFailure?: string }> {
  await sql`select pg_advisory_lock_shared(${schemaLock})`
  const dumped = await dump(sql, migrations, target.write)
  try {
    await audit(sql, { now: () => dumped.madeAt }, 'backed_up', target.name)
    return dumped
  } catch (error) {
    // The backup is good even if the database takes no write, as on a standby or a full disk.
    return { ...dumped, auditFailure: messageOf(error) }
  }
}
