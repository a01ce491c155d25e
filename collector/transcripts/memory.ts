// What the collector remembers of one source's transcripts. If it is lost, they are read again and no total changes.
import * as v from 'valibot'
import type { TranscriptCursor } from '../../agents/transcripts/read.ts'
import type { StateFolder } from '../state.ts'

export interface FileMemory {
  stamp: string
  cursor: TranscriptCursor
  /** The time of the file's latest row in each checkout. */
  lastRowAt: Record<string, string>
  /** The checkouts whose rows before the cursor were not sent. Selecting one reads the file again. */
  withheld: string[]
}

const file = 'transcripts.json'

/** The file is large, and losing its last seconds costs only time. */
export const saveEveryMs = 10_000

// Thousands of entries are read at each start, so of each only the outline is checked.
const isFileMemory = (it: Partial<FileMemory> | null): boolean =>
  Boolean(it?.cursor && it.lastRowAt && Array.isArray(it.withheld))

const Saved = v.object({
  version: v.string(),
  files: v.custom<Record<string, FileMemory>>((files) => Object.values(files as object).every(isFileMemory)),
  sent: v.record(v.string(), v.number()),
  linked: v.array(v.string()),
})

export class Memory {
  /** By path. A file is entered only after the server has stored its rows. */
  readonly files = new Map<string, FileMemory>()
  /** By checkout, how many rows the server has acknowledged. If it has fewer, it was restored from a backup. */
  readonly sent = new Map<string, number>()
  /** The links between a run and a Plan that were sent. */
  readonly linked = new Set<string>()
  readonly #state: StateFolder
  readonly #version: string
  #isLoaded = false
  #isSaved = true
  #savedAt = Number.NEGATIVE_INFINITY

  constructor(state: StateFolder, version: string) {
    this.#state = state
    this.#version = version
  }

  async load(): Promise<void> {
    if (this.#isLoaded) return
    const saved = await this.#state.read(file, Saved).catch(() => undefined)
    // Another version may count otherwise, so it reads every file again.
    const files = saved?.version === this.#version ? saved.files : {}
    for (const path in files) this.files.set(path, files[path] as FileMemory)
    for (const [checkout, rows] of Object.entries(saved?.sent ?? {})) this.sent.set(checkout, rows)
    for (const link of saved?.linked ?? []) this.linked.add(link)
    this.#isLoaded = true
  }

  async save({ isUrgent }: { isUrgent: boolean }): Promise<void> {
    if (this.#isSaved || !(isUrgent || performance.now() - this.#savedAt >= saveEveryMs)) return
    const [files, sent] = [Object.fromEntries(this.files), Object.fromEntries(this.sent)]
    await this.#state.write(file, { version: this.#version, files, sent, linked: [...this.linked] })
    this.#isSaved = true
    this.#savedAt = performance.now()
  }

  noteFile(path: string, memory: FileMemory | undefined): void {
    if (memory) this.files.set(path, memory)
    else this.files.delete(path)
    this.#isSaved = false
  }

  noteSent(checkout: string, rows: number): void {
    this.sent.set(checkout, rows)
    this.#isSaved = false
  }

  /** Takes every row of the checkout for unsent. */
  restart(checkout: string): void {
    for (const { lastRowAt, withheld } of this.files.values()) {
      if (lastRowAt[checkout] && !withheld.includes(checkout)) withheld.push(checkout)
    }
    this.linked.clear()
    this.noteSent(checkout, 0)
  }

  /** The checkouts of the present files, and those that were sent before their files were deleted. */
  checkouts(): Set<string> {
    const checkouts = new Set(this.sent.keys())
    for (const { lastRowAt } of this.files.values()) for (const checkout in lastRowAt) checkouts.add(checkout)
    return checkouts
  }
}
