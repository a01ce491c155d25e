import type { Memory, Project } from '../../collector/selection.ts'
import { lastRowTimeOf, readBatch } from '../../collector/tail.ts'
import { isRecording } from '../../collector/writer-state.ts'
import { messageOf } from '../../protocol/errors.ts'
import { formatBytes } from '../../protocol/sizes.ts'
import { localTime } from '../team/format.ts'
import { type Output, table } from '../terminal.ts'
import { absentProjects, commandFor, type From, openLaptop, projectsOn } from './laptop.ts'
import { howToRecord, labelOf, noJournalsIn } from './wording.ts'

interface Standing {
  state: 'sent' | 'waiting' | 'empty' | 'clearing' | 'repairing' | 'unreadable'
  lastRowAt: string | null
  unsentBytes: number | null
  cause?: string
}

/** Asks no server, so it also works offline. */
export async function status(options: From): Promise<Output> {
  const laptop = await openLaptop(options)
  const { connection, root, memory } = laptop
  const projects = [...(await projectsOn(laptop)), ...(await absentProjects(laptop))]
  const rows = []
  for (const project of projects) {
    const { name, folder, choice } = project
    const facts = { name, folder, selected: Boolean(choice), recording: isRecording(project) }
    rows.push({ label: labelOf(project, projects), ...facts, ...(await standingOf(project, memory)) })
  }
  const lines = rows.map((it) => [
    it.label,
    it.recording === null ? 'unknown' : it.recording ? 'on' : 'off',
    it.lastRowAt ? localTime(it.lastRowAt) : it.cause ? 'unknown' : 'none',
    it.selected ? describe(it) : it.cause ? 'not selected; unreadable' : 'not selected',
  ])
  const hints = [
    ...rows.flatMap((it) => it.cause ?? []),
    ...(rows.some((it) => !it.selected) ? [`To choose what is sent: ${commandFor('collect select', options)}`] : []),
    ...(rows.some((it) => it.recording === false) ? [`To turn recording on, ${howToRecord}.`] : []),
  ]
  const heading = connection
    ? `Connected to ${connection.server} as ${connection.person.name}, on ${connection.device.name}.`
    : "Usage goes to the server on this machine, if one runs. For another, run: planhouse connect '<invite>'"
  const body = rows.length > 0 ? table([['Project', 'Recording', 'Last row', 'State'], ...lines]) : noJournalsIn(root)
  return {
    text: [heading, body, hints.join('\n')].filter(Boolean).join('\n\n'),
    json: { server: connection?.server ?? null, root, projects: rows.map(({ label, ...row }) => row) },
  }
}

async function standingOf(project: Project, memory: Memory): Promise<Standing> {
  try {
    // A batch of no lines tells where the next would start, and whether there is one.
    const limits = { adopted: new Set(), maxLines: 0, maxBytes: 0 }
    const reading = await readBatch(project, await memory.cursor(project.folder), limits)
    const lastRowAt = reading.kind === 'clearing' ? null : ((await lastRowTimeOf(project)) ?? null)
    if (reading.kind !== 'read') {
      return { state: reading.kind === 'changed' ? 'clearing' : reading.kind, lastRowAt, unsentBytes: null }
    }
    if (reading.isAtEnd) return { state: 'sent', lastRowAt, unsentBytes: 0 }
    return { state: 'waiting', lastRowAt, unsentBytes: reading.size - reading.cursor.offset }
  } catch (error) {
    return { state: 'unreadable', lastRowAt: null, unsentBytes: null, cause: messageOf(error) }
  }
}

function describe({ state, unsentBytes }: Standing): string {
  const words: Record<Standing['state'], string> = {
    sent: 'all sent',
    waiting: `${formatBytes(unsentBytes ?? 0)} of journal to send`,
    empty: 'nothing recorded',
    clearing: 'wld is clearing it',
    repairing: 'wld is repairing it',
    unreadable: 'unreadable',
  }
  return words[state]
}
