import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { existsSync, readFileSync, rmSync } from 'node:fs'
import { join } from 'node:path'
import { createInterface } from 'node:readline'
import { setTimeout as sleep } from 'node:timers/promises'
import { Failure, hasCode } from '../../protocol/errors.ts'
import type { Log } from '../connection.ts'
import type { Cluster } from './cluster.ts'
import { isListening, postgresSocket } from './sockets.ts'

export interface Postmaster {
  /** Resolves when the process has ended, for whatever reason. */
  ended: Promise<unknown>
  /** Asks for a fast shutdown: connections end and a checkpoint is written. */
  stop(): Promise<void>
}

// The shell becomes PostgreSQL, and leaves behind a reader of our pipe. When the pipe closes, because we stop or
// because we were killed, the reader shuts PostgreSQL down. So no orphan keeps the folder.
const withWatchdog = 'exec 3<&0; (read -r _ <&3; kill -INT $$) >/dev/null 2>&1 & exec "$@" 3<&-'

/** Starts PostgreSQL and resolves once it takes connections. The caller has claimed the folder. */
export async function startPostmaster(
  cluster: Cluster,
  sockets: string,
  log: Log,
  signal: AbortSignal,
): Promise<Postmaster> {
  await clearRemains(cluster, sockets, signal)
  const settings = {
    listen_addresses: '',
    unix_socket_directories: sockets,
    port: 5432,
    // A container's /dev/shm is 64 MB, or missing.
    dynamic_shared_memory_type: 'mmap',
    jit: 'off',
    // Errors are logged without their statement or row.
    log_error_verbosity: 'terse',
    log_min_error_statement: 'panic',
    log_line_prefix: '',
  }
  const flags = Object.entries(settings).flatMap(([name, value]) => ['-c', `${name}=${value}`])
  const command = [join(cluster.binaries, 'postgres'), '-D', cluster.data, ...flags]
  const child = spawn('/bin/sh', ['-c', withWatchdog, 'sh', ...command], {
    ...cluster.account,
    cwd: '/',
    env: { LC_ALL: 'C' },
    // In a group of its own, so that Ctrl-C reaches us first and requests in flight can finish.
    detached: true,
    stdio: ['pipe', 'ignore', 'pipe'],
  })
  const ended = once(child, 'exit')
  const stop = async (): Promise<void> => {
    child.stdin.destroy()
    child.kill('SIGINT')
    await ended
  }

  const complaints: string[] = []
  const lines = createInterface({ input: child.stderr })
  const isReady = await new Promise<boolean>((resolve) => {
    let starting = true
    lines.on('close', () => resolve(false))
    lines.on('line', (line) => {
      if (starting && /^(?!LOG)/.test(line)) complaints.push(line)
      log[/^PANIC|terminated by signal|No space left/.test(line) ? 'error' : 'debug']({ postgres: line }, 'PostgreSQL')
      if (!line.includes('ready to accept connections')) return
      starting = false
      resolve(true)
    })
  })
  if (isReady) return { ended, stop }
  await stop()
  const code = complaints.some((line) => line.includes('still in use')) ? 'postgres_lingering' : 'postgres_failed'
  throw new Failure(code, `PostgreSQL did not start on ${cluster.data}:\n${complaints.join('\n')}`)
}

/** Waits out the PostgreSQL of a killed run, then removes lock files whose pids may now belong to anyone. */
async function clearRemains({ data }: Cluster, sockets: string, signal: AbortSignal): Promise<void> {
  const pidFile = join(data, 'postmaster.pid')
  for (let asked = false; await isListening(join(sockets, postgresSocket)); asked = true) {
    try {
      if (!asked && existsSync(pidFile)) process.kill(Number.parseInt(readFileSync(pidFile, 'utf8'), 10), 'SIGINT')
    } catch (error) {
      if (!hasCode(error, 'ESRCH', 'ENOENT')) throw error
    }
    await sleep(25, undefined, { signal })
  }
  // PostgreSQL still refuses to start while any process holds the old shared memory.
  for (const file of [pidFile, join(sockets, `${postgresSocket}.lock`)]) rmSync(file, { force: true })
}
