// Reads a journal while RunWield writes it. Nothing here locks, creates or changes a file.
import { createHash } from 'node:crypto'
import { constants, type FileHandle, open } from 'node:fs/promises'
import { join } from 'node:path'
import * as v from 'valibot'
import { Failure, hasCode, messageOf } from '../protocol/errors.ts'
import { type Journal, rowsFile } from './journals.ts'
import { linesFrom, windowBytes } from './lines.ts'
import { adoptionOf, initialEpoch, phaseOf } from './writer-state.ts'

const count = v.pipe(v.number(), v.safeInteger(), v.minValue(0))

/** A place in a journal, and enough about what precedes it to notice that the file is no longer the same. */
export const Cursor = v.object({
  /** SHA-256 of the first row. */
  history: v.string(),
  epoch: v.string(),
  /** After the last `\n` consumed. */
  offset: count,
  /** Lines before the offset. Blank ones are not counted, so that a copy saved by an editor is numbered alike. */
  lines: count,
  /** The file's inode, and a hash of the bytes just before the offset. */
  seal: v.string(),
})
export type Cursor = v.InferOutput<typeof Cursor>

export type Row = Record<string, unknown>

export interface Reader {
  row(row: Row, line: number): void
  damaged(line: number): void
}

export interface ReadOptions {
  /** Checkouts with a current-style folder. Their rows in an old-style journal have been copied there. */
  adopted: ReadonlySet<unknown>
  maxLines: number
  maxBytes: number
}

export type Reading =
  /** What the reader was given is void. `changed` means that the history ended during the read. */
  | { kind: 'clearing' | 'repairing' | 'changed' | 'empty' }
  | { kind: 'read'; linesBefore: number; cursor: Cursor; unreadBytes: number; isAtEnd: boolean; hasTornTail: boolean }

const sealBytes = 4096
const firstRowWithinBytes = 8 * windowBytes

/** Gives `reader` one batch of lines from the cursor on, or from the start if the cursor no longer fits the file. */
export async function readBatch(
  journal: Journal,
  cursor: Cursor | undefined,
  reader: Reader,
  options: ReadOptions,
): Promise<Reading> {
  return withRows<Reading>(journal, async (file, window) => {
    const before = phaseOf(journal)
    if (before.busy) return { kind: before.busy }
    const history = file && (await historyIn(file, window))
    if (!file || !history) return { kind: 'empty' }
    const { epoch } = before
    const fits =
      cursor?.history === history &&
      (cursor.epoch === epoch || cursor.epoch === initialEpoch) &&
      cursor.seal === (await sealAt(file, cursor.offset))
    const start = fits ? cursor : { offset: 0, lines: 0 }
    const { size } = await file.stat()
    const counts = countsIn(journal, epoch, options.adopted)

    let { offset, lines } = start
    let isAtEnd = true
    reading: for await (const some of linesFrom(file, offset, window)) {
      for (const { text, end } of some) {
        if (lines - start.lines >= options.maxLines || offset - start.offset >= options.maxBytes) {
          isAtEnd = false
          break reading
        }
        offset = end
        if (text === '') continue
        lines += 1
        const row = parseRow(text)
        if (!row) reader.damaged(lines)
        else if (counts(row, end)) reader.row(row, lines)
      }
    }

    const seal = await sealAt(file, offset)
    const isSameFile = history === (await historyIn(file, window))
    const after = phaseOf(journal)
    if (after.busy) return { kind: after.busy }
    // Only the epoch is compared: the rest of state.json changes with every row, and a busy writer would starve us.
    if (after.epoch !== epoch || !isSameFile) return { kind: 'changed' }
    return {
      kind: 'read',
      linesBefore: start.lines,
      cursor: { history, epoch, offset, lines, seal },
      unreadBytes: Math.max(0, size - offset),
      isAtEnd,
      hasTornTail: isAtEnd && size > offset,
    }
  })
}

/** Undefined until the journal has a row. */
export function historyOf(journal: Journal): Promise<string | undefined> {
  return withRows(journal, async (file, window) => file && historyIn(file, window))
}

/** The last row of a journal, found without reading the rest. */
export function lastRowOf(journal: Journal): Promise<Row | undefined> {
  return withRows(journal, async (file, window) => {
    if (!file || !(await historyIn(file, window))) return undefined
    const start = Math.max(0, (await file.stat()).size - 2 * windowBytes)
    const texts: (string | undefined)[] = []
    for await (const some of linesFrom(file, start, window)) for (const { text } of some) texts.push(text)
    return parseRow(texts.findLast(parseRow))
  })
}

async function withRows<T>(journal: Journal, use: (file: FileHandle | undefined, window: Buffer) => Promise<T>) {
  let file: FileHandle | undefined
  try {
    // Without O_NONBLOCK, a pipe in the file's place would hang the collector.
    file = await open(join(journal.path, rowsFile), constants.O_RDONLY | constants.O_NONBLOCK).catch((error) => {
      if (hasCode(error, 'ENOENT')) return undefined
      throw error
    })
    if (file && !(await file.stat()).isFile()) throw new Error(`${rowsFile} is not a file`)
    return await use(file, Buffer.allocUnsafe(windowBytes))
  } catch (error) {
    throw new Failure('unreadable_journal', `Cannot read ${journal.path}: ${messageOf(error)}.`, { cause: error })
  } finally {
    await file?.close()
  }
}

/** A damaged first line is passed over: two journals can have the same one, and anybody could guess its hash. */
async function historyIn(file: FileHandle, window: Buffer): Promise<string | undefined> {
  let hasText = false
  searching: for await (const some of linesFrom(file, 0, window)) {
    for (const { text, end } of some) {
      if (text && parseRow(text)) return createHash('sha256').update(text).digest('hex')
      hasText ||= text !== ''
      if (end > firstRowWithinBytes) break searching
    }
  }
  if (!hasText) {
    // No whole line yet: the first append is under way, unless these are no lines of ours at all.
    const { bytesRead } = await file.read(window, 0, window.length, 0)
    if (bytesRead < window.length && !/\r[^\n]/.test(window.toString('latin1', 0, bytesRead))) return undefined
  }
  throw new Error(`${rowsFile} starts with no row. It must be UTF-8, with one JSON object on each LF-ended line`)
}

async function sealAt(file: FileHandle, offset: number): Promise<string> {
  const length = Math.min(offset, sealBytes)
  const { buffer, bytesRead } = await file.read(Buffer.alloc(length), 0, length, offset - length)
  const { ino } = await file.stat()
  return `${ino}:${createHash('sha256').update(buffer.subarray(0, bytesRead)).digest('base64url')}`
}

function parseRow(text: string | undefined): Row | undefined {
  // Spares the cost of an exception for each line of a file that holds something else.
  if (!text?.startsWith('{') || !text.endsWith('}')) return undefined
  try {
    const row = JSON.parse(text)
    return typeof row.event === 'string' && typeof row.ts === 'string' && Date.parse(row.ts) >= 0 ? row : undefined
  } catch {
    return undefined
  }
}

/** Whether a row that ends at an offset belongs to this journal's current history. */
function countsIn(journal: Journal, epoch: string, adopted: ReadonlySet<unknown>): (row: Row, end: number) => boolean {
  const adoption = adoptionOf(journal)
  const copiedUntil = adoption?.historyEpoch === epoch ? adoption.offset : 0
  return (row, end) => {
    if (!journal.checkout && adopted.has(row.cwdHash)) return false
    if (epoch === initialEpoch || row.historyEpoch == null || row.historyEpoch === epoch) return true
    return end <= copiedUntil && row.historyEpoch === adoption?.legacyHistoryEpoch
  }
}
