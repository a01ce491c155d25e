import { randomUUID } from 'node:crypto'
import { mkdir, open, readdir, rename, rm, stat, writeFile } from 'node:fs/promises'
import { hostname } from 'node:os'
import { dirname, join } from 'node:path'
import { Failure, hasCode, messageOf } from '../../protocol/errors.ts'
import type { DatabaseAddress } from '../connection.ts'
import type { Migrations } from '../levels.ts'
import { withLongConnection } from '../long-connection.ts'
import { dump } from './dump.ts'

const upgradeBackupsKept = 3
const staleDraftMs = 3_600_000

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
    await withLongConnection(
      address,
      (sql) => dump(sql, migrations, (file) => writeBackupFile(path, file), before),
      signal,
    )
    // A backup from before a restore may be the only copy of what was replaced, so only the owner removes those.
    if (before === 'upgrade') await removeOldUpgradeBackups(folder)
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

async function removeOldUpgradeBackups(folder: string): Promise<void> {
  const files = (await readdir(folder)).filter((file) => /^before-upgrade-.*Z\.backup$/.test(file)).sort()
  for (const file of files.slice(0, -upgradeBackupsKept)) await rm(join(folder, file), { force: true })
}

/**
 * Writes a draft beside the file and then renames it, so that a crash leaves the old file or the new. Libraries for
 * atomic writes take no stream, and a backup does not fit in memory. If `check` rejects, the draft is dropped.
 */
export async function writeBackupFile(
  path: string,
  content: AsyncIterable<Buffer>,
  check?: (draft: string) => Promise<unknown>,
): Promise<void> {
  const folder = dirname(path)
  await removeAbandonedDrafts(folder)
  const draft = join(folder, `.planhouse-${randomUUID()}-${process.pid}@${hostname()}.tmp`)
  try {
    await writeFile(draft, content, { mode: 0o600, flush: true })
    await check?.(draft)
    await rename(draft, path)
  } finally {
    await rm(draft, { force: true })
  }
  // Windows cannot flush a folder.
  if (process.platform === 'win32') return
  const handle = await open(folder)
  await handle.sync().finally(() => handle.close())
}

/** A backup that is killed leaves its draft. Only its age tells whether that of another machine is abandoned. */
async function removeAbandonedDrafts(folder: string): Promise<void> {
  const removeIfAbandoned = async (file: string): Promise<void> => {
    const [, pid, host] = /^\.planhouse-[\da-f-]{36}-(\d+)@(.*)\.tmp$/.exec(file) ?? []
    if (!pid) return
    const isStale = Date.now() - (await stat(join(folder, file))).mtimeMs > staleDraftMs
    if (isStale || (host === hostname() && hasEnded(Number(pid)))) await rm(join(folder, file))
  }
  // A draft that is another user's, or has just been renamed, must not fail this backup.
  await Promise.allSettled((await readdir(folder)).map(removeIfAbandoned))
}

function hasEnded(pid: number): boolean {
  try {
    return !process.kill(pid, 0)
  } catch (error) {
    return hasCode(error, 'ESRCH')
  }
}
