import { agents } from '../../agents/list.ts'
import { type Connection, readConnection } from '../../client/connection.ts'
import { CollectorClient } from '../../collector/client.ts'
import { Source } from '../../collector/source.ts'
import { scratchState, stateOnDisk } from '../../collector/state.ts'
import { version } from '../../package.json'
import { Failure } from '../../protocol/errors.ts'
import type { Transport } from '../../protocol/plans/client.ts'
import { send } from '../client-context.ts'
import { findHome } from '../config/home.ts'

export interface From {
  from?: string
}

/** What every collector command starts from. */
export interface Laptop {
  home: string
  /** It is undefined if the server, should there be one, is the one on this home. */
  connection: Connection | undefined
  sources: Source[]
}

export async function openLaptop({ from, dryRun }: From & { dryRun?: boolean }): Promise<Laptop> {
  const home = findHome(process.env).value
  const connection = await readConnection(home)
  const sources = agents.flatMap((agent) => {
    const root = agent.usage.findRoot(from)
    if (root === undefined) return []
    const state = stateOnDisk(home, connection?.server ?? 'this home', root)
    return new Source(agent, root, dryRun ? scratchState(state) : state)
  })
  return { home, connection, sources }
}

/** Falls back on a `serve` that runs on this home, which needs no invite. */
export async function requireConnection(laptop: Laptop): Promise<Connection> {
  const connection = laptop.connection ?? (await (await import('../team/local-device.ts')).connectLocally())
  if (connection) return connection
  throw new Failure(
    'not_connected',
    "This laptop is not connected. Ask the server's owner for an invite, and run: planhouse connect '<invite>'. " +
      'On the server itself, start "planhouse serve" first.',
  )
}

/** Makes one call to the server for a command that also works offline, and so waits only briefly. */
export async function checkIn(laptop: Laptop, deselected?: string[]): Promise<void> {
  const sendBriefly: Transport = (url, request) => send(url, { ...request, signal: AbortSignal.timeout(3000) })
  const client = new CollectorClient(sendBriefly, await requireConnection(laptop))
  await client.status({ collectorVersion: version, deselected })
}
