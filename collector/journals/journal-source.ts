import { existsSync } from 'node:fs'
import type { Agent } from '../../agents/agent.ts'
import type { Journal, JournalFormat } from '../../agents/usage-source.ts'
import { messageOf } from '../../protocol/errors.ts'
import { digest } from '../../protocol/hashes.ts'
import type { JournalStatus } from '../../protocol/usage/uploads.ts'
import { isLimitedFailure } from '../client.ts'
import { byFolder, Consent, covers } from '../consent.ts'
import {
  type Backlog,
  type LaptopProject,
  neutralName,
  type ProjectResult,
  type SendEnding,
  type Sending,
  type SendOptions,
  type Source,
} from '../source.ts'
import type { SourceState } from '../state.ts'
import { type Cursors, cursorsIn } from './cursors.ts'
import { followRenames } from './renames.ts'
import { type JournalProject, sendJournal } from './send-journal.ts'

// The server works on three uploads at once. With one more it never waits while a cursor is saved or a batch is read.
const journalsAtOnce = 4

/** A folder of journals, one for each project. */
export class JournalSource implements Source {
  readonly agent: Agent
  readonly root: string
  readonly consent: Consent
  readonly #format: JournalFormat
  readonly #cursors: Cursors
  /** The last result for each journal, which holds for as long as its stamp does. */
  readonly #results = new Map<string, ProjectResult & { stamp: string }>()
  /** The list of folders in which renames were last looked for. */
  #checkedFolders = ''

  constructor(agent: Agent, format: JournalFormat, state: SourceState) {
    this.agent = agent
    this.root = state.about.root
    this.consent = new Consent(state)
    this.#format = format
    this.#cursors = cursorsIn(state)
  }

  async isCollected(): Promise<boolean> {
    return true
  }

  hasFiles(): boolean {
    return existsSync(this.root) || this.#format.isInstalled()
  }

  async projects(): Promise<JournalProject[]> {
    const journals = this.#format.findJournals(this.root)
    const journalAt = (folder: string): Journal => this.#format.journalAt(this.root, folder)
    const folders = journals.map(({ folder }) => folder)
    if (folders.join() !== this.#checkedFolders) await followRenames(journals, journalAt, this.consent, this.#cursors)
    this.#checkedFolders = folders.join()
    const selection = await this.consent.read()
    const choices = byFolder(selection.projects)
    const present = new Set(folders)
    const absent = [...choices.keys()].filter((folder) => !present.has(folder))
    return journals.concat(absent.map(journalAt)).map((journal) => {
      const { folder, name } = journal
      return {
        source: this,
        journal,
        folder,
        name: choices.get(folder)?.name ?? name ?? neutralName(folder),
        ownName: name,
        isSelected: covers(selection, journal),
        isAbsent: !present.has(folder),
        isUnder: (parent) => journal.isUnder(parent),
        isRecording: () => journal.isRecording(),
        history: async () => (await this.#cursors.read(folder))?.history ?? journal.history(),
        backlog: () => this.#backlogOf(journal),
      }
    })
  }

  async selectAll(): Promise<void> {
    const unselected = (await this.projects()).filter((it) => !it.isSelected)
    if (unselected.length > 0) await this.consent.select(unselected)
  }

  async send(options: SendOptions): Promise<Sending> {
    const projects = await this.projects()
    const selected = projects.filter((it) => it.isSelected && !it.isAbsent)
    const waiting = selected.values()
    const work = async (): Promise<void> => {
      for (const project of waiting) await this.#visit(project, options)
    }
    const workers = Array.from({ length: journalsAtOnce }, work)
    // Every worker must have stopped before a failure starts the next pass.
    await Promise.allSettled(workers)
    await Promise.all(workers)
    const results = selected.flatMap((it) => this.#results.get(it.folder) ?? [])
    return { results, unselected: projects.filter((it) => !it.isSelected), problems: [] }
  }

  refresh(): void {
    this.#results.clear()
  }

  async restart({ folder }: LaptopProject): Promise<void> {
    await this.#cursors.save(folder, undefined)
    this.#results.delete(folder)
  }

  async #visit(project: JournalProject, options: SendOptions): Promise<void> {
    const { folder, name, journal } = project
    const stamp = `${name}:${journal.stamp()}`
    if (this.#results.get(folder)?.stamp === stamp) return
    const { ending, cause } = await sendJournal(project, this.#cursors, options).then(
      (ending) => ({ ending, cause: undefined }),
      (error) => {
        if (!isLimitedFailure(error)) throw error
        return { ending: error.code === 'unreadable_journal' ? 'unreadable' : 'refused', cause: error.message } as const
      },
    )
    if (ending === 'deselected') this.#results.delete(folder)
    else this.#results.set(folder, { project, ending, cause, stamp, status: await this.#statusOf(project, ending) })
  }

  async #statusOf({ journal, folder, name }: JournalProject, ending: SendEnding): Promise<JournalStatus> {
    const cursor = await this.#cursors.read(folder)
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

  async #backlogOf(journal: Journal): Promise<Backlog> {
    try {
      // A batch of no lines tells where the next one would start, and whether there is one.
      const reading = await journal.read(await this.#cursors.read(journal.folder), { maxLines: 0, maxBytes: 0 })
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
}
