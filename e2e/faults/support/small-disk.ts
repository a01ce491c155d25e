import { spawn, spawnSync } from 'node:child_process'
import { once } from 'node:events'
import { appendFileSync, rmSync } from 'node:fs'
import { join } from 'node:path'
import { hasCode } from '../../../protocol/errors.ts'
import { atEnd, tempFolder } from '../../support/cleanup.ts'

/** A file system in memory, of which `fill` takes every free byte. Undefined where this user may mount none. */
export async function smallDisk(mebibytes) {
  const folder = tempFolder()
  const options = ['-t', 'tmpfs', '-o', `size=${mebibytes}m,mode=755`, 'tmpfs', folder]
  const path = mounted(options, folder) ?? (await mountedPrivately(options, folder))
  if (!path) return undefined
  const filler = join(path, 'filler')
  return {
    path,
    fill() {
      const bytes = Buffer.alloc(1024 * 1024)
      try {
        // Bounded, so that a mistake cannot fill another disk.
        for (let count = 0; count <= mebibytes; count++) appendFileSync(filler, bytes)
      } catch (error) {
        if (hasCode(error, 'ENOSPC')) return
        throw error
      }
      throw new Error(`${path} is larger than it was made`)
    },
    empty: () => rmSync(filler),
  }
}

function mounted(options, folder) {
  if (spawnSync('mount', options).status !== 0) return undefined
  atEnd(() => spawnSync('umount', ['--lazy', folder]))
  return folder
}

/** In a mount namespace that lasts as long as one waiting process, through whose root it is reached. */
async function mountedPrivately(options, folder) {
  // Only one account exists in there, and root needs a second to run PostgreSQL.
  if (process.getuid() === 0) return undefined
  const script = 'mount "$@" && echo mounted && read -r _'
  const holder = spawn('unshare', ['--map-root-user', '--mount', 'sh', '-c', script, 'sh', ...options])
  const isMounted = await Promise.race([
    once(holder.stdout, 'data').then(() => true),
    once(holder, 'close').then(
      () => false,
      () => false,
    ),
  ])
  if (!isMounted) return undefined
  atEnd(() => holder.kill())
  return `/proc/${holder.pid}/root${folder}`
}
