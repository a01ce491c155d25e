import { Failure, hasCode } from '../protocol/errors.ts'
import { digest } from '../protocol/hashes.ts'
import { type JournalStatus, statusIntervalMs } from '../protocol/usage/uploads.ts'
import { isTransient } from './client.ts'
import { type Ending, type SendOptions, sendJournal } from './send-journal.ts'
import { listProjects, type Project, type Source } from './source.ts'

export interface JournalResult {
  project: Project
  ending: Ending | 'unreadable' | 'refused'
  /** Why the journal is unreadable, or was refused. */
  cause?: string
}

export interface Pass {
  results: JournalResult[]
  unselected: Project[]
}

export interface CollectorOptions extends SendOptions {
  sources: Source[]
  now(): number
}

/** The last result for a journal, which holds for as long as its stamp does. */
interface Visit extends JournalResult {
  stamp: string
  status: JournalStatus
}

// These failures would meet every other journal too. `conflict` means that the server speaks another protocol.
const failuresOfTheLaptop = ['unauthorized', 'conflict', 'bad_state']

// The server works on three uploads at once. With one more it never waits while a cursor is saved or a batch is read.
const journalsAtOnce = 4

/** Keeps a server up to date with the selected journals. */
export class Collector {
  readonly #options: CollectorOptions
  readonly #visits = new Map<string, Visit>()
  #reported = { text: '', at: 0 }

  constructor(options: CollectorOptions) {
    this.#options = options
  }

  /** Sends what is new. If nothing has changed, that costs a few `stat` calls and no request. */
  pass(): Promise<Pass> {
    return this.#pass().catch((error) => {
      // The server may come back from a backup, and only the reply to a status shows that.
      this.#reported.text = ''
      throw error
    })
  }

  async #pass(): Promise<Pass> {
    const { sources, now } = this.#options
    if (Math.abs(now() - this.#reported.at) >= statusIntervalMs) {
      this.#visits.clear()
      this.#reported.text = ''
    }
    const projects = await listProjects(sources)
    const selected = projects.filter((it) => it.isSelected && !it.isAbsent)
    const unselected = projects.filter((it) => !it.isSelected)

    const visits = await this.#visitAll(selected)
    const lost = await this.#report(visits, unselected.length)
    if (lost.length === 0) return { results: visits, unselected }
    for (const { project } of lost) {
      await project.source.state.saveCursor(project.folder, undefined)
      this.#visits.delete(project.folder)
    }
    const results = await this.#visitAll(selected)
    this.#reported.text = ''
    await this.#report(results, unselected.length)
    return { results, unselected }
  }

  async #visitAll(projects: Project[]): Promise<Visit[]> {
    const waiting = projects.values()
    const work = async (): Promise<void> => {
      for (const project of waiting) {
        const stamp = `${project.name}:${project.journal.stamp()}`
        if (this.#visits.get(project.folder)?.stamp === stamp) continue
        const result = await this.#send(project)
        if (result.ending === 'deselected') this.#visits.delete(project.folder)
        else this.#visits.set(project.folder, { ...result, stamp, status: await statusOf(result) })
      }
    }
    const workers = Array.from({ length: journalsAtOnce }, work)
    // Every worker must have stopped before a failure starts the next pass.
    await Promise.allSettled(workers)
    await Promise.all(workers)
    return projects.flatMap((it) => this.#visits.get(it.folder) ?? [])
  }

  async #send(project: Project): Promise<JournalResult> {
    try {
      return { project, ending: await sendJournal(project, this.#options) }
    } catch (error) {
      if (!(error instanceof Failure) || isTransient(error) || hasCode(error, ...failuresOfTheLaptop)) throw error
      return { project, ending: error.code === 'unreadable_journal' ? 'unreadable' : 'refused', cause: error.message }
    }
  }

  /** Sends a status if it has changed, and returns the journals of which the server has less than it acknowledged. */
  async #report(visits: Visit[], unselectedProjects: number): Promise<Visit[]> {
    const { client, version, now } = this.#options
    const status = { collectorVersion: version, unselectedProjects, journals: visits.map((it) => it.status) }
    // A new row alone needs no status, because its upload has told the server of it.
    const text = JSON.stringify(status, (key, value) => (key === 'throughLine' ? undefined : value))
    if (text === this.#reported.text) return []
    const { journals: held } = await client.status(status)
    this.#reported = { text, at: now() }
    return visits.filter(({ status: { throughLine = 0 } }, index) => {
      return (held[index]?.throughLine ?? throughLine) < throughLine
    })
  }
}

async function statusOf({ project, ending }: JournalResult): Promise<JournalStatus> {
  const { source, journal, folder, name } = project
  const cursor = await source.state.cursor(folder)
  return {
    folder: digest(folder),
    history: cursor?.history,
    throughLine: cursor?.lines,
    name,
    state: ending === 'unreadable' ? 'unreadable' : ending === 'clearing' ? 'clear_pending' : 'readable',
    tornTail: ending === 'torn' || ending === 'repairing',
    recording: journal.isRecording(),
    isReadToEnd: ending === 'sent' || ending === 'torn' || ending === 'empty',
    exportedByWld: journal.isExportedByAgent(),
  }
}
