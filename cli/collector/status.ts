import { howToReconnect } from '../../collector/run.ts'
import { listProjects, type Project } from '../../collector/source.ts'
import { hasCode, messageOf } from '../../protocol/errors.ts'
import { formatBytes } from '../../protocol/sizes.ts'
import { localTime } from '../team/format.ts'
import { type Output, table } from '../terminal.ts'
import { checkIn, type From, type Laptop, openLaptop } from './laptop.ts'
import { commandFor, labelOf, noJournalsIn } from './wording.ts'

interface Backlog {
  state: 'sent' | 'waiting' | 'empty' | 'clearing' | 'repairing' | 'unreadable'
  lastRowAt: string | null
  unsentBytes: number | null
  cause?: string
}

export async function status(options: From): Promise<Output> {
  const laptop = await openLaptop(options)
  const { sources } = laptop
  const { connection, heading } = await checkConnection(laptop)
  const projects = await listProjects(sources)
  const rows = []
  const lines = [['Project', 'Recording', 'Last row', 'State']]
  const hints = new Set<string>()
  for (const project of projects) {
    const { name, folder, isSelected, journal, source } = project
    const recording = journal.isRecording()
    const backlog = await backlogOf(project)
    const { lastRowAt, cause } = backlog
    rows.push({ name, folder, selected: isSelected, recording, ...backlog })
    lines.push([
      labelOf(project, projects),
      recording === null ? 'unknown' : recording ? 'on' : 'off',
      lastRowAt ? localTime(lastRowAt) : cause ? 'unknown' : 'none',
      isSelected ? describe(backlog, source.agent.name) : cause ? 'not selected; unreadable' : 'not selected',
    ])
    if (cause) hints.add(cause)
    if (!isSelected) hints.add(`To choose what is sent: ${commandFor('collect select', options)}`)
    if (recording === false) hints.add(`To turn recording on, ${source.agent.usage.howToRecord}.`)
  }
  const body = rows.length > 0 ? table(lines) : noJournalsIn(sources)
  return {
    text: [heading, body, [...hints].join('\n')].filter(Boolean).join('\n\n'),
    json: { server: laptop.connection?.server ?? null, connection, root: sources[0]?.root, projects: rows },
  }
}

async function checkConnection(
  laptop: Laptop,
): Promise<{ connection: 'accepted' | 'revoked' | 'unknown' | null; heading: string }> {
  if (!laptop.connection) {
    const heading =
      "Usage goes to the server on this machine, if one runs. For another, run: planhouse connect '<invite>'"
    return { connection: null, heading }
  }
  const { server, person, device } = laptop.connection
  const who = `as ${person.name}, on ${device.name}`
  try {
    await checkIn(laptop)
    return { connection: 'accepted', heading: `Connected to ${server} ${who}.` }
  } catch (error) {
    return hasCode(error, 'unauthorized')
      ? { connection: 'revoked', heading: `${server} no longer accepts this laptop. ${howToReconnect}` }
      : { connection: 'unknown', heading: `Set up to send to ${server} ${who}. ${messageOf(error)}` }
  }
}

async function backlogOf({ source, journal, folder }: Project): Promise<Backlog> {
  try {
    // A batch of no lines tells where the next one would start, and whether there is one.
    const reading = await journal.read(await source.state.cursor(folder), { maxLines: 0, maxBytes: 0 })
    const lastRowAt = reading.kind === 'clearing' ? null : ((await journal.lastRowTime()) ?? null)
    if (reading.kind !== 'read') {
      return { state: reading.kind === 'changed' ? 'clearing' : reading.kind, lastRowAt, unsentBytes: null }
    }
    if (reading.isAtEnd) return { state: 'sent', lastRowAt, unsentBytes: 0 }
    return { state: 'waiting', lastRowAt, unsentBytes: reading.size - reading.cursor.offset }
  } catch (error) {
    return { state: 'unreadable', lastRowAt: null, unsentBytes: null, cause: messageOf(error) }
  }
}

function describe({ state, unsentBytes }: Backlog, agent: string): string {
  const words: Record<Backlog['state'], string> = {
    sent: 'all sent',
    waiting: `${formatBytes(unsentBytes ?? 0)} of journal to send`,
    empty: 'nothing recorded',
    clearing: `${agent} is clearing it`,
    repairing: `${agent} is repairing it`,
    unreadable: 'unreadable',
  }
  return words[state]
}
