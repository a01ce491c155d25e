import { execFileSync } from 'node:child_process'
import { accessSync, chmodSync, chownSync, constants, existsSync, mkdirSync, statfsSync, statSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { Failure, hasCode, messageOf } from '../../protocol/errors.ts'
import { admitToHome, type SystemAccount, unprivilegedAccount } from './account.ts'

/** Where the private PostgreSQL lives, and who runs it. */
export interface ClusterFolder {
  folder: string
  data: string
  account: SystemAccount | undefined
}

// As Linux's statfs(2) numbers them: NFS, SMB2, CIFS and CephFS.
const networkFileSystems = [0x6969, 0xfe534d42, 0xff534d42, 0x00c36400]

export function hasPrivateDatabase(home: string): boolean {
  return existsSync(join(home, 'postgres', 'data'))
}

export function prepareFolder(home: string): ClusterFolder {
  if (process.platform === 'win32') {
    throw new Failure(
      'postgres_missing',
      "Planhouse's server needs Linux or macOS. On Windows, use WSL 2 or the container.",
    )
  }
  const folder = join(home, 'postgres')
  try {
    const account = unprivilegedAccount(folder)
    mkdirSync(home, { recursive: true, mode: account ? 0o711 : 0o700 })
    if (account) admitToHome(account, home)
    mkdirSync(folder, { recursive: true, mode: 0o700 })
    if (account) chownSync(folder, account.uid, account.gid)
    accessSync(folder, constants.W_OK)
    refuseNetworkDisk(folder)
    const place = { folder, data: join(folder, 'data'), account }
    makePrivate(place)
    return place
  } catch (error) {
    throw error instanceof Failure ? error : unwritable(folder, error)
  }
}

/** Our locks and PostgreSQL's hold within one kernel. A second machine would not see them, and write to the same files. */
function refuseNetworkDisk(folder: string): void {
  if (!networkFileSystems.includes(statfsSync(folder).type)) return
  throw new Failure(
    'home_on_network',
    `${folder} is on a network file system, where a second machine could start the same database and corrupt it. ` +
      'Set PLANHOUSE_HOME to a folder on a local disk, or set DATABASE_URL.',
  )
}

/** PostgreSQL refuses a data folder that another user owns or can read, as after a copy or Kubernetes' fsGroup. */
function makePrivate({ folder, data, account }: ClusterFolder): void {
  const uid = account?.uid ?? process.getuid?.()
  for (const path of [folder, data].filter(existsSync)) {
    const { uid: owner, mode } = statSync(path)
    if (account && owner === 0) execFileSync('chown', ['-R', `${account.uid}:${account.gid}`, path])
    else if (owner !== uid) {
      throw new Failure(
        'home_unwritable',
        `${path} belongs to uid ${owner}, and PostgreSQL runs as uid ${uid}. Run "chown -R ${uid} ${folder}" as root.`,
      )
    }
    if (mode & 0o077) chmodSync(path, 0o700)
  }
}

function unwritable(folder: string, error: unknown): Failure {
  const uid = process.getuid?.()
  let nearest = folder
  while (!existsSync(nearest)) nearest = dirname(nearest)
  const home = dirname(folder)
  const explain = (): string => {
    if (hasCode(error, 'EROFS')) return 'its file system is read-only. Mount a writable volume there'
    if (hasCode(error, 'ENOSPC', 'EDQUOT')) return 'the disk is full. Make room'
    if (hasCode(error, 'ENOTDIR', 'EEXIST')) return `${nearest} is a file. Move it away`
    if (!hasCode(error, 'EACCES')) return `${messageOf(error)}. Run as an ordinary user who owns ${home}`
    const { uid: owner } = statSync(nearest)
    if (owner === uid) return `the mode of ${nearest} forbids it. Run "chmod u+rwx ${nearest}"`
    const commands = `${existsSync(home) ? '' : `mkdir -p ${home} && `}chown -R ${uid} ${home}`
    return `${nearest} belongs to uid ${owner}. Run "${commands}" as root (for a container, on the host's folder)`
  }
  return new Failure(
    'home_unwritable',
    `Cannot write to ${folder} as uid ${uid}: ${explain()}, or set PLANHOUSE_HOME to another folder.`,
  )
}
