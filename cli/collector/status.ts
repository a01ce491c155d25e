import type { Agent } from '../../agents/agent.ts'
import { howToReconnect } from '../../collector/run.ts'
import { type Backlog, collectedOf, listProjects } from '../../collector/source.ts'
import { hasCode, messageOf } from '../../protocol/errors.ts'
import { formatBytes } from '../../protocol/sizes.ts'
import { localTime } from '../team/format.ts'
import { type Output, table } from '../terminal.ts'
import { type CollectingLaptop, checkIn, type From, openLaptop } from './laptop.ts'
import { describeStandingConsent } from './select.ts'
import { commandFor, labelOf, noUsageIn } from './wording.ts'

export async function status(options: From): Promise<Output> {
  const laptop = await openLaptop(options)
  const { sources } = laptop
  const { connection, heading } = await checkConnection(laptop)
  const projects = await listProjects(sources)
  const rows = []
  const lines = [['Project', 'Recording', 'Last row', 'State']]
  const hints = new Set(await describeStandingConsent(await collectedOf(sources)))
  for (const project of projects) {
    const { name, folder, isSelected, source } = project
    const recording = project.isRecording()
    const backlog = await project.backlog()
    const { lastRowAt, cause } = backlog
    const { usage } = source.agent
    rows.push({ name, source: source.agent.name, folder, selected: isSelected, recording, ...backlog })
    lines.push([
      labelOf(project, projects),
      recording === null ? 'unknown' : recording ? 'on' : 'off',
      lastRowAt ? localTime(lastRowAt) : cause ? 'unknown' : 'none',
      isSelected ? describe(backlog, source.agent) : cause ? 'not selected; unreadable' : 'not selected',
    ])
    if (cause) hints.add(cause)
    if (!isSelected) hints.add(`To choose what is sent: ${commandFor('collect select', options)}`)
    if (recording === false && usage.kind === 'journals') hints.add(`To turn recording on, ${usage.howToRecord}.`)
  }
  const body = rows.length > 0 ? table(lines) : noUsageIn(sources)
  return {
    text: [heading, body, [...hints].join('\n')].filter(Boolean).join('\n\n'),
    json: { server: laptop.connection?.server ?? null, connection, root: sources[0]?.root, projects: rows },
  }
}

async function checkConnection(
  laptop: CollectingLaptop,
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

function describe({ state, unsentBytes }: Backlog, { name: agent, usage }: Agent): string {
  const words: Record<Backlog['state'], string> = {
    sent: 'all sent',
    waiting: `${formatBytes(unsentBytes ?? 0)} of ${usage.kind === 'journals' ? 'journal' : 'transcripts'} to send`,
    empty: 'nothing recorded',
    clearing: `${agent} is clearing it`,
    repairing: `${agent} is repairing it`,
    unreadable: 'unreadable',
  }
  return words[state]
}
