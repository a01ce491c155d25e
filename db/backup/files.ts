import { mkdir, readdir, rm } from 'node:fs/promises'
import { join } from 'node:path'
import { Failure, messageOf } from '../../protocol/errors.ts'
import type { DatabaseAddress } from '../connection.ts'
import type { Migrations } from '../levels.ts'
import { withLongConnection } from '../long-connection.ts'
import { writeWhole } from '../whole-file.ts'
import { dump } from './dump.ts'

const upgradeBackupsKept = 3

/** Whether a file is at fault. The codes alone do not tell a full disk from a lost connection. */
export function isFileError(error: unknown): boolean {
  const { syscall, path, code } = error as NodeJS.ErrnoException
  if (syscall === 'write') return code !== 'EPIPE' && code !== 'ECONNRESET'
  return path !== undefined || syscall === 'fsync' || syscall === 'close'
}

/** Backs the database up into the home, for a caller that holds `schemaLock`. Returns the file's path. */
export async function keepBackup(
  place: { address: DatabaseAddress; home: string; migrations: Migrations; signal?: AbortSignal | undefined },
  before: 'upgrade' | 'restore',
): Promise<string> {
  const { address, home, migrations, signal } = place
  const folder = join(home, 'backups')
  const path = join(folder, `before-${before}-${new Date().toISOString().replaceAll(':', '-')}.backup`)
  try {
    await mkdir(folder, { recursive: true, mode: 0o700 })
    const files = (await readdir(folder)).sort()
    // A draft is left only by a process that was killed.
    await remove(folder, files, /^\.before-.*\.tmp$/)
    await withLongConnection(address, (sql) => dump(sql, migrations, (file) => writeWhole(path, file, 0o600)), signal)
    // One from before a restore may be the only copy of what that replaced, so only its owner removes it.
    if (before === 'upgrade') await remove(folder, files, /^before-upgrade-.*Z\.backup$/, upgradeBackupsKept - 1)
    return path
  } catch (error) {
    if (!isFileError(error)) throw error
    throw new Failure(
      'backup_not_written',
      `The ${before} did not begin, because the backup that comes first cannot be written to ${folder}: ` +
        `${messageOf(error)}. Make room there, or set PLANHOUSE_HOME to a lasting folder that this user can write.`,
    )
  }
}

async function remove(folder: string, files: string[], pattern: RegExp, keepLast = 0): Promise<void> {
  const matching = files.filter((file) => pattern.test(file)).reverse()
  for (const file of matching.slice(keepLast)) await rm(join(folder, file), { force: true })
}
