import { randomBytes } from 'node:crypto'
import { once } from 'node:events'
import { existsSync, readdirSync, rmSync } from 'node:fs'
import { createConnection, createServer } from 'node:net'
import { join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { hasCode } from '../../protocol/errors.ts'

/** Five letters, so that a lock's socket has no longer a path than PostgreSQL's. */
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
    // Each listens before it looks, so of two that come together at least one sees the other.
    const rivals = readdirSync(folder)
      .filter((file) => file.startsWith(`${name}.`))
      .map((file) => join(folder, file))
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
