import { Failure, hasCode } from '../protocol/errors.ts'
import { digest } from '../protocol/hashes.ts'
import { type DeviceStatus, type JournalStatus, statusIntervalMs } from '../protocol/usage/uploads.ts'
import type { CollectorClient } from './client.ts'
import { findJournals, stampOf } from './journals.ts'
import { isPassing } from './retries.ts'
import { listProjects, type Memory, type Project } from './selection.ts'
import { type Ending, type Progress, sendJournal } from './send-journal.ts'
import { isRecording } from './writer-state.ts'

export interface Outcome {
  project: Project
  ending: Ending | 'unreadable' | 'refused'
  /** Why it is unreadable, or was refused. */
  cause?: string
}

export interface Pass {
  outcomes: Outcome[]
  unselected: Project[]
}

export interface CollectorOptions {
  root: string
  version: string
  client: CollectorClient
  memory: Memory
  now(): number
  isExportedByWld(project: Project): boolean | undefined
  onProgress(project: Project, progress: Progress): void
}

interface Visit extends Outcome {
  stamp: string
  status: JournalStatus
  /** As many as the server has acknowledged. */
  lines: number
}

// No other journal would fare better. A conflict is one of protocols.
const faultsOfTheLaptop = ['unauthorized', 'conflict', 'bad_state']

// One more than the server works on, so that it never waits while a place is saved or a batch is read.
const journalsAtOnce = 4

/** Keeps a server up to date with the selected journals of one `workflow-metrics` folder. */
export class Collector {
  readonly #options: CollectorOptions
  readonly #visits = new Map<string, Visit>()
  #reported = { text: '', at: 0 }

  constructor(options: CollectorOptions) {
    this.#options = options
  }

  /** Sends what is new. Where nothing has changed, that costs a few `stat` calls and no request. */
  pass(): Promise<Pass> {
    return this.#pass().catch((error) => {
      // The server may come back from a backup, which only a status finds out.
      this.#reported.text = ''
      throw error
    })
  }

  async #pass(): Promise<Pass> {
    const { root, memory, now } = this.#options
    if (Math.abs(now() - this.#reported.at) >= statusIntervalMs) {
      this.#visits.clear()
      this.#reported.text = ''
    }
    const projects = await listProjects(findJournals(root), memory)
    const selected = projects.filter((it) => it.choice)
    const unselected = projects.filter((it) => !it.choice)
    const adopted = new Set(projects.flatMap((it) => it.checkout?.cwdHash ?? []))

    const visits = await this.#visitAll(selected, adopted)
    const lost = await this.#report(visits, unselected.length)
    for (const { project } of lost) {
      await memory.saveCursor(project.folder, undefined)
      this.#visits.delete(project.folder)
    }
    if (lost.length === 0) return { outcomes: visits, unselected }
    const outcomes = await this.#visitAll(selected, adopted)
    this.#reported.text = ''
    await this.#report(outcomes, unselected.length)
    return { outcomes, unselected }
  }

  async #visitAll(projects: Project[], adopted: ReadonlySet<unknown>): Promise<Visit[]> {
    const waiting = projects.values()
    const work = async (): Promise<void> => {
      for (const project of waiting) {
        const stamp = `${project.name}:${stampOf(project)}`
        if (this.#visits.get(project.folder)?.stamp === stamp) continue
        const visit = await this.#visit(project, adopted)
        if (visit.ending === 'deselected') this.#visits.delete(project.folder)
        else this.#visits.set(project.folder, { ...visit, stamp })
      }
    }
    const workers = Array.from({ length: journalsAtOnce }, work)
    // Nothing may still be sending when a failure starts the next pass.
    await Promise.allSettled(workers)
    await Promise.all(workers)
    return projects.flatMap((it) => this.#visits.get(it.folder) ?? [])
  }

  async #visit(project: Project, adopted: ReadonlySet<unknown>): Promise<Omit<Visit, 'stamp'>> {
    const { version, client, memory, isExportedByWld } = this.#options
    const onProgress = (progress: Progress): void => this.#options.onProgress(project, progress)
    const outcome = await sendJournal(project, { version, client, memory, adopted, onProgress }).then(
      (ending): Outcome => ({ project, ending }),
      (error): Outcome => {
        if (!(error instanceof Failure) || isPassing(error) || hasCode(error, ...faultsOfTheLaptop)) throw error
        return { project, ending: error.code === 'unreadable_journal' ? 'unreadable' : 'refused', cause: error.message }
      },
    )
    const { ending } = outcome
    const cursor = await memory.cursor(project.folder)
    const status: JournalStatus = {
      folder: digest(project.folder),
      history: cursor?.history,
      throughLine: cursor?.lines,
      name: project.name,
      state: ending === 'unreadable' ? 'unreadable' : ending === 'clearing' ? 'clear_pending' : 'readable',
      tornTail: ending === 'torn' || ending === 'repairing',
      recording: isRecording(project),
      isReadToEnd: ending === 'sent' || ending === 'torn',
      exportedByWld: isExportedByWld(project),
    }
    return { ...outcome, status, lines: cursor?.lines ?? 0 }
  }

  /** Returns the journals of which the server has less than it once acknowledged. */
  async #report(visits: Visit[], unselectedProjects: number): Promise<Visit[]> {
    const { client, version, now } = this.#options
    const journals = visits.map((it) => it.status)
    const status: DeviceStatus = { collectorVersion: version, unselectedProjects, journals }
    const text = JSON.stringify(status)
    if (text === this.#reported.text) return []
    const reply = await client.status(status)
    this.#reported = { text, at: now() }
    return visits.filter(({ lines }, index) => (reply.journals[index]?.throughLine ?? lines) < lines)
  }
}
