// Reads a journal while RunWield writes it. Nothing here locks, creates or changes a file.
import { hash } from 'node:crypto'
import { constants, type FileHandle, open } from 'node:fs/promises'
import { join } from 'node:path'
import pLimit from 'p-limit'
import * as v from 'valibot'
import { Failure, hasCode, messageOf } from '../protocol/errors.ts'
import { time } from '../protocol/usage/field-kinds.ts'
import { isSound, type PackedRows, RowPacker } from '../protocol/usage/packed-rows.ts'
import type { DamagedLine } from '../protocol/usage/uploads.ts'
import { type Journal, rowsFile } from './journals.ts'
import { type Line, linesFrom, windowBytes } from './lines.ts'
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
  /** The time of the last sound line, which dates any damage after it. */
  lastRowAt: v.optional(v.string()),
  /** The version of the collector, if it left out rows before the offset that a later one might know. */
  leftOutBy: v.optional(v.string()),
})
export type Cursor = v.InferOutput<typeof Cursor>

type Parsed = Record<string, unknown>

export interface ReadOptions {
  /** Checkouts with a current-style folder. Their rows in an old-style journal have been copied there. */
  adopted: ReadonlySet<unknown>
  maxLines: number
  maxBytes: number
}

export interface Batch {
  kind: 'read'
  /** Only what may leave the laptop. */
  rows: PackedRows
  damaged: DamagedLine[]
  linesBefore: number
  cursor: Cursor
  size: number
  isAtEnd: boolean
}

/** `changed` means that the history ended during the read. */
export type Reading = Batch | { kind: 'clearing' | 'repairing' | 'changed' | 'empty' }

const sealBytes = 4096
const firstRowWithinBytes = 8 * windowBytes

/** One batch of lines from the cursor on, or from the start if the cursor no longer fits the file. */
export function readBatch(journal: Journal, cursor: Cursor | undefined, options: ReadOptions): Promise<Reading> {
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
    const belongs = belongingTo(journal, epoch, options.adopted)
    const { place, ...found } = await readRows(linesFrom(file, start.offset, window), start, belongs, options)
    const seal = await sealAt(file, place.offset)

    const isSameFile = history === (await historyIn(file, window))
    const after = phaseOf(journal)
    if (after.busy) return { kind: after.busy }
    // Only the epoch is compared: the rest of state.json changes with every row, and a busy writer would starve us.
    if (after.epoch !== epoch || !isSameFile) return { kind: 'changed' }
    return { kind: 'read', ...found, linesBefore: start.lines, cursor: { history, epoch, seal, ...place }, size }
  })
}

type Place = Pick<Cursor, 'offset' | 'lines' | 'lastRowAt'>

async function readRows(
  source: AsyncIterable<Iterable<Line>>,
  start: Place,
  belongs: Belongs,
  { maxLines, maxBytes }: ReadOptions,
): Promise<Pick<Batch, 'rows' | 'damaged' | 'isAtEnd'> & { place: Place }> {
  const place = { offset: start.offset, lines: start.lines }
  let lastTs: unknown = start.lastRowAt
  const packer = new RowPacker()
  const damaged: DamagedLine[] = []
  const found = (isAtEnd: boolean) => ({
    rows: packer.packed,
    damaged,
    place: { ...place, lastRowAt: time(lastTs) },
    isAtEnd,
  })
  for await (const some of source) {
    for (const { text, end } of some) {
      const isFull = place.lines - start.lines >= maxLines || place.offset - start.offset >= maxBytes
      if (isFull) return found(false)
      place.offset = end
      if (text === '') continue
      place.lines += 1
      const parsed = parse(text)
      if (parsed && !belongs(parsed, end) && isSound(parsed)) continue
      if (packer.add(parsed, place.lines) === 'damaged') damaged.push({ line: place.lines, after: time(lastTs) })
      else lastTs = parsed?.ts
    }
  }
  return found(true)
}

/** Undefined until the journal has a row. */
export function historyOf(journal: Journal): Promise<string | undefined> {
  return withRows(journal, async (file, window) => file && historyIn(file, window))
}

/** The time of a journal's last row, found without reading the rest. */
export function lastRowTimeOf(journal: Journal): Promise<string | undefined> {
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

function withRows<T>(journal: Journal, use: Use<T>): Promise<T> {
  return inTurn(openRows<T>, journal, use)
}

async function openRows<T>(journal: Journal, use: Use<T>): Promise<T> {
  let file: FileHandle | undefined
  try {
    // Without O_NONBLOCK, a pipe in the file's place would hang the collector.
    file = await open(join(journal.path, rowsFile), constants.O_RDONLY | constants.O_NONBLOCK).catch((error) => {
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

/** A damaged first line is passed over: two journals can have the same one, and anybody could guess its hash. */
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
  return `${ino}:${sha256(buffer.subarray(0, bytesRead))}`
}

function sha256(data: string | Buffer): string {
  return hash('sha256', data, 'base64url')
}

function parse(text: string | undefined): Parsed | undefined {
  // Spares the cost of an exception for each line of a file that holds something else.
  if (!text?.startsWith('{') || !text.endsWith('}')) return undefined
  try {
    return JSON.parse(text)
  } catch {
    return undefined
  }
}

function isRow(text: string | undefined): boolean {
  return isSound(parse(text))
}

/** Whether a row that ends at an offset is part of this journal's current history. */
type Belongs = (row: Parsed, end: number) => boolean

function belongingTo(journal: Journal, epoch: string, adopted: ReadonlySet<unknown>): Belongs {
  const adoption = adoptionOf(journal)
  const copiedUntil = adoption?.historyEpoch === epoch ? adoption.offset : 0
  return (row, end) => {
    if (!journal.checkout && adopted.has(row.cwdHash)) return false
    if (epoch === initialEpoch || row.historyEpoch == null || row.historyEpoch === epoch) return true
    return end <= copiedUntil && row.historyEpoch === adoption?.legacyHistoryEpoch
  }
}
