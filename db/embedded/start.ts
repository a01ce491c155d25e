import { join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { messageOf } from '../../protocol/errors.ts'
import type { DatabaseAddress, Log } from '../connection.ts'
import { openCluster, readPassword, superuser } from './cluster.ts'
import { prepareFolder } from './folder.ts'
import { LivenessPipe } from './liveness-pipe.ts'
import { lock } from './locks.ts'
import { startPostmaster, waitForPostmasterExit } from './postmaster.ts'
import { postgresSocket, socketFolder } from './sockets.ts'

export interface EmbeddedServer {
  address: Exclude<DatabaseAddress, string>
  /** Lets go of PostgreSQL. If nobody else uses it, this resolves once it has stopped. */
  stop(): Promise<void>
}

/**
 * Joins the private PostgreSQL in `home`, or starts it, and starts it again if it dies. It listens on a Unix socket
 * only, and runs for as long as any process uses it.
 */
export async function startEmbedded(home: string, log: Log, signal: AbortSignal): Promise<EmbeddedServer> {
  const place = prepareFolder(home)
  const sockets = socketFolder(place.folder)
  let openedPipe: LivenessPipe | undefined

  const underLock = async (work: (pipe: LivenessPipe) => Promise<void>, until?: AbortSignal): Promise<void> => {
    const release = await lock(sockets.path, 'start', until)
    try {
      openedPipe ??= new LivenessPipe(place.folder)
      await work(openedPipe)
    } finally {
      release()
    }
  }
  const ensureRunning = (until: AbortSignal): Promise<void> =>
    underLock(async (pipe) => {
      if (!pipe.hasUsers()) await waitForPostmasterExit(place.data, pipe, log, until)
      pipe.hold()
      if (!pipe.hasPostgres()) await startPostmaster(await openCluster(place, pipe), sockets.path, pipe, log)
    }, until)
  const leave = async (): Promise<void> => {
    if (openedPipe) {
      await underLock(async (pipe) => {
        pipe.release()
        if (!pipe.hasUsers()) await waitForPostmasterExit(place.data, pipe, log)
      })
    }
    sockets.release()
  }

  try {
    await ensureRunning(signal)
    const path = join(sockets.path, postgresSocket)
    const address = { path, username: superuser, password: readPassword(place), database: 'postgres' }
    const stopping = new AbortController()
    const supervised = supervise(() => openedPipe?.hasPostgres(), ensureRunning, log, stopping.signal)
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
