import { execFile } from 'node:child_process'
import {
  accessSync,
  chownSync,
  constants,
  existsSync,
  mkdirSync,
  readFileSync,
  renameSync,
  rmSync,
  writeFileSync,
} from 'node:fs'
import { join } from 'node:path'
import { promisify } from 'node:util'
import { randomSecret } from '../../protocol/encryption.ts'
import { Failure, messageOf } from '../../protocol/errors.ts'
import { type Account, admitToHome, namelessUserEnvironment, unprivilegedAccount } from './account.ts'
import { findBinaries } from './binaries.ts'

export const superuser = 'planhouse'

/** Where the private PostgreSQL lives, and who runs it. */
export interface ClusterFolder {
  folder: string
  account: Account | undefined
}

export interface Cluster extends ClusterFolder {
  data: string
  binaries: string
}

export function prepareFolder(home: string): ClusterFolder {
  const folder = join(home, 'postgres')
  const account = unprivilegedAccount(folder)
  try {
    mkdirSync(home, { recursive: true, mode: account ? 0o711 : 0o700 })
    if (account) admitToHome(account, home)
    mkdirSync(folder, { recursive: true, mode: 0o700 })
    if (account) chownSync(folder, account.uid, account.gid)
    accessSync(folder, constants.W_OK)
  } catch (error) {
    if (error instanceof Failure) throw error
    throw new Failure(
      'home_unwritable',
      `Cannot write to ${folder} as uid ${process.getuid?.()} (${messageOf(error)}). ` +
        'Give that user the folder, or set PLANHOUSE_HOME to one that it may write to.',
    )
  }
  return { folder, account }
}

export async function openCluster(place: ClusterFolder): Promise<Cluster> {
  const data = join(place.folder, 'data')
  const exists = existsSync(data)
  const binaries = findBinaries(exists ? Number(readFileSync(join(data, 'PG_VERSION'), 'utf8')) : undefined)
  if (!exists) await initialize(place, binaries, data)
  return { ...place, data, binaries }
}

export function readPassword(place: ClusterFolder): string {
  return readFileSync(passwordFileIn(place), 'utf8').trim()
}

const passwordFileIn = ({ folder }: ClusterFolder): string => join(folder, 'password')

async function initialize(place: ClusterFolder, binaries: string, data: string): Promise<void> {
  const passwordFile = passwordFileIn(place)
  // Built aside and renamed, so that an interrupted first start leaves no half-made data folder.
  const unfinished = `${data}.new`
  rmSync(unfinished, { recursive: true, force: true, maxRetries: 10 })
  writeFileSync(passwordFile, randomSecret(), { mode: 0o600, flush: true })
  if (place.account) chownSync(passwordFile, place.account.uid, place.account.gid)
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
  const env = { LC_ALL: 'C', TZ: 'UTC', ...namelessUserEnvironment(place.folder) }
  await promisify(execFile)(join(binaries, 'initdb'), options, { ...place.account, cwd: '/', env }).catch((error) => {
    throw new Failure('initdb_failed', `PostgreSQL could not set up ${data}: ${error.stderr || messageOf(error)}`)
  })
  renameSync(unfinished, data)
}
