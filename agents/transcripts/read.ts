// Turns the lines of one transcript into rows, from a saved cursor to the end.
import { hash } from 'node:crypto'
import { closeSync, fstatSync, readSync } from 'node:fs'
import { Failure, hasCode, messageOf } from '../../protocol/errors.ts'
import { tokenCounts } from '../../protocol/usage/transcript-rows.ts'
import { type Fields, fieldsOf } from '../fields.ts'
import type { Found, LineContext, TranscriptFormat } from './format.ts'
import { isCompressed, openTranscript, windowsOf } from './lines.ts'

/** A place in a transcript, with all that is needed to read on from there. */
export interface TranscriptCursor {
  offset: number
  lines: number
  /** The file's inode, and a hash of the bytes just before the offset. */
  seal: string
  state: unknown
  /** A damaged line is put down to the time, run and directory of the row before it, or else of the first row. */
  lastRow?: Pick<Found, 'ts' | 'runId' | 'directory'>
  /** The damaged lines that wait for a first row. */
  damaged?: { line: number; identity: string }[]
}

export interface ReadContext extends Pick<LineContext, 'firstLineOf'> {
  /** A row with a line's number stands for that damaged line. */
  emit(row: Found, damagedLine?: number): void
  /** It hears that the saved cursor does not fit, or that there is none, before any row. */
  onStart?(): void
  /** Reading waits for it after each window of lines. */
  afterWindow?(bytes: number): Promise<void>
}

const maxWaitingDamage = 10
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
    fd = openTranscript(path)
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
    : { offset: 0, lines: 0, seal: '', state: format.initialState() }
  const readLine = lineReader(format, cursor, context)
  for (const { bytes, end } of windowsOf(fd, { start: cursor.offset, isCompressed })) {
    for (let start = 0, stop = 0; start < bytes.length; start = stop + 1) {
      stop = bytes.indexOf(0x0a, start)
      readLine(bytes.subarray(start, stop))
    }
    cursor.offset = end
    await context.afterWindow?.(bytes.length)
  }
  if (!isCompressed && hasOtherEncoding(fd, cursor))
    throw new Error('it must be UTF-8, with one JSON object on each LF-ended line')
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

function lineReader(format: TranscriptFormat, cursor: TranscriptCursor, context: ReadContext): (line: Buffer) => void {
  let isDamaged = false
  const emitDamage = (): void => {
    const { lastRow, damaged } = cursor
    if (!lastRow || !damaged) return
    for (const { line, identity } of damaged) {
      context.emit({ event: 'measurement_gap', reason: 'damaged_line', identity, ...lastRow }, line)
    }
    cursor.damaged = undefined
  }
  const lineContext: LineContext = {
    firstLineOf: context.firstLineOf,
    emit(row) {
      if (row.event === 'model_usage' && !tokenCounts.some((count) => row[count])) return
      const { ts, runId, directory } = row
      if (!ts || !directory) isDamaged = true
      else {
        cursor.lastRow = { ts, runId, directory }
        context.emit(row)
        emitDamage()
      }
    },
  }
  return (line) => {
    cursor.lines += 1
    isDamaged = false
    if (!format.skim?.(line, cursor.state, lineContext)) {
      const parsed = parseLine(line)
      if (parsed) format.read(parsed, cursor.state, lineContext)
      else isDamaged = true
    }
    if (!isDamaged) return
    const waiting = cursor.damaged?.slice(0, maxWaitingDamage - 1) ?? []
    cursor.damaged = [...waiting, { line: cursor.lines, identity: hash('sha256', line) }]
    emitDamage()
  }
}

/** Returns undefined for a damaged line. A blank one is empty. */
function parseLine(line: Buffer): Fields | undefined {
  // `trim` takes a BOM for white space.
  const text = line.toString().trim() || '{}'
  // This check spares the cost of an exception for each line of a file that holds something else.
  if (!text.startsWith('{') || !text.endsWith('}')) return undefined
  try {
    return JSON.parse(text)
  } catch {
    return undefined
  }
}

function hashBefore(fd: number, offset: number): string {
  const bytes = Buffer.allocUnsafe(Math.min(offset, sealBytes))
  const count = readSync(fd, bytes, 0, bytes.length, offset - bytes.length)
  return hash('sha256', bytes.subarray(0, count), 'base64url').slice(0, 22)
}

/** Returns an empty line if the file is gone or unreadable. */
export function readFirstLine(path: string): Fields {
  let fd: number | undefined
  try {
    fd = openTranscript(path)
    if (!fstatSync(fd).isFile()) return {}
    for (const { bytes } of windowsOf(fd, { isCompressed: isCompressed(path) })) {
      const start = Math.max(0, bytes.indexOf('{'))
      return fieldsOf(parseLine(bytes.subarray(start, bytes.indexOf(0x0a, start))))
    }
    return {}
  } catch {
    return {}
  } finally {
    if (fd !== undefined) closeSync(fd)
  }
}
