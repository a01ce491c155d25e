import { existsSync } from 'node:fs'
import type { Agent } from '../../agents/agent.ts'
import { TranscriptFiles } from '../../agents/transcripts/files.ts'
import type { TranscriptFormat } from '../../agents/transcripts/format.ts'
import type { PlanRun } from '../../client/plan-runs.ts'
import { Consent } from '../consent.ts'
import type { Backlog, LaptopProject, ProjectResult, Sending, SendOptions, Source } from '../source.ts'
import type { SourceState } from '../state.ts'
import type { Checkouts } from './checkouts.ts'
import { Memory } from './memory.ts'
import { type CheckoutProject, identityOf, projectOf, withChosen } from './projects.ts'
import { Scanner } from './scan.ts'
import { Sender } from './sender.ts'
import { survey } from './survey.ts'

/** What all of a laptop's sources of transcripts share. */
export interface TranscriptSetting {
  env: NodeJS.ProcessEnv
  version: string
  checkouts: Checkouts
  /** Which runs have worked on which of this server's Plans. */
  planRuns(): Promise<PlanRun[]>
}

/** One agent's transcripts. */
export class TranscriptSource implements Source {
  readonly agent: Agent
  readonly root: string
  readonly consent: Consent
  readonly #findFolders: () => string[]
  readonly #scanner: Scanner
  readonly #memory: Memory
  readonly #sender: Sender
  #needsListing = true
  #survey: Promise<Map<string, Backlog>> | undefined

  constructor(agent: Agent, format: TranscriptFormat, state: SourceState, setting: TranscriptSetting) {
    this.agent = agent
    this.root = state.about.root
    this.consent = new Consent(state)
    this.#findFolders = () => format.findFolders(setting.env)
    this.#scanner = new Scanner(format, new TranscriptFiles(format, this.#findFolders), setting.checkouts)
    this.#memory = new Memory(state, setting.version)
    this.#sender = new Sender(this, this.#scanner, this.#memory, setting.planRuns)
  }

  async isCollected(): Promise<boolean> {
    return (await this.consent.read()).isNamed
  }

  hasFiles(): boolean {
    return this.#findFolders().some((folder) => existsSync(folder))
  }

  async projects(): Promise<LaptopProject[]> {
    await this.#memory.load()
    this.#survey ??= survey(this.#scanner, this.#memory)
    const [backlogs, selection] = [await this.#survey, await this.consent.read()]
    const checkouts = withChosen([...backlogs.keys(), ...this.#memory.sent.keys()], selection)
    return checkouts.map((checkout) => projectOf(this, checkout, selection, backlogs.get(checkout)))
  }

  /** Only reading the files tells which checkouts there are, and `send` is about to read them anyway. */
  async selectAll(): Promise<void> {
    this.#sender.selectsAll = true
  }

  refresh(): void {
    this.#needsListing = true
    this.#scanner.unreadable.clear()
    this.#sender.refused.clear()
  }

  async restart({ checkout = '' }: LaptopProject): Promise<void> {
    this.#memory.restart(checkout)
  }

  async send(options: SendOptions): Promise<Sending> {
    const [{ files, checkouts, unreadable }, memory] = [this.#scanner, this.#memory]
    await memory.load()
    const isThorough = this.#needsListing || !options.isFollowing
    this.#needsListing = false
    if (isThorough) {
      files.listAll({ isWatched: options.isFollowing })
      for (const path of memory.files.keys()) if (!files.byPath.has(path)) memory.noteFile(path, undefined)
    } else files.listChanged()
    await this.#sender.send(options, { isThorough })
    await checkouts.save()
    await memory.save({ isUrgent: isThorough })

    const selection = await this.consent.read()
    const projects = withChosen(memory.checkouts(), selection).map((checkout) => projectOf(this, checkout, selection))
    const unclaimed = [...unreadable].filter(([path]) => !memory.files.get(path)?.cursor.lastRow)
    return {
      results: projects.filter((it) => it.isSelected).map((project) => this.#resultOf(project)),
      unselected: projects.filter((it) => !it.isSelected),
      problems: [...files.problems.values(), ...unclaimed.map(([, cause]) => cause)],
    }
  }

  #resultOf(project: CheckoutProject): ProjectResult {
    const [{ checkout }, { files, sent }] = [project, this.#memory]
    const unreadable = [...this.#scanner.unreadable].find(([path]) => files.get(path)?.lastRowAt[checkout])?.[1]
    const cause = unreadable ?? this.#sender.refused.get(checkout)
    const state = unreadable ? 'unreadable' : 'readable'
    const reading = { state, tornTail: false, recording: true, isReadToEnd: !cause } as const
    const status = { ...identityOf(project), throughLine: sent.get(checkout), ...reading }
    return { project, ending: unreadable ? 'unreadable' : cause ? 'refused' : 'sent', cause, status }
  }
}
