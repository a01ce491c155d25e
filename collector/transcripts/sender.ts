// Sends what is new in one source's transcripts. A file's cursor moves only after the server has the rows before it.
import pLimit from 'p-limit'
import type { PlanRun } from '../../client/plan-runs.ts'
import { Failure, hasCode } from '../../protocol/errors.ts'
import { entryOf } from '../../protocol/maps.ts'
import { isLimitedFailure, pack, serverLosesRows } from '../client.ts'
import type { SendOptions, Source } from '../source.ts'
import { type FileMemory, type Memory, saveEveryMs } from './memory.ts'
import { identityOf, projectOf } from './projects.ts'
import type { ScanListener, Scanner } from './scan.ts'
import { packRows, type UploadBatch, Uploads } from './uploads.ts'

const beginAgain = (): Failure => new Failure('begin_again', 'What was read is no longer what must be sent.')

export class Sender {
  /** Why the server refused a checkout's rows. They are withheld while it is here. */
  readonly refused = new Map<string, string>()
  /** While it is set, each checkout is selected as it is found. */
  selectsAll = false
  readonly #source: Source
  readonly #scanner: Scanner
  readonly #memory: Memory
  readonly #planRuns: () => Promise<PlanRun[]>
  /** Uploads run side by side, and each may add its checkout to the one file of choices. */
  readonly #inTurn = pLimit(1)
  /** The checkouts of which the server has lost rows during this `send`. Only one such loss is made good at once. */
  readonly #restarted = new Set<string>()

  constructor(source: Source, scanner: Scanner, memory: Memory, planRuns: () => Promise<PlanRun[]>) {
    this.#source = source
    this.#scanner = scanner
    this.#memory = memory
    this.#planRuns = planRuns
  }

  /** Unless it `isThorough`, it looks for links to Plans only if a transcript has changed. */
  async send(options: SendOptions, { isThorough }: { isThorough: boolean }): Promise<void> {
    this.#restarted.clear()
    for (let isDone = false; !isDone; ) {
      try {
        await this.#sendNew(options, isThorough)
        isDone = true
      } catch (error) {
        if (!hasCode(error, 'begin_again')) throw error
      }
    }
    if (this.selectsAll) await this.#select([...this.#memory.checkouts()])
    this.selectsAll = false
  }

  async #sendNew(options: SendOptions, isThorough: boolean): Promise<void> {
    const [scanner, memory, isSelected] = [this.#scanner, this.#memory, await this.#selectionNow()]
    const due = [...scanner.files.byPath].filter(([path, { stamp }]) => {
      const saved = memory.files.get(path)
      return (saved?.stamp !== stamp || saved.withheld.some(isSelected)) && !scanner.unreadable.has(path)
    })
    if (due.length === 0 && !isThorough) return

    let unreadBytes = due.reduce((bytes, [, { size }]) => bytes + size, 0)
    const allBytes = unreadBytes || 1
    const uploads = new Uploads((batch) => this.#upload(batch, options, 1 - unreadBytes / allBytes))
    const listener: ScanListener = { isSelected, onRow: uploads.add.bind(uploads), afterWindow: () => uploads.keepUp() }
    const unstored = new Map<string, FileMemory | undefined>()
    const commit = async (): Promise<void> => {
      await uploads.flush()
      for (const [path, file] of unstored) memory.noteFile(path, file)
      unstored.clear()
    }
    try {
      await scanner.checkouts.load()
      let committedAt = performance.now()
      for (const [path, file] of due) {
        unstored.set(path, await scanner.scan(path, file, memory.files.get(path), listener))
        unreadBytes -= file.size
        if (performance.now() - committedAt < saveEveryMs) continue
        await commit()
        await memory.save({ isUrgent: true })
        committedAt = performance.now()
      }
      await commit()
      const links = await this.#addPlanLinks(listener)
      await uploads.flush()
      for (const link of links) memory.linked.add(link)
    } finally {
      await uploads.settle()
    }
  }

  async #selectionNow(): Promise<ScanListener['isSelected']> {
    const selection = await this.#source.consent.read()
    const answers = new Map<string, boolean>()
    const isCovered = (checkout: string): boolean => projectOf(this.#source, checkout, selection).isSelected
    return (checkout) =>
      entryOf(answers, checkout, () => !this.refused.has(checkout) && (this.selectsAll || isCovered(checkout)))
  }

  async #select(checkouts: string[]): Promise<void> {
    const { consent } = this.#source
    const selection = await consent.read()
    const unselected = checkouts.map((it) => projectOf(this.#source, it, selection)).filter((it) => !it.isSelected)
    if (unselected.length > 0) await consent.select(unselected)
  }

  /** Returns the links that it has added. Each goes to the checkout in which its run last worked. */
  async #addPlanLinks({ isSelected, onRow }: ScanListener): Promise<string[]> {
    const { files, checkouts } = this.#scanner
    const added: string[] = []
    for (const { source, sessionId, planId, spaceId } of await this.#planRuns()) {
      const link = `${sessionId} ${spaceId}`
      if (source !== this.#source.agent.name || this.#memory.linked.has(link)) continue
      const lastRow = this.#memory.files.get(files.find(sessionId) ?? '')?.cursor.lastRow
      const checkout = lastRow && checkouts.of(lastRow.directory)
      if (!checkout || !isSelected(checkout)) continue
      onRow(checkout, {
        event: 'plan_linked',
        identity: `plan ${lastRow.runId} ${spaceId}`,
        planId,
        spaceId,
        ...lastRow,
      })
      added.push(link)
    }
    return added
  }

  async #upload(
    { checkout, rows, damagedLines }: UploadBatch,
    { client, onProgress }: SendOptions,
    fraction: number,
  ): Promise<void> {
    const source = this.#source
    if (this.selectsAll) await this.#inTurn(() => this.#select([checkout]))
    // A first collection can take minutes, and the user may deselect the project meanwhile.
    const project = projectOf(source, checkout, await source.consent.read())
    if (!project.isSelected) throw beginAgain()
    const afterLine = this.#memory.sent.get(checkout) ?? 0
    const head = {
      ...identityOf(project),
      clock: Date.now(),
      afterLine,
      throughLine: afterLine + rows.length,
      damaged: [],
    }
    const reply = await client.upload(pack(head, packRows(source.agent.name, rows, afterLine))).catch((error) => {
      if (!isLimitedFailure(error)) throw error
      this.refused.set(checkout, error.message)
      throw beginAgain()
    })
    if (reply.throughLine < head.throughLine) {
      if (this.#restarted.has(checkout)) throw serverLosesRows()
      this.#restarted.add(checkout)
      this.#memory.restart(checkout)
      throw beginAgain()
    }
    this.#memory.noteSent(checkout, reply.throughLine)
    const { added, refused, beforeClear = 0 } = reply
    const damaged = damagedLines.length
    const counts = { rows: rows.length - damaged, damaged, leftOut: 0, added, refused, beforeClear }
    onProgress(project, { counts, damagedLines, fraction, isNewHistory: false })
  }
}
