import { spawn } from 'node:child_process'
import { once } from 'node:events'
import {
  chownSync,
  closeSync,
  existsSync,
  fsyncSync,
  openSync,
  readFileSync,
  renameSync,
  rmSync,
  writeFileSync,
} from 'node:fs'
import { dirname, join } from 'node:path'
import type { Readable } from 'node:stream'
import { text } from 'node:stream/consumers'
import { randomSecret } from '../../protocol/encryption.ts'
import { Failure, messageOf } from '../../protocol/errors.ts'
import { namelessUserEnvironment } from './account.ts'
import { findBinaries } from './binaries.ts'
import type { ClusterFolder } from './folder.ts'
import type { LivenessPipe } from './liveness-pipe.ts'

export const superuser = 'planhouse'

export interface Cluster extends ClusterFolder {
  binaries: string
}

/** The caller holds the liveness pipe, and no PostgreSQL does. */
export async function openCluster(place: ClusterFolder, pipe: LivenessPipe): Promise<Cluster> {
  const exists = existsSync(place.data)
  const made = exists ? { data: place.data, major: Number(readPart(place, 'data/PG_VERSION', /^\d+$/)) } : undefined
  const cluster = { ...place, binaries: findBinaries(made) }
  if (!exists) {
    await initialize(cluster, pipe).catch((error) => {
      throw new Failure('initdb_failed', `PostgreSQL could not set up ${place.data}: ${messageOf(error)}`)
    })
  }
  // Until these are on the disk, a power cut can undo the rename, and the next start would discard the data.
  // Every start flushes them, because the one that renamed may have been killed just then.
  for (const folder of [place.folder, dirname(place.folder)]) flush(folder)
  return cluster
}

export function readPassword(place: ClusterFolder): string {
  return readPart(place, 'password', /./)
}

function readPart({ folder }: ClusterFolder, name: string, form: RegExp): string {
  const path = join(folder, name)
  const content = existsSync(path) ? readFileSync(path, 'utf8').trim() : ''
  if (form.test(content)) return content
  throw new Failure(
    'cluster_incomplete',
    `${path} is missing or damaged. If ${folder} is a copy, copy all of it again. ` +
      'Otherwise move that folder away, and run "planhouse restore" with a backup.',
  )
}

async function initialize({ folder, data, account, binaries }: Cluster, pipe: LivenessPipe): Promise<void> {
  const passwordFile = join(folder, 'password')
  // The data folder is built aside and renamed, so that an interrupted first start leaves no half-made data folder.
  const unfinished = `${data}.new`
  rmSync(unfinished, { recursive: true, force: true })
  writeFileSync(passwordFile, randomSecret(), { mode: 0o600, flush: true })
  if (account) chownSync(passwordFile, account.uid, account.gid)
  const options = [
    `--pgdata=${unfinished}`,
    `--username=${superuser}`,
    `--pwfile=${passwordFile}`,
    '--auth-local=scram-sha-256',
    '--auth-host=reject',
    '--data-checksums',
    '--encoding=UTF8',
    // Another C library may sort another locale differently, which would invalidate the indexes.
    '--locale=C',
  ]
  const env = { LC_ALL: 'C', TZ: 'UTC', ...namelessUserEnvironment(folder) }
  // initdb outlives a `kill -9` of us. While it holds the pipe, the next start waits and does not build in the same folder.
  const readEnd = pipe.openReadEnd()
  const initdb = spawn(join(binaries, 'initdb'), options, {
    ...account,
    cwd: '/',
    env,
    stdio: ['ignore', 'ignore', 'pipe', readEnd],
  })
  closeSync(readEnd)
  const [[code], complaints] = await Promise.all([once(initdb, 'close'), text(initdb.stderr as Readable)])
  if (code !== 0) throw new Error(complaints.trim() || 'initdb was killed')
  renameSync(unfinished, data)
}

function flush(folder: string): void {
  const descriptor = openSync(folder, 'r')
  try {
    fsyncSync(descriptor)
  } finally {
    closeSync(descriptor)
  }
}
