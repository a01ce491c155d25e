// Reads what is new in a source's transcripts, and says to which checkout each row belongs.
import { isAbsolute } from 'node:path'
import type { TranscriptFile, TranscriptFiles } from '../../agents/transcripts/files.ts'
import type { Found, TranscriptFormat } from '../../agents/transcripts/format.ts'
import { type ReadContext, readFirstLine, readTranscript } from '../../agents/transcripts/read.ts'
import type { FileLine } from '../../agents/usage-source.ts'
import { hasCode, messageOf } from '../../protocol/errors.ts'
import type { Checkouts } from './checkouts.ts'
import type { FileMemory } from './memory.ts'

export interface ScanListener {
  isSelected(checkout: string): boolean
  /** It hears only of selected checkouts. A row with a place stands for a damaged line. */
  onRow(checkout: string, row: Found, damaged?: FileLine): void
  /** Reading waits for it after each window of lines. */
  afterWindow?(): Promise<void>
}

export class Scanner {
  /** Why a file cannot be read, by its path. It is not tried again while it is here. */
  readonly unreadable = new Map<string, string>()
  readonly files: TranscriptFiles
  readonly checkouts: Checkouts
  readonly #format: TranscriptFormat

  constructor(format: TranscriptFormat, files: TranscriptFiles, checkouts: Checkouts) {
    this.#format = format
    this.files = files
    this.checkouts = checkouts
  }

  /** Resolves to what is now to be remembered of the file, which is nothing if it has just vanished. */
  async scan(
    path: string,
    { stamp }: TranscriptFile,
    saved: FileMemory | undefined,
    { isSelected, onRow, afterWindow }: ScanListener,
  ): Promise<FileMemory | undefined> {
    let [lastRowAt, withheld] = [{ ...saved?.lastRowAt }, new Set(saved?.withheld)]
    const context: ReadContext = {
      emit: (row, line) => {
        const checkout = this.checkouts.of(row.directory)
        if (row.ts > (lastRowAt[checkout] ?? '')) lastRowAt[checkout] = row.ts
        if (isSelected(checkout)) onRow(checkout, row, line === undefined ? undefined : { file: path, line })
        else withheld.add(checkout)
      },
      firstLineOf: (transcript) => {
        const other = this.files.find(transcript) ?? transcript
        return isAbsolute(other) ? readFirstLine(other) : {}
      },
      onStart() {
        lastRowAt = {}
        withheld = new Set()
      },
      afterWindow,
    }
    const from = saved?.withheld.some(isSelected) ? undefined : saved?.cursor
    try {
      const cursor = await readTranscript(this.#format, path, from, context)
      return { stamp, cursor, lastRowAt, withheld: [...withheld] }
    } catch (error) {
      if (hasCode(error, 'ENOENT')) return undefined
      if (!hasCode(error, 'unreadable_journal')) throw error
      this.unreadable.set(path, messageOf(error))
      return saved
    }
  }
}
