import { once } from 'node:events'
import { chmodSync, mkdtempSync, rmSync, symlinkSync } from 'node:fs'
import { createConnection, createServer } from 'node:net'
import { join } from 'node:path'
import { Failure, hasCode } from '../../protocol/errors.ts'

export const postgresSocket = '.s.PGSQL.5432'
// Linux allows 107 bytes and macOS 103.
const maxSocketPath = 103

/** A path to `folder` that is short enough to hold sockets: itself, or a symbolic link to it. */
export function socketFolder(folder: string): { path: string; release(): void } {
  // PostgreSQL reads its socket folders as a list, with commas and quotes.
  if (Buffer.byteLength(join(folder, postgresSocket)) <= maxSocketPath && !/[,"]/.test(folder)) {
    return { path: folder, release: () => {} }
  }
  const holder = mkdtempSync('/tmp/planhouse-')
  chmodSync(holder, 0o711)
  symlinkSync(folder, join(holder, 'db'))
  return { path: join(holder, 'db'), release: () => rmSync(holder, { recursive: true, force: true }) }
}

export async function isListening(path: string): Promise<boolean> {
  const socket = createConnection(path)
  try {
    await once(socket, 'connect')
    return true
  } catch (error) {
    if (hasCode(error, 'ENOENT', 'ECONNREFUSED')) return false
    throw error
  } finally {
    socket.destroy()
  }
}

/**
 * Claims a folder by listening on a socket in it. Unlike a pid file, that claim ends with the process, however it
 * dies, and means the same to another container on the same volume.
 */
export async function claimFolder(folder: string, home: string): Promise<() => void> {
  const path = join(folder, 'owner.sock')
  const inUse = new Failure(
    'home_in_use',
    `Another Planhouse is running on ${home}. Stop it, or set PLANHOUSE_HOME to another folder.`,
  )
  if (await isListening(path)) throw inUse
  rmSync(path, { force: true })
  const server = createServer((socket) => socket.destroy()).listen(path)
  await once(server, 'listening').catch((error) => {
    throw hasCode(error, 'EADDRINUSE') ? inUse : error
  })
  return () => server.close()
}
