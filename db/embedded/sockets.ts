import { chmodSync, mkdtempSync, rmSync, symlinkSync } from 'node:fs'
import { join } from 'node:path'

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
