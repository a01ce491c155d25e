import { spawn } from 'node:child_process'
import { closeSync, rmSync } from 'node:fs'
import type { Socket } from 'node:net'
import { join } from 'node:path'
import { createInterface } from 'node:readline'
import { setTimeout as sleep } from 'node:timers/promises'
import { Failure, hasCode } from '../../protocol/errors.ts'
import type { Log } from '../connection.ts'
import { maxLogBytes } from '../disk.ts'
import type { Cluster } from './cluster.ts'
import type { LivenessPipe } from './liveness-pipe.ts'
import { claimedPid, pidFileIn, provenPid } from './pid-file.ts'
import { postgresSocket } from './sockets.ts'

// Runs PostgreSQL beside a reader of the liveness pipe, which asks for a fast shutdown when the last user has gone. It
// asks repeatedly, because PostgreSQL ignores signals in its first moments. The shell ignores SIGTERM, which a service
// manager sends to every process, and leaves that signal to PostgreSQL.
const withWatchdog = `
  trap '' TERM
  "$@" & postgres=$!
  (read -r _ <&3; exec 3<&-; while kill -INT $postgres; do sleep 1; done) 2>/dev/null &
  wait $postgres; kill -KILL $!; wait 2>/dev/null`

/** Starts PostgreSQL and resolves once it takes connections. The caller holds the liveness pipe, and no PostgreSQL does. */
export async function startPostmaster(cluster: Cluster, sockets: string, pipe: LivenessPipe, log: Log): Promise<void> {
  const stranger = provenPid(cluster.data)
  if (stranger) {
    throw new Failure(
      'postgres_running',
      `A PostgreSQL that Planhouse did not start is running on ${cluster.data}. Stop it with: kill -INT ${stranger}`,
    )
  }
  // After a crash, the pids in these files may belong to any process, which PostgreSQL would take for another server.
  rmSync(pidFileIn(cluster.data), { force: true })
  rmSync(join(sockets, `${postgresSocket}.lock`), { force: true })
  const settings = {
    listen_addresses: '',
    unix_socket_directories: sockets,
    port: 5432,
    // A container's /dev/shm is 64 MB, or missing.
    dynamic_shared_memory_type: 'mmap',
    jit: 'off',
    // Even a delete is logged, so the log must fit into the disk's reserve.
    max_wal_size: `${maxLogBytes}B`,
    // Errors are logged without their statement or row.
    log_error_verbosity: 'terse',
    log_min_error_statement: 'panic',
    // Its log is how we learn that it is ready, whatever postgresql.conf has been tuned to.
    log_line_prefix: '',
    log_destination: 'stderr',
    logging_collector: 'off',
    lc_messages: 'C',
    // On macOS no other method empties the drive's own cache.
    ...(process.platform === 'darwin' && { wal_sync_method: 'fsync_writethrough' }),
  }
  const flags = Object.entries(settings).flatMap(([name, value]) => ['-c', `${name}=${value}`])
  const command = [join(cluster.binaries, 'postgres'), '-D', cluster.data, ...flags]
  const readEnd = pipe.openReadEnd()
  const child = spawn('/bin/sh', ['-c', withWatchdog, 'sh', ...command], {
    ...cluster.account,
    cwd: '/',
    env: { LC_ALL: 'C' },
    // It gets a process group of its own, so that Ctrl-C reaches us first and requests in flight can finish.
    detached: true,
    stdio: ['ignore', 'ignore', 'pipe', readEnd],
  })
  closeSync(readEnd)

  const output = child.stderr as Socket
  let lastLines: string[] = []
  const isReady = await new Promise<boolean>((resolve) => {
    let starting = true
    child.on('error', (error) => {
      lastLines.push(error.message)
      resolve(false)
    })
    createInterface({ input: output })
      .on('close', () => resolve(false))
      .on('line', (line) => {
        // PostgreSQL gives some causes, such as a typo in postgresql.conf, at the level LOG.
        if (starting) lastLines = [...lastLines.slice(-9), line]
        const level = /^PANIC|terminated by signal|No space left/.test(line) ? 'error' : 'debug'
        log[level]({ postgres: line }, 'PostgreSQL')
        if (!line.includes('ready to accept connections')) return
        starting = false
        resolve(true)
      })
  })
  if (!isReady) {
    throw new Failure('postgres_failed', `PostgreSQL did not start on ${cluster.data}:\n${lastLines.join('\n')}`)
  }
  // PostgreSQL must be able to outlive this process, because another one may still use it.
  child.unref()
  output.unref()
}

const watchdogPatienceMs = 3000

/** Waits for the end of a PostgreSQL that has no users left. */
export async function waitForPostmasterExit(
  data: string,
  pipe: LivenessPipe,
  log: Log,
  signal?: AbortSignal,
): Promise<void> {
  let remindAt = Date.now() + watchdogPatienceMs
  while (pipe.hasPostgres()) {
    await sleep(10, undefined, { signal })
    if (Date.now() < remindAt) continue
    remindAt = Date.now() + 10 * watchdogPatienceMs
    log.warn({ data }, 'Waiting for the processes of PostgreSQL to end')
    askToStop(data)
  }
}

/** Asks PostgreSQL to stop, in case the watchdog that should do so was killed. */
function askToStop(data: string): void {
  // Only on Linux can the PostgreSQL on our liveness pipe be in another container, with pids of its own.
  const pid = process.platform === 'linux' ? provenPid(data) : claimedPid(data)
  try {
    if (pid) process.kill(pid, 'SIGINT')
  } catch (error) {
    if (!hasCode(error, 'ESRCH', 'EPERM')) throw error
  }
}
