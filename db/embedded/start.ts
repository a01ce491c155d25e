import { join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { Failure, hasCode, messageOf } from '../../protocol/errors.ts'
import type { DatabaseAddress, Log } from '../connection.ts'
import { openCluster, readPassword, superuser } from './cluster.ts'
import { prepareFolder } from './folder.ts'
import { Lifeline } from './lifeline.ts'
import { lock } from './locks.ts'
import { startPostmaster, waitOutPostmaster } from './postmaster.ts'
import { postgresSocket, socketFolder } from './sockets.ts'

export interface EmbeddedServer {
  address: Exclude<DatabaseAddress, string>
  /** Lets go of PostgreSQL. If nobody else uses it, this resolves once it has stopped. */
  stop(): Promise<void>
}

/**
 * Joins the private PostgreSQL in `home`, or starts it, and starts it again if it dies. It listens on a Unix socket
 * only, and runs for as long as any process uses it. A home has one `serve` at most, and any number of commands.
 */
export async function startEmbedded(
  home: string,
  log: Log,
  signal: AbortSignal,
  user: 'serve' | 'sidecar' | 'command' = 'command',
): Promise<EmbeddedServer> {
  const place = prepareFolder(home)
  const sockets = socketFolder(place.folder)
  let releaseHome = (): void => {}
  let lifeline: Lifeline | undefined

  const inTurn = async (work: (line: Lifeline) => Promise<void>, until?: AbortSignal): Promise<void> => {
    const release = await lock(sockets.path, 'start', until)
    try {
      lifeline ??= new Lifeline(place.folder)
      await work(lifeline)
    } finally {
      release()
    }
  }
  const ensureRunning = (until: AbortSignal): Promise<void> =>
    inTurn(async (line) => {
      if (!line.hasUsers()) await waitOutPostmaster(place.data, line, log, until)
      line.hold()
      if (!line.hasPostgres()) await startPostmaster(await openCluster(place, line), sockets.path, line, log)
    }, until)
  const leave = async (): Promise<void> => {
    if (lifeline) {
      await inTurn(async (line) => {
        line.release()
        if (!line.hasUsers()) await waitOutPostmaster(place.data, line, log)
      })
    }
    releaseHome()
    sockets.release()
  }

  try {
    if (user === 'serve') releaseHome = await claimHome(sockets.path, home)
    await ensureRunning(signal)
    const path = join(sockets.path, postgresSocket)
    const address = { path, username: superuser, password: readPassword(place), database: 'postgres' }
    const stopping = new AbortController()
    const supervised = supervise(() => lifeline?.hasPostgres(), ensureRunning, log, stopping.signal)
    return {
      address,
      async stop() {
        stopping.abort()
        await supervised
        await leave()
      },
    }
  } catch (error) {
    await leave()
    throw error
  }
}

function claimHome(folder: string, home: string): Promise<() => void> {
  return lock(folder, 'serve', AbortSignal.timeout(500)).catch((error) => {
    if (!hasCode(error, 'ABORT_ERR')) throw error
    throw new Failure(
      'home_in_use',
      `Another Planhouse is serving from ${home}. Stop it, or set PLANHOUSE_HOME to another folder.`,
    )
  })
}

async function supervise(
  isRunning: () => boolean | undefined,
  restart: (signal: AbortSignal) => Promise<void>,
  log: Log,
  signal: AbortSignal,
): Promise<void> {
  for (let pauseMs = 250; !signal.aborted; ) {
    try {
      await sleep(pauseMs, undefined, { signal })
      pauseMs = 250
      if (isRunning()) continue
      log.error({}, 'PostgreSQL has stopped; starting it again')
      await restart(signal)
    } catch (error) {
      if (!signal.aborted) log.error({ cause: messageOf(error) }, 'PostgreSQL did not start')
      pauseMs = 5000
    }
  }
}
