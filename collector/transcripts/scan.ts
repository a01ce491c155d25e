// Reads what is new in a source's transcripts, and says to which checkout each row belongs.
import { isAbsolute } from 'node:path'
import type { Found, TranscriptFormat } from '../../agents/transcripts/format.ts'
import { readFirstLine, readTranscript } from '../../agents/transcripts/read.ts'
import type { FileLine } from '../../agents/usage-source.ts'
import { hasCode } from '../../protocol/errors.ts'
import type { Checkouts } from './checkouts.ts'
import type { TranscriptFile, TranscriptFiles } from './files.ts'
import type { FileMemory } from './memory.ts'

export interface ScanContext {
  format: TranscriptFormat
  files: TranscriptFiles
  checkouts: Checkouts
  isSelected(checkout: string): boolean
  /** It hears only of selected checkouts. A row with a place stands for a damaged line. */
  onRow(checkout: string, row: Found, damaged?: FileLine): void
  /** Reading waits for it after each window of lines. */
  afterWindow?(bytes: number): Promise<void>
}

/** Whether the file has changed, or has earlier rows of a checkout that is selected now. */
export function isDue(
  file: TranscriptFile,
  saved: FileMemory | undefined,
  isSelected: ScanContext['isSelected'],
): boolean {
  return saved?.stamp !== file.stamp || saved.withheld.some(isSelected)
}

/** Resolves to what is now to be remembered of the file, or to undefined if it has just vanished. */
export async function scanFile(
  path: string,
  { stamp }: TranscriptFile,
  saved: FileMemory | undefined,
  { format, files, checkouts, isSelected, onRow, afterWindow }: ScanContext,
): Promise<FileMemory | undefined> {
  let [lastRowAt, withheld] = [{ ...saved?.lastRowAt }, new Set(saved?.withheld)]
  const cursor = await readTranscript(format, path, saved?.withheld.some(isSelected) ? undefined : saved?.cursor, {
    emit(row, line) {
      const checkout = checkouts.of(row.directory)
      if (row.ts > (lastRowAt[checkout] ?? '')) lastRowAt[checkout] = row.ts
      if (isSelected(checkout)) onRow(checkout, row, line === undefined ? undefined : { file: path, line })
      else withheld.add(checkout)
    },
    firstLineOf(transcript) {
      const other = files.find(transcript) ?? transcript
      return isAbsolute(other) ? readFirstLine(other) : {}
    },
    onStart() {
      lastRowAt = {}
      withheld = new Set()
    },
    afterWindow,
  }).catch((error) => {
    if (!hasCode(error, 'ENOENT')) throw error
  })
  return cursor ? { stamp, cursor, lastRowAt, withheld: [...withheld] } : undefined
}
