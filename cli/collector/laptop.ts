import { join } from 'node:path'
import type { Agent } from '../../agents/agent.ts'
import { agents } from '../../agents/list.ts'
import { realPathOf } from '../../agents/paths.ts'
import { type Connection, readConnection } from '../../client/connection.ts'
import { type PlanRun, readPlanRuns } from '../../client/plan-runs.ts'
import { CollectorClient } from '../../collector/client.ts'
import { JournalSource } from '../../collector/journals/journal-source.ts'
import type { Source } from '../../collector/source.ts'
import { folderOnDisk, scratchFolder, stateOf } from '../../collector/state.ts'
import { Checkouts } from '../../collector/transcripts/checkouts.ts'
import { TranscriptSource } from '../../collector/transcripts/transcript-source.ts'
import { version } from '../../package.json'
import { Failure } from '../../protocol/errors.ts'
import type { Transport } from '../../protocol/plans/client.ts'
import { send } from '../client-context.ts'
import { findHome } from '../config/home.ts'
import { findLocalServer } from '../serve/local-server.ts'

/** The options by which a command finds its sources. */
export interface From {
  from?: string
  /** The names, with commas between them, or `all`. */
  source?: string
}

/** What every collector command starts from. */
export interface CollectingLaptop {
  home: string
  /** It is undefined if the server, should there be one, is the one on this home. */
  connection: Connection | undefined
  /** Those that --source names, or else all. */
  sources: Source[]
  /** The sources that --all covers: those that --source names, or else only wld. */
  named: Source[]
}

export async function openLaptop({ from, source, dryRun }: From & { dryRun?: boolean }): Promise<CollectingLaptop> {
  const chosen = source === undefined ? agents : agentsIn(source)
  if (from !== undefined && !chosen.some(({ usage }) => usage.kind === 'journals')) {
    const variables = chosen.flatMap(({ usage }) => (usage.kind === 'transcripts' && usage.variables[0]) || [])
    throw new Failure('bad_option', `--from names wld's journals. For other folders, set ${variables.join(' or ')}.`)
  }
  const home = findHome(process.env).value
  const connection = await readConnection(home)
  const saved = folderOnDisk(join(home, 'collector'))
  const folder = dryRun ? scratchFolder(saved) : saved
  const server = connection?.server ?? 'this home'
  const planRuns = async (): Promise<PlanRun[]> => {
    const runs = await readPlanRuns(home)
    const own = connection?.server ?? (await findLocalServer(home))
    return runs.filter((run) => run.server === own)
  }
  const setting = { env: process.env, version, checkouts: new Checkouts(folder), planRuns }
  const sources = chosen.map((agent) => {
    const { usage } = agent
    if (usage.kind === 'journals') {
      return new JournalSource(agent, usage, stateOf(folder, { server, root: usage.findRoot(from) }))
    }
    const root = realPathOf(usage.findRoot(process.env))
    return new TranscriptSource(agent, usage, stateOf(folder, { server, root }), setting)
  })
  const named = source === undefined ? sources.filter((it) => it instanceof JournalSource) : sources
  return { home, connection, sources, named }
}

function agentsIn(list: string): Agent[] {
  const names = list.split(',').map((name) => name.trim().toLowerCase())
  const unknown = names.find((name) => name !== 'all' && !agents.some((agent) => agent.name === name))
  if (unknown === undefined) return agents.filter(({ name }) => names.includes(name) || names.includes('all'))
  const known = agents.map(({ name }) => name).join(', ')
  throw new Failure('bad_option', `--source: there is no source "${unknown}". Choose from: ${known}, all.`)
}

/** Falls back on a `serve` that runs on this home, which needs no invite. */
export async function requireConnection(laptop: CollectingLaptop): Promise<Connection> {
  const connection = laptop.connection ?? (await (await import('../team/local-device.ts')).connectLocally())
  if (connection) return connection
  throw new Failure(
    'not_connected',
    "This laptop is not connected. Ask the server's owner for an invite, and run: planhouse connect '<invite>'. " +
      'On the server itself, start "planhouse serve" first.',
  )
}

/** Makes one call to the server for a command that also works offline, and so waits only briefly. */
export async function checkIn(laptop: CollectingLaptop, deselected?: string[]): Promise<void> {
  const sendBriefly: Transport = (url, request) => send(url, { ...request, signal: AbortSignal.timeout(3000) })
  const client = new CollectorClient(sendBriefly, await requireConnection(laptop))
  await client.status({ collectorVersion: version, deselected })
}
