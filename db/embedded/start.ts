import { join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { hasCode, messageOf } from '../../protocol/errors.ts'
import type { DatabaseAddress, Log } from '../connection.ts'
import { openCluster, prepareFolder, superuser } from './cluster.ts'
import { type Postmaster, startPostmaster } from './postmaster.ts'
import { claimFolder, postgresSocket, socketFolder } from './sockets.ts'

export interface EmbeddedServer {
  address: Exclude<DatabaseAddress, string>
  stop(): Promise<void>
}

/** Runs a private PostgreSQL in `home`, on a Unix socket only, and starts it again if it dies. */
export async function startEmbedded(home: string, log: Log, signal: AbortSignal): Promise<EmbeddedServer> {
  const place = prepareFolder(home)
  const sockets = socketFolder(place.folder)
  let releaseClaim = (): void => {}
  const release = (): void => {
    releaseClaim()
    sockets.release()
  }
  try {
    releaseClaim = await claimFolder(sockets.path, home)
    const cluster = await openCluster(place)
    const launch = (until: AbortSignal): Promise<Postmaster> => startPostmaster(cluster, sockets.path, log, until)
    const first = await launchPatiently(launch, signal)
    const stopping = new AbortController()
    const supervised = supervise(first, launch, log, stopping.signal)
    const path = join(sockets.path, postgresSocket)
    return {
      address: { path, username: superuser, password: cluster.password, database: 'postgres' },
      async stop() {
        stopping.abort()
        await supervised
        release()
      },
    }
  } catch (error) {
    release()
    throw error
  }
}

type Launch = (signal: AbortSignal) => Promise<Postmaster>

/** The backends of a killed PostgreSQL take a moment to notice. */
async function launchPatiently(launch: Launch, signal: AbortSignal): Promise<Postmaster> {
  for (let attempt = 1; ; attempt++) {
    try {
      return await launch(signal)
    } catch (error) {
      if (!hasCode(error, 'postgres_lingering') || attempt === 300) throw error
      await sleep(100, undefined, { signal })
    }
  }
}

async function supervise(first: Postmaster, launch: Launch, log: Log, signal: AbortSignal): Promise<void> {
  const stopped = new Promise((resolve) => signal.addEventListener('abort', resolve))
  let running: Postmaster | undefined = first
  while (!signal.aborted) {
    await Promise.race([stopped, running?.ended ?? sleep(2000, undefined, { ref: false })])
    if (signal.aborted) break
    log.error({}, 'PostgreSQL has stopped; starting it again')
    running = await launchPatiently(launch, signal).catch((error) => {
      log.error({ cause: messageOf(error) }, 'PostgreSQL did not start')
      return undefined
    })
  }
  await running?.stop()
}
