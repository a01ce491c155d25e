import { spawnSync } from 'node:child_process'
import { chmodSync, statSync, writeFileSync } from 'node:fs'
import { userInfo } from 'node:os'
import { dirname, join } from 'node:path'
import { Failure } from '../../protocol/errors.ts'

export interface SystemAccount {
  uid: number
  gid: number
}

/** PostgreSQL refuses root. As root, this is the account to run it under; for anyone else, undefined. */
export function unprivilegedAccount(folder: string): SystemAccount | undefined {
  if (process.getuid?.() !== 0) return undefined
  // A command run with sudo must not take the database away from its user.
  const owner = statSync(folder, { throwIfNoEntry: false })
  if (owner?.uid) return { uid: owner.uid, gid: owner.gid }
  for (const name of ['postgres', 'nobody']) {
    const [uid, gid] = ['-u', '-g'].map((flag) => Number(spawnSync('id', [flag, name], { encoding: 'utf8' }).stdout))
    if (uid && gid) return { uid, gid }
  }
  throw new Failure('no_account', 'PostgreSQL refuses to run as root. Run Planhouse as an ordinary user.')
}

/** Lets the account pass through `home`, though not list it. The folders above are not ours to open. */
export function admitToHome(account: SystemAccount, home: string): void {
  const canEnter = (folder: string): boolean => spawnSync('test', ['-x', folder], { ...account, cwd: '/' }).status === 0
  if (canEnter(home)) return
  if (canEnter(dirname(home))) {
    chmodSync(home, statSync(home).mode | 0o011)
    return
  }
  let closed = dirname(home)
  while (closed !== '/' && !canEnter(dirname(closed))) closed = dirname(closed)
  throw new Failure(
    'home_unreachable',
    `PostgreSQL refuses root, so it runs as uid ${account.uid}, which may not enter ${closed}. ` +
      'Set PLANHOUSE_HOME to a folder outside it, such as /var/lib/planhouse, or run as an ordinary user.',
  )
}

/** initdb insists on a name for its uid. A container's arbitrary uid has none, so the image's nss_wrapper gives one. */
export function namelessUserEnvironment(folder: string): Record<string, string> {
  try {
    userInfo()
    return {}
  } catch {
    const passwd = join(folder, 'passwd')
    writeFileSync(passwd, `planhouse:x:${process.getuid?.()}:${process.getgid?.()}::${folder}:/bin/false\n`)
    return { LD_PRELOAD: 'libnss_wrapper.so', NSS_WRAPPER_PASSWD: passwd, NSS_WRAPPER_GROUP: '/etc/group' }
  }
}
