import { randomBytes } from 'node:crypto'
import { once } from 'node:events'
import { existsSync, readdirSync, rmSync } from 'node:fs'
import { createConnection, createServer } from 'node:net'
import { join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { hasCode } from '../../protocol/errors.ts'

/** A name has five letters, so that the path of a lock's socket is no longer than that of PostgreSQL's. */
type LockName = 'serve' | 'start'

/**
 * Waits for a lock among the processes on a folder, and returns how to release it. The lock is a listening socket.
 * Unlike a pid file, that ends with its process, and means the same to another container on the same volume.
 */
export async function lock(folder: string, name: LockName, signal?: AbortSignal): Promise<() => void> {
  for (;;) {
    const own = join(folder, `${name}.${randomBytes(3).toString('hex')}`)
    const server = createServer((socket) => socket.destroy()).unref()
    await once(server.listen({ path: own, writableAll: true }), 'listening')
    // Each process listens before it looks for rivals, so of two that start together at least one sees the other.
    const rivals = readdirSync(folder, { withFileTypes: true })
      .filter((file) => file.isSocket() && file.name.startsWith(`${name}.`))
      .map((file) => join(folder, file.name))
      .filter((path) => path !== own)
    const isContested = (await Promise.all(rivals.map(isAliveElseRemove))).includes(true)
    // A rival that looked just before we listened took our socket for a dead one.
    if (!isContested && existsSync(own)) return () => server.close()
    server.close()
    await sleep(10 + Math.random() * 40, undefined, { signal })
  }
}

async function isAliveElseRemove(path: string): Promise<boolean> {
  const socket = createConnection(path)
  try {
    await once(socket, 'connect')
    return true
  } catch (error) {
    if (!hasCode(error, 'ENOENT', 'ECONNREFUSED')) return true
    rmSync(path, { force: true })
    return false
  } finally {
    socket.destroy()
  }
}
