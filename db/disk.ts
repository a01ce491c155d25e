// PostgreSQL stops when its log meets a full disk, and cannot start on one. Even deleting rows takes room in that log.
// So new data is refused before the disk is full, and a ballast file is deleted if another program fills it.
import { randomBytes } from 'node:crypto'
import { existsSync, readdirSync, rmSync, statfsSync, statSync } from 'node:fs'
import { writeFile } from 'node:fs/promises'
import { join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { hasCode, messageOf } from '../protocol/errors.ts'
import type { Log, Sql } from './connection.ts'

const mebibyte = 1024 * 1024
/** The private PostgreSQL's `max_wal_size`. */
export const maxLogBytes = 128 * mebibyte
/** Growth is refused with less than this free, where the files of PostgreSQL's log count as free, up to `maxLogBytes`. */
const reserveBytes = 2 * maxLogBytes
// PostgreSQL's log grows by files of this size.
const segmentBytes = 16 * mebibyte
const ballastBytes = 2 * segmentBytes
const checkEveryMs = 250
const vacuumEveryMs = 5000

export interface Disk {
  /** Whether writes that add data must be refused. */
  isFull(): boolean
  stop(): void
}

/** Call it before PostgreSQL starts in `home`, which may need the ballast's space. `database` is undefined until then. */
export function watchDisk(home: string, log: Log, database: () => Sql | undefined): Disk {
  const ballast = join(home, 'postgres', 'ballast')
  const stopping = new AbortController()
  let [isFull, reusableBytes] = [false, 0]

  const checkSpace = (): number => {
    const free = freeBytes(home)
    if (free < segmentBytes) rmSync(ballast, { force: true })
    const wasFull = isFull
    isFull = isTooFull(home, free, reusableBytes)
    if (isFull && !wasFull) log.error({ home, freeBytes: free }, 'The disk is nearly full: nothing new is stored')
    if (wasFull && !isFull) log.info({ home, freeBytes: free }, 'The disk has room again')
    return free
  }
  const maintain = async (): Promise<void> => {
    const [free, sql] = [checkSpace(), database()]
    if (!sql) return
    if (free < reserveBytes) reusableBytes = await reclaim(sql)
    else if (free > reserveBytes + ballastBytes) await writeBallast(ballast)
  }
  const every = async (ms: number, task: () => unknown): Promise<void> => {
    while (!stopping.signal.aborted) {
      try {
        await task()
      } catch (error) {
        log.debug({ cause: messageOf(error) }, 'Could not check the disk')
      }
      await sleep(ms, undefined, { signal: stopping.signal }).catch(() => {})
    }
  }
  void every(checkEveryMs, checkSpace)
  void every(vacuumEveryMs, maintain)
  return { isFull: () => isFull, stop: () => stopping.abort() }
}

/** The rule by which growth is refused. `reusable` is what `findReusableBytes` gives. */
export function isTooFull(home: string, free: number, reusable: number): boolean {
  // Deleted rows free no disk space, but new rows can reuse theirs. That amount is an estimate, so it is capped.
  return free < reserveBytes && free + logBytes(home) + Math.min(reusable, maxLogBytes / 2) < reserveBytes
}

function freeBytes(folder: string): number {
  try {
    const { bavail, bsize, blocks } = statfsSync(folder)
    // Some network and memory file systems state no size.
    return blocks > 0 ? bavail * bsize : Number.POSITIVE_INFINITY
  } catch (error) {
    if (hasCode(error, 'ENOENT')) return Number.POSITIVE_INFINITY
    throw error
  }
}

function logBytes(home: string): number {
  const folder = join(home, 'postgres', 'data', 'pg_wal')
  const segments = existsSync(folder) ? readdirSync(folder).filter((name) => /^[0-9A-F]{24}$/.test(name)) : []
  return Math.min(segments.length * segmentBytes, maxLogBytes)
}

async function writeBallast(path: string): Promise<void> {
  if (statSync(path, { throwIfNoEntry: false })?.size === ballastBytes) return
  // Zeros would take no room on a file system that compresses.
  await writeFile(path, Array(ballastBytes / mebibyte).fill(randomBytes(mebibyte)), { mode: 0o600 })
}

/** Frees the pages of deleted rows sooner than autovacuum would. Resolves to the bytes that Plans can use again. */
async function reclaim(sql: Sql): Promise<number> {
  // Pages that nothing has changed since the last time are skipped, so this is quick when nothing was deleted.
  await sql`vacuum (skip_locked) revisions, comments, attachments, usage_blocks, export_payloads`
  return findReusableBytes(sql)
}

export async function findReusableBytes(sql: Sql): Promise<number> {
  // Text takes about a twentieth more on disk than it is charged.
  const [{ unused }] = await sql<[{ unused: number }]>`
    select (pg_table_size('revisions') + pg_table_size('comments') + pg_table_size('attachments') - bytes * 1.1)::bigint
      as unused
    from plan_storage`
  return Math.max(0, unused)
}
