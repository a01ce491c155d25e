import { fork } from 'node:child_process'
import { once } from 'node:events'
import { join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import type { Log } from '../../db/connection.ts'

const longestPauseMs = 600_000

/**
 * Keeps `exporters run` running until the signal, and resolves once it has ended. It is a separate process, so that the
 * server holds neither the private key nor a credential. It also stops when the channel closes, as after `kill -9`.
 */
export async function keepSidecar(
  buildFolder: string,
  configFile: string | undefined,
  log: Log,
  signal: AbortSignal,
): Promise<void> {
  const args = ['exporters', 'run', ...(configFile ? ['--config', configFile] : [])]
  const env = { ...process.env, STARTED_BY_PLANHOUSE_SERVE: '1' }
  for (let pauseMs = 1000; !signal.aborted; pauseMs = Math.min(2 * pauseMs, longestPauseMs)) {
    const startedAt = Date.now()
    const child = fork(join(buildFolder, 'planhouse.js'), args, { env, execArgv: [], stdio: ['ignore', 1, 2, 'ipc'] })
    const stop = (): void => void child.kill()
    signal.addEventListener('abort', stop)
    await once(child, 'exit').catch(() => {})
    signal.removeEventListener('abort', stop)
    if (signal.aborted) return
    if (Date.now() - startedAt > 10_000) pauseMs = 1000
    log.warn({ seconds: pauseMs / 1000 }, 'The exporter sidecar has stopped; starting it again after a pause')
    await sleep(pauseMs, undefined, { signal }).catch(() => {})
  }
}
