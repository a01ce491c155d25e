import { createReadStream } from 'node:fs'
import { mkdtemp, open, realpath, rm, stat, symlink, writeFile } from 'node:fs/promises'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import type { Database } from 'node-sqlite3-wasm'
import { Failure, hasCode, messageOf } from '../../protocol/errors.ts'

export interface SqliteFile {
  /** The file's name, as the user gave it. */
  name: string
  /** The path with symbolic links resolved, beside which SQLite keeps its `-wal` file. */
  path: string
  /** Differs after any write to the database or its `-wal` file. */
  stamp: string
  hasLog: boolean
}

export function damaged(name: string, cause: string): Failure {
  return new Failure(
    'damaged_database',
    `${name} is damaged: ${cause}. Import a sound copy, or mend a copy with the sqlite3 command.`,
  )
}

/** Reads only the first bytes of the database and of its `-wal` file. */
export async function findSqliteFile(name: string): Promise<SqliteFile> {
  try {
    const path = await realpath(name)
    const main = await peekAt(path)
    if (!main?.head.toString('latin1').startsWith('SQLite format 3\0')) throw notSqlite(name, main?.head)
    const [log, journal] = await Promise.all([peekBeside(path, '-wal'), peekBeside(path, '-journal')])
    // Only a copy that was taken out of WAL mode has a journal. Rolling it back would change the user's file.
    if (journal?.head[0]) throw damaged(name, 'its -journal file holds an unfinished write')
    const hasLog = Boolean(log?.size)
    // SQLite reads the missing end of a last page as zeros. The size 1 stands for 65536.
    const pageSize = main.head.readUInt16BE(16)
    if (!hasLog && main.size % (pageSize === 1 ? 65536 : pageSize) !== 0) throw damaged(name, 'it is cut short')
    return { name, path, hasLog, stamp: `${main.stamp} ${hasLog ? log?.stamp : ''}` }
  } catch (error) {
    if (error instanceof Failure) throw error
    if (hasCode(error, 'ENOENT')) throw new Failure('no_file', `There is no file ${name}. Check the path.`)
    throw new Failure('unreadable_file', `Cannot read ${name}: ${messageOf(error)}. Let this user read it.`)
  }
}

interface FileStart {
  head: Buffer
  size: number
  stamp: string
}

function peekBeside(path: string, suffix: string): Promise<FileStart | undefined> {
  return peekAt(path + suffix).catch((error) => (hasCode(error, 'ENOENT') ? undefined : Promise.reject(error)))
}

async function peekAt(path: string): Promise<FileStart | undefined> {
  const status = await stat(path)
  if (!status.isFile()) return undefined
  const file = await open(path)
  const { buffer: head } = await file.read(Buffer.alloc(100)).finally(() => file.close())
  return { head, size: status.size, stamp: `${status.size}:${status.mtimeMs}:${head.toString('base64')}` }
}

function notSqlite(name: string, head: Buffer | undefined): Failure {
  const advice = /-(wal|shm)$/.test(name)
    ? `Name ${name.slice(0, -4)}; its -wal file is read with it.`
    : head?.readUInt16BE(0) === 0x1f8b
      ? 'It is compressed: unpack it first.'
      : "Name the old server's database, usually runwield-shared-spaces.sqlite."
  return new Failure('not_sqlite', `${name} is not a SQLite database. ${advice}`)
}

/**
 * SQLite makes a lock beside a database and may rewrite its `-wal` file. So it gets a folder of its own, with a copy
 * of that file and a link to the database, which it opens read-only and reads a page at a time.
 */
export async function readSqlite<T>(file: SqliteFile, read: (sqlite: Database) => Promise<T>): Promise<T> {
  const { Database } = (await import('node-sqlite3-wasm')).default
  const folder = await scratchFolderFor(file)
  let sqlite: Database | undefined
  try {
    sqlite = new Database(join(folder, 'db'), { readOnly: true })
    // This build has no shared memory, and reads a `-wal` file only as its sole user.
    sqlite.exec('pragma locking_mode = exclusive; select 1 from sqlite_schema')
    // SQLite now has both files open. Without a name, the copy cannot outlast this process, however that ends.
    await rm(folder, { recursive: true })
    const verdict = String(sqlite.get('pragma integrity_check(1)')?.integrity_check)
    if (verdict !== 'ok') throw damaged(file.name, verdict.split('\n').at(-1) ?? '')
    return await read(sqlite)
  } catch (error) {
    throw error instanceof Error && error.name === 'SQLite3Error' ? damaged(file.name, error.message) : error
  } finally {
    sqlite?.close()
    await rm(folder, { recursive: true, force: true })
    // This failure replaces any other, because pages from before and after a write look like damage.
    await requireUnchanged(file)
  }
}

async function scratchFolderFor({ name, path, hasLog }: SqliteFile): Promise<string> {
  let folder: string | undefined
  try {
    folder = await mkdtemp(join(tmpdir(), 'planhouse-import-'))
    await symlink(path, join(folder, 'db'))
    // `copyFile` would keep a read-only mode, and SQLite opens the copy for writing.
    if (hasLog) await writeFile(join(folder, 'db-wal'), createReadStream(`${path}-wal`))
    return folder
  } catch (error) {
    if (folder) await rm(folder, { recursive: true, force: true })
    throw new Failure(
      'no_scratch_folder',
      `Cannot prepare to read ${name}: ${messageOf(error)}. Set TMPDIR to a folder with room for its -wal file.`,
    )
  }
}

async function requireUnchanged({ name, stamp }: SqliteFile): Promise<void> {
  if ((await findSqliteFile(name)).stamp === stamp) return
  throw new Failure('being_written', `${name} changed while it was read. Stop the old server, then try again.`)
}
