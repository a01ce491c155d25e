import { existsSync } from 'node:fs'
import { win32 } from 'node:path'
import * as v from 'valibot'
import type { Agent } from '../../agents/agent.ts'
import { isInside } from '../../agents/paths.ts'
import type { TranscriptFormat } from '../../agents/transcripts/format.ts'
import type { PlanRun } from '../../client/plan-runs.ts'
import { Failure, hasCode, messageOf } from '../../protocol/errors.ts'
import { digest } from '../../protocol/hashes.ts'
import { entryOf } from '../../protocol/maps.ts'
import { maxNameLength, Name } from '../../protocol/team/names.ts'
import { isLimitedFailure, pack } from '../client.ts'
import { Consent, covers, type Selection } from '../consent.ts'
import {
  type Backlog,
  neutralName,
  type Project,
  type ProjectResult,
  type Sending,
  type SendOptions,
  type Source,
} from '../source.ts'
import type { SourceState } from '../state.ts'
import type { Checkouts } from './checkouts.ts'
import { type TranscriptFile, TranscriptFiles } from './files.ts'
import { type FileMemory, type Memory, readMemory, saveMemory } from './memory.ts'
import { isDue, type ScanContext, scanFile } from './scan.ts'
import { type Batch, packRows, Uploads } from './uploads.ts'

export interface TranscriptSurroundings {
  env: NodeJS.ProcessEnv
  version: string
  checkouts: Checkouts
  /** Which runs have worked on which of this server's Plans. */
  planRuns(): Promise<PlanRun[]>
}

type CheckoutProject = Project & { checkout: string }

/** The memory of thousands of files is large, and losing its last seconds costs only time. */
const saveEveryMs = 10_000

/** One agent's transcripts. A project is the rows that all of them together have of one checkout. */
export class TranscriptSource implements Source {
  readonly agent: Agent
  readonly root: string
  readonly consent: Consent
  readonly #format: TranscriptFormat
  readonly #state: SourceState
  readonly #surroundings: TranscriptSurroundings
  readonly #files: TranscriptFiles
  #memory: Memory | undefined
  #isSaved = true
  #savedAt = Number.NEGATIVE_INFINITY
  #needsListing = true
  #selectsAll = false
  #survey: Promise<Map<string, Backlog>> | undefined
  /** These two hold until the next refresh, so that a failure is not met again twice a second. */
  readonly #unreadable = new Map<string, string>()
  readonly #refused = new Map<string, string>()

  constructor(agent: Agent, format: TranscriptFormat, state: SourceState, surroundings: TranscriptSurroundings) {
    this.agent = agent
    this.root = state.about.root
    this.consent = new Consent(state)
    this.#format = format
    this.#state = state
    this.#surroundings = surroundings
    this.#files = new TranscriptFiles(format, surroundings.env)
  }

  async isCollected(): Promise<boolean> {
    return (await this.consent.read()).isNamed
  }

  hasFiles(): boolean {
    return this.#format.findFolders(this.#surroundings.env).some((folder) => existsSync(folder))
  }

  async projects(): Promise<Project[]> {
    this.#survey ??= this.#surveyFiles()
    return this.#projectsOf((await this.#survey).keys(), await this.consent.read())
  }

  /** Only reading the files tells which checkouts there are, and `send` is about to read them anyway. */
  async selectAll(): Promise<void> {
    this.#selectsAll = true
  }

  refresh(): void {
    this.#needsListing = true
    this.#unreadable.clear()
    this.#refused.clear()
  }

  async restart({ checkout = '' }: Pick<Project, 'checkout'>): Promise<void> {
    const memory = await this.#loadMemory()
    for (const file of Object.values(memory.files)) {
      if (file.lastRowAt[checkout] && !file.withheld.includes(checkout)) file.withheld.push(checkout)
    }
    memory.sent[checkout] = 0
    memory.linked = []
    this.#isSaved = false
  }

  async send(options: SendOptions): Promise<Sending> {
    const memory = await this.#loadMemory()
    const isListing = this.#needsListing || !options.isFollowing
    if (isListing) this.#files.listAll({ isWatched: options.isFollowing })
    else this.#files.listChanged()
    this.#needsListing = false
    while (!(await this.#sendNew(memory, options, isListing)));

    const found = Object.values(memory.files).flatMap(({ lastRowAt }) => Object.keys(lastRowAt))
    if (this.#selectsAll) await this.#select([...new Set(found)])
    this.#selectsAll = false
    await this.#save({ isUrgent: isListing })
    const projects = this.#projectsOf(found, await this.consent.read())
    const results = projects.filter((it) => it.isSelected).map((project) => this.#resultOf(project, memory))
    const unclaimed = [...this.#unreadable].filter(([path]) => !memory.files[path]).map(([, cause]) => cause)
    const problems = [...this.#files.problems.values(), ...unclaimed]
    return { results, unselected: projects.filter((it) => !it.isSelected), problems }
  }

  /** Resolves to false if it must begin again, because consent has changed or the server lacks earlier rows. */
  async #sendNew(memory: Memory, options: SendOptions, isListing: boolean): Promise<boolean> {
    const { files } = this.#files
    const isCovered = this.#coverOf(await this.consent.read())
    const isSelected = (checkout: string): boolean =>
      !this.#refused.has(checkout) && (this.#selectsAll || isCovered(checkout))
    if (isListing) for (const path of Object.keys(memory.files)) if (!files.has(path)) this.#remember(path, undefined)
    const due = [...files].filter(
      ([path, file]) => isDue(file, memory.files[path], isSelected) && !this.#unreadable.has(path),
    )
    if (due.length === 0 && !isListing) return true

    const progress = { read: 0, all: due.reduce((bytes, [, { size }]) => bytes + size, 0) }
    const fraction = (): number => (progress.read < progress.all ? progress.read / progress.all : 1)
    const uploads = new Uploads((batch) => this.#upload(batch, memory, options, fraction))
    const context = await this.#scanContext(isSelected, (checkout, row, damaged) => uploads.add(checkout, row, damaged))
    const unstored = new Map<string, FileMemory | undefined>()
    const commit = async (): Promise<void> => {
      await uploads.flush()
      for (const [path, file] of unstored) this.#remember(path, file)
      unstored.clear()
    }
    try {
      let committedAt = performance.now()
      for (const [path, file] of due) {
        unstored.set(path, await this.#scan(path, file, memory, { ...context, afterWindow: () => uploads.keepUp() }))
        progress.read += file.size
        if (performance.now() - committedAt < saveEveryMs) continue
        await commit()
        await this.#save({ isUrgent: true })
        committedAt = performance.now()
      }
      const links = await this.#addPlanLinks(memory, (path) => unstored.get(path) ?? memory.files[path], context)
      await commit()
      memory.linked.push(...links)
      return true
    } catch (error) {
      await uploads.settle()
      if (hasCode(error, 'begin_again')) return false
      throw error
    }
  }

  /** An unreadable file keeps its memory, and so is read again after the next refresh. */
  #scan(path: string, file: TranscriptFile, memory: Memory, context: ScanContext): Promise<FileMemory | undefined> {
    return scanFile(path, file, memory.files[path], context).catch((error) => {
      if (!hasCode(error, 'unreadable_journal')) throw error
      this.#unreadable.set(path, messageOf(error))
      return memory.files[path]
    })
  }

  async #scanContext(isSelected: ScanContext['isSelected'], onRow: ScanContext['onRow']): Promise<ScanContext> {
    const { checkouts } = this.#surroundings
    await checkouts.load()
    return { format: this.#format, files: this.#files, checkouts, isSelected, onRow }
  }

  /** Returns the keys of the links that it has added. Each goes to the checkout in which its run last worked. */
  async #addPlanLinks(
    memory: Memory,
    memoryOf: (path: string) => FileMemory | undefined,
    context: ScanContext,
  ): Promise<string[]> {
    const added: string[] = []
    for (const { source, sessionId, planId, spaceId } of await this.#surroundings.planRuns()) {
      const key = `${sessionId} ${spaceId}`
      if (source !== this.agent.name || memory.linked.includes(key)) continue
      const lastRow = memoryOf(this.#files.find(sessionId) ?? '')?.cursor.lastRow
      const checkout = lastRow && context.checkouts.of(lastRow.directory)
      if (!checkout || !context.isSelected(checkout)) continue
      context.onRow(checkout, {
        event: 'plan_linked',
        identity: `plan ${lastRow.runId} ${spaceId}`,
        planId,
        spaceId,
        ...lastRow,
      })
      added.push(key)
    }
    return added
  }

  async #upload(
    batch: Batch,
    memory: Memory,
    { client, onProgress }: SendOptions,
    fraction: () => number,
  ): Promise<void> {
    const { checkout, rows, damagedLines } = batch
    const beginAgain = (): Failure => new Failure('begin_again', 'What was read no longer fits.')
    if (this.#selectsAll) await this.#select([checkout])
    // A first collection can take minutes, and the user may deselect the project meanwhile.
    const project = this.#projectOf(checkout, await this.consent.read())
    if (!project.isSelected) throw beginAgain()
    const afterLine = memory.sent[checkout] ?? 0
    const head = { ...this.#identityOf(project), clock: Date.now(), afterLine, throughLine: afterLine + rows.length }
    const reply = await client
      .upload(pack({ ...head, damaged: [] }, packRows(this.agent.name, rows, afterLine)))
      .catch((error) => {
        if (!isLimitedFailure(error)) throw error
        this.#refused.set(checkout, error.message)
        throw beginAgain()
      })
    if (reply.throughLine < head.throughLine) {
      if (afterLine === 0) throw new Failure('unavailable', 'The server keeps losing rows that it has accepted.')
      await this.restart(project)
      throw beginAgain()
    }
    memory.sent[checkout] = reply.throughLine
    this.#isSaved = false
    const { added, refused, beforeClear = 0 } = reply
    const damaged = damagedLines.length
    const counts = { rows: rows.length - damaged, damaged, leftOut: 0, added, refused, beforeClear }
    onProgress(project, { counts, damagedLines, fraction: fraction(), isNewHistory: false })
  }

  /** Reads what is new without sending or remembering it, and tells where each checkout stands. */
  async #surveyFiles(): Promise<Map<string, Backlog>> {
    const memory = await this.#loadMemory()
    const backlogs = new Map<string, Backlog>()
    const unsent = new Set<string>()
    const context = await this.#scanContext(
      () => true,
      (checkout) => unsent.add(checkout),
    )
    this.#files.listAll()
    for (const [path, file] of this.#files.files) {
      const saved = memory.files[path]
      unsent.clear()
      const hasChanged = saved?.stamp !== file.stamp
      const files = { [path]: saved && { ...saved, withheld: [] } } as Memory['files']
      const now = hasChanged ? await this.#scan(path, file, { ...memory, files }, context) : saved
      for (const [checkout, at] of Object.entries(now?.lastRowAt ?? {})) {
        const backlog = entryOf(backlogs, checkout, (): Backlog => ({ state: 'sent', lastRowAt: at, unsentBytes: 0 }))
        if (at > (backlog.lastRowAt ?? '')) backlog.lastRowAt = at
        const isWithheld = saved?.withheld.includes(checkout)
        const cause = this.#unreadable.get(path)
        if (cause) Object.assign(backlog, { state: 'unreadable', cause })
        if (!isWithheld && !unsent.has(checkout)) continue
        if (backlog.state === 'sent') backlog.state = 'waiting'
        const from = isWithheld ? 0 : (saved?.cursor.offset ?? 0)
        backlog.unsentBytes = (backlog.unsentBytes ?? 0) + (from < file.size ? file.size - from : file.size)
      }
    }
    await context.checkouts.save()
    return backlogs
  }

  #coverOf(selection: Selection): (checkout: string) => boolean {
    const answers = new Map<string, boolean>()
    return (checkout) => entryOf(answers, checkout, () => this.#projectOf(checkout, selection).isSelected)
  }

  /** A checkout that was selected or sent stays in the list after its transcripts are deleted. */
  #projectsOf(found: Iterable<string>, selection: Selection): CheckoutProject[] {
    const chosen = selection.projects.map(({ folder }) => folder.slice(this.agent.name.length + 1))
    const checkouts = new Set([...found, ...chosen, ...Object.keys(this.#memory?.sent ?? {})])
    return [...checkouts].sort().map((checkout) => this.#projectOf(checkout, selection))
  }

  #projectOf(checkout: string, selection: Selection): CheckoutProject {
    const folder = `${this.agent.name}:${checkout}`
    const isUnder = (parent: string): boolean => isInside(parent, checkout)
    // The Windows form takes both kinds of slash for separators, so no path can pass for a name.
    const parsed = v.safeParse(Name, win32.basename(checkout).slice(0, maxNameLength))
    const ownName = parsed.success ? parsed.output : undefined
    return {
      source: this,
      folder,
      checkout,
      name: selection.projects.find((it) => it.folder === folder)?.name ?? ownName ?? neutralName(folder),
      ownName,
      isSelected: selection.isNamed && covers(selection, { folder, isUnder }),
      isAbsent: false,
      isUnder,
      isRecording: () => true,
      history: async () => digest(folder),
      backlog: async () => (await this.#survey)?.get(checkout) ?? { state: 'sent', lastRowAt: null, unsentBytes: 0 },
    }
  }

  #identityOf({ folder, name }: Project): { source: Agent['name']; folder: string; history: string; name: string } {
    const hash = digest(folder)
    return { source: this.agent.name, folder: hash, history: hash, name }
  }

  #resultOf(project: CheckoutProject, { files, sent }: Memory): ProjectResult {
    const { checkout } = project
    const unreadable = [...this.#unreadable].find(([path]) => files[path]?.lastRowAt[checkout])?.[1]
    const cause = unreadable ?? this.#refused.get(checkout)
    const state = unreadable ? 'unreadable' : 'readable'
    const reading = { state, tornTail: false, recording: true, isReadToEnd: !cause } as const
    const status = { ...this.#identityOf(project), throughLine: sent[checkout], ...reading }
    return { project, ending: unreadable ? 'unreadable' : cause ? 'refused' : 'sent', cause, status }
  }

  async #select(checkouts: string[]): Promise<void> {
    const selection = await this.consent.read()
    const unselected = checkouts.map((it) => this.#projectOf(it, selection)).filter((it) => !it.isSelected)
    if (unselected.length > 0) await this.consent.select(unselected)
  }

  async #loadMemory(): Promise<Memory> {
    this.#memory ??= await readMemory(this.#state, this.#surroundings.version)
    return this.#memory
  }

  #remember(path: string, file: FileMemory | undefined): void {
    const { files } = this.#memory as Memory
    if (file) files[path] = file
    else delete files[path]
    this.#isSaved = false
  }

  async #save({ isUrgent }: { isUrgent: boolean }): Promise<void> {
    await this.#surroundings.checkouts.save()
    if (this.#isSaved || !(isUrgent || performance.now() - this.#savedAt >= saveEveryMs)) return
    await saveMemory(this.#state, this.#surroundings.version, this.#memory as Memory)
    this.#isSaved = true
    this.#savedAt = performance.now()
  }
}
