// Reads a journal while wld writes it. Nothing here locks, creates or changes a file.
import { hash } from 'node:crypto'
import { type FileHandle, open } from 'node:fs/promises'
import { join } from 'node:path'
import pLimit from 'p-limit'
import * as v from 'valibot'
import { Failure, hasCode, messageOf } from '../../protocol/errors.ts'
import { time } from '../../protocol/usage/field-kinds.ts'
import { isSound, RowPacker } from '../../protocol/usage/packed-rows.ts'
import type { Fields } from '../fields.ts'
import { parseLine, readFlags } from '../json-lines.ts'
import { type Batch, type BatchLimits, Count, Cursor, type Reading } from '../usage-source.ts'
import { initialEpoch, phaseOf, requireAdoption } from './journal-files.ts'
import { type Line, linesFrom, windowBytes } from './lines.ts'

export const rowsFile = 'metrics.jsonl'

/** It holds enough about what precedes the place to notice that the file is no longer the same. */
const WldCursor = v.object({
  ...Cursor.entries,
  epoch: v.string(),
  /** The file's inode, and a hash of the bytes just before the offset. */
  seal: v.string(),
  /** The time of the last valid line, which dates any damage after it. */
  lastRowAt: v.optional(v.string()),
  /** `lines` leaves these out, so that a copy saved by an editor is numbered alike. */
  blankLines: v.optional(Count),
})

type Position = Pick<v.InferOutput<typeof WldCursor>, 'offset' | 'lines' | 'blankLines' | 'lastRowAt'>
type Folder = { path: string }

interface ReadOptions extends BatchLimits {
  /** The `cwdHash` of each checkout whose rows wld has copied from this journal to one of its own. */
  adopted: ReadonlySet<unknown>
}

const sealBytes = 4096
const firstRowWithinBytes = 8 * windowBytes

export function readBatch(journal: Folder, cursor: Cursor | undefined, options: ReadOptions): Promise<Reading> {
  return withRows<Reading>(journal, async (file, window) => {
    const before = phaseOf(journal.path)
    if (before.busy) return { kind: before.busy }
    const history = file && (await historyIn(file, window))
    if (!file || !history) return { kind: 'empty' }
    const { epoch } = before
    const fits =
      v.is(WldCursor, cursor) &&
      cursor.history === history &&
      (cursor.epoch === epoch || cursor.epoch === initialEpoch) &&
      cursor.seal === (await sealAt(file, cursor.offset))
    const start = fits ? cursor : { offset: 0, lines: 0 }
    const { size, mtime } = await file.stat()
    const lines = linesFrom(file, start.offset, window)
    const { position, ...found } = await readRows(journal, lines, start, belongingTo(journal, epoch, options), options)
    const seal = await sealAt(file, position.offset)

    const isSameFile = history === (await historyIn(file, window))
    const after = phaseOf(journal.path)
    if (after.busy) return { kind: after.busy }
    // Only the epoch is compared. The rest of state.json changes with every row, so no read of a busy journal would end.
    if (after.epoch !== epoch || !isSameFile) return { kind: 'changed' }
    const lastRowAt = position.offset === size ? position.lastRowAt : undefined
    const writerLagMs = lastRowAt ? Math.max(0, mtime.getTime() - Date.parse(lastRowAt)) : undefined
    const next = { history, epoch, seal, ...position }
    return { kind: 'read', ...found, linesBefore: start.lines, cursor: next, size, writerLagMs }
  })
}

async function readRows(
  journal: Folder,
  windows: AsyncIterable<Iterable<Line>>,
  start: Position,
  belongs: RowFilter,
  { maxLines, maxBytes }: BatchLimits,
): Promise<Pick<Batch, 'rows' | 'damaged' | 'damagedLines' | 'isAtEnd'> & { position: Position }> {
  let { offset, lines, blankLines = 0 } = start
  let lastTs: unknown = start.lastRowAt
  let isAtEnd = true
  const packer = new RowPacker()
  const damaged: Batch['damaged'] = []
  const damagedLines: Batch['damagedLines'] = []
  reading: for await (const window of windows) {
    for (const { text, end } of window) {
      isAtEnd = lines - start.lines < maxLines && offset - start.offset < maxBytes
      if (!isAtEnd) break reading
      offset = end
      if (text === '') {
        blankLines += 1
        continue
      }
      lines += 1
      const parsed = parse(text)
      if (parsed && !belongs(parsed, end) && isSound(parsed)) continue
      if (packer.add(parsed, lines) === 'damaged') {
        damaged.push({ line: lines, after: time(lastTs) })
        damagedLines.push({ file: join(journal.path, rowsFile), line: lines + blankLines })
      } else lastTs = parsed?.ts
    }
  }
  const position = { offset, lines, blankLines, lastRowAt: time(lastTs) }
  return { rows: packer.packed, damaged, damagedLines, isAtEnd, position }
}

/** Resolves to the hash of the journal's first row, or to undefined until it has one. */
export function historyOf(journal: Folder): Promise<string | undefined> {
  return withRows(journal, async (file, window) => file && historyIn(file, window))
}

/** Finds the time of a journal's last row without reading the rest. */
export function lastRowTimeOf(journal: Folder): Promise<string | undefined> {
  return withRows(journal, async (file, window) => {
    if (!file || !(await historyIn(file, window))) return undefined
    const start = Math.max(0, (await file.stat()).size - 2 * windowBytes)
    let last: string | undefined
    for await (const some of linesFrom(file, start, window)) {
      last = [...some].findLast(({ text }) => isRow(text))?.text ?? last
    }
    return time(parse(last)?.ts)
  })
}

type Use<T> = (file: FileHandle | undefined, window: Buffer) => Promise<T>

// Parsing has one thread anyway. Taking turns lets all reads share a buffer, and holds one batch in memory at a time.
const inTurn = pLimit(1)
const sharedWindow = Buffer.allocUnsafe(windowBytes)

function withRows<T>(journal: Folder, use: Use<T>): Promise<T> {
  return inTurn(openRows<T>, journal, use)
}

async function openRows<T>(journal: Folder, use: Use<T>): Promise<T> {
  let file: FileHandle | undefined
  try {
    file = await open(join(journal.path, rowsFile), readFlags).catch((error) => {
      if (hasCode(error, 'ENOENT')) return undefined
      throw error
    })
    if (file && !(await file.stat()).isFile()) throw new Error(`${rowsFile} is not a file`)
    return await use(file, sharedWindow)
  } catch (error) {
    throw new Failure('unreadable_journal', `Cannot read ${journal.path}: ${messageOf(error)}.`, { cause: error })
  } finally {
    await file?.close()
  }
}

/** A damaged first line is skipped, because two journals can have the same one, and anybody could guess its hash. */
async function historyIn(file: FileHandle, window: Buffer): Promise<string | undefined> {
  let hasText = false
  searching: for await (const some of linesFrom(file, 0, window)) {
    for (const { text, end } of some) {
      if (text && isRow(text)) return sha256(text)
      hasText ||= text !== ''
      if (end > firstRowWithinBytes) break searching
    }
  }
  if (!hasText) {
    // Without a whole line, either the first append is under way or the file has other line ends.
    const { bytesRead } = await file.read(window, 0, window.length, 0)
    if (bytesRead < window.length && !/\r[^\n]/.test(window.toString('latin1', 0, bytesRead))) return undefined
  }
  throw new Error(`${rowsFile} starts with no row. It must be UTF-8, with one JSON object on each LF-ended line`)
}

async function sealAt(file: FileHandle, offset: number): Promise<string> {
  const length = Math.min(offset, sealBytes)
  const { buffer, bytesRead } = await file.read(Buffer.alloc(length), 0, length, offset - length)
  const { ino } = await file.stat()
  return `${ino}:${sha256(buffer.subarray(0, bytesRead))}`
}

function sha256(data: string | Buffer): string {
  return hash('sha256', data, 'base64url')
}

/** A line over the limit has no text. */
function parse(text: string | undefined): Fields | undefined {
  return text ? parseLine(text) : undefined
}

function isRow(text: string | undefined): boolean {
  return isSound(parse(text))
}

/** Whether a row that ends at an offset is part of this journal's current history. */
type RowFilter = (row: Fields, end: number) => boolean

function belongingTo(journal: Folder, epoch: string, { adopted }: ReadOptions): RowFilter {
  const adoption = requireAdoption(journal.path)
  const copiedUntil = adoption?.historyEpoch === epoch ? adoption.offset : 0
  return (row, end) => {
    if (adopted.has(row.cwdHash)) return false
    if (epoch === initialEpoch || row.historyEpoch == null || row.historyEpoch === epoch) return true
    return end <= copiedUntil && row.historyEpoch === adoption?.legacyHistoryEpoch
  }
}
