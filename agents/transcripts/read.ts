// Turns the lines of one transcript into rows, from a saved cursor to the end.
import { hash } from 'node:crypto'
import { closeSync, fstatSync, openSync, readSync } from 'node:fs'
import { Failure, hasCode, messageOf } from '../../protocol/errors.ts'
import type { Fields } from '../fields.ts'
import { parseLine, readFlags } from '../json-lines.ts'
import type { TranscriptFormat } from './format.ts'
import { isCompressed, windowsIn, windowsOf } from './lines.ts'
import { type Pending, type RowListener, RowMaker } from './row-maker.ts'

/** A place in a transcript, with all that is needed to read on from there. */
export interface TranscriptCursor extends Pending {
  offset: number
  lines: number
  /** The file's inode, and a hash of the bytes just before the offset. */
  seal: string
  state: unknown
}

export interface ReadContext extends RowListener {
  /** It hears that the saved cursor does not fit, or that there is none, before any row. */
  onStart?(): void
  /** Reading waits for it after each window of lines. */
  afterWindow?(): Promise<void>
}

const sealBytes = 4096

/** Resolves to the new cursor. Rejects with `unreadable_journal`, or with ENOENT if the file is gone. */
export async function readTranscript(
  format: TranscriptFormat,
  path: string,
  saved: TranscriptCursor | undefined,
  context: ReadContext,
): Promise<TranscriptCursor> {
  let fd: number | undefined
  try {
    fd = openSync(path, readFlags)
    return await readOn(format, { fd, isCompressed: isCompressed(path) }, saved, context)
  } catch (error) {
    if (error instanceof Failure || hasCode(error, 'ENOENT')) throw error
    throw new Failure('unreadable_journal', `Cannot read ${path}: ${messageOf(error)}.`, { cause: error })
  } finally {
    if (fd !== undefined) closeSync(fd)
  }
}

async function readOn(
  format: TranscriptFormat,
  { fd, isCompressed }: { fd: number; isCompressed: boolean },
  saved: TranscriptCursor | undefined,
  context: ReadContext,
): Promise<TranscriptCursor> {
  const { ino, size } = fstatSync(fd)
  const sealAt = (offset: number): string => (isCompressed ? '' : `${ino}:${hashBefore(fd, offset)}`)
  // A file that has changed without growing was rewritten.
  const fits = saved?.seal && saved.offset < size && saved.seal === sealAt(saved.offset)
  if (!fits) context.onStart?.()
  const cursor: TranscriptCursor = fits
    ? structuredClone(saved)
    : { offset: 0, lines: 0, seal: '', calls: [], state: format.initialState() }
  const rows = new RowMaker(cursor, context)
  for (const { bytes, end } of windowsOf(fd, { start: cursor.offset, isCompressed })) {
    for (let start = 0, stop = 0; start < bytes.length; start = stop + 1) {
      stop = bytes.indexOf(0x0a, start)
      const line = bytes.subarray(start, stop)
      cursor.lines += 1
      if (!readLine(format, line, cursor.state, rows)) rows.addDamage(cursor.lines, line)
    }
    cursor.offset = end
    await context.afterWindow?.()
  }
  if (!isCompressed && hasOtherEncoding(fd, cursor))
    throw new Error('it must be UTF-8, with one JSON object on each LF-ended line')
  rows.emitOpenCalls()
  cursor.seal = sealAt(cursor.offset)
  return cursor
}

/** UTF-16 and bare carriage returns would else look like a file that has no usage yet. */
function hasOtherEncoding(fd: number, { lines, damaged }: TranscriptCursor): boolean {
  if (lines > 0) return damaged !== undefined && !startOfFile(fd).includes('{"')
  return /\r[^\n]/.test(startOfFile(fd))
}

function startOfFile(fd: number): string {
  const bytes = Buffer.allocUnsafe(64 * 1024)
  return bytes.toString('latin1', 0, readSync(fd, bytes, 0, bytes.length, 0))
}

/** Returns false if the line is damaged. */
function readLine(format: TranscriptFormat, line: Buffer, state: unknown, rows: RowMaker): boolean {
  if (format.skim?.(line, state, rows)) return true
  const parsed = parseLine(line)
  if (parsed) format.read(parsed, state, rows)
  return parsed !== undefined && !rows.hasMetDamage
}

function hashBefore(fd: number, offset: number): string {
  const bytes = Buffer.allocUnsafe(Math.min(offset, sealBytes))
  const count = readSync(fd, bytes, 0, bytes.length, offset - bytes.length)
  return hash('sha256', bytes.subarray(0, count), 'base64url').slice(0, 22)
}

/** Returns an empty line if the file is gone or unreadable. */
export function readFirstLine(path: string): Fields {
  try {
    for (const { bytes } of windowsIn(path)) {
      const start = Math.max(0, bytes.indexOf('{'))
      return parseLine(bytes.subarray(start, bytes.indexOf(0x0a, start))) ?? {}
    }
    return {}
  } catch {
    return {}
  }
}
