import { isAscii } from 'node:buffer'
import type { FileHandle } from 'node:fs/promises'

export const maxLineBytes = 1024 * 1024

/** A window has room for the longest line with a BOM and a CRLF. */
export const windowBytes = maxLineBytes + 5

// Often only the first line is wanted, or only a few are new.
const firstReadBytes = 16 * 1024

const newline = 0x0a

export interface Line {
  /** It has no BOM and no line end, and is undefined for a line over the limit. */
  text: string | undefined
  /** The offset after its `\n`. */
  end: number
}

/**
 * Yields the complete lines from an offset on, a window at a time. Bytes are cut before they are decoded, and a line that a
 * window cuts is read again from its start: the writer may be halfway through it, or about to take it back.
 */
export async function* linesFrom(file: FileHandle, start: number, window: Buffer): AsyncGenerator<Iterable<Line>> {
  let isOverlong = false
  for (let offset = start, wanted = firstReadBytes; ; wanted *= 8) {
    const length = Math.min(wanted, window.length)
    const { bytesRead } = await file.read(window, 0, length, offset)
    const whole = window.subarray(0, bytesRead).lastIndexOf(newline) + 1
    if (whole > 0) yield split(window.subarray(0, whole), offset, isOverlong)
    if (bytesRead < length) return
    if (whole === 0 && length < window.length) continue
    isOverlong = whole === 0
    offset += whole || bytesRead
  }
}

function* split(bytes: Buffer, offset: number, startsMidLine: boolean): Generator<Line> {
  // Rows are nearly always ASCII, which needs no decoding.
  const encoding = isAscii(bytes) ? 'latin1' : 'utf8'
  for (let start = 0, end = 0; start < bytes.length; start = end) {
    end = bytes.indexOf(newline, start) + 1
    // `trim` takes a BOM for white space.
    const text = bytes.toString(encoding, start, end - 1).trim()
    const isOverlong = (start === 0 && startsMidLine) || (end - start > maxLineBytes && overLimit(text))
    yield { text: isOverlong ? undefined : text, end: offset + end }
  }
}

function overLimit(text: string): boolean {
  return Buffer.byteLength(text) > maxLineBytes
}
