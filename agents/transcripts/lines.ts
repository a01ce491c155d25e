// Reads a transcript, plain or compressed, while its agent writes it. Nothing here locks, creates or changes a file.
import { closeSync, fstatSync, openSync, readSync } from 'node:fs'
import { Decompress } from 'fzstd'
import { readFlags } from '../json-lines.ts'

interface LineWindow {
  /** Whole lines, each with its `\n`. They are overwritten when the next window is read. */
  bytes: Buffer
  /** The offset after them. In a compressed file it counts decompressed bytes. */
  end: number
}

const windowBytes = 1024 * 1024
/** A longer line loses its middle. If that lies within one image or output, as is usual, the rest is still JSON. */
export const maxLineBytes = 32 * windowBytes
const keptBytes = 4096
const newline = 0x0a

export const isCompressed = (path: string): boolean => path.endsWith('.zst')

/** Yields the lines of a file. `start` is ignored for a compressed one, which can be read only from its beginning. */
export function* windowsIn(path: string, start = 0): Generator<LineWindow> {
  const fd = openSync(path, readFlags)
  try {
    // A transcript can name any path as its parent, and a device may never end.
    if (!fstatSync(fd).isFile()) throw new Error('it is not a file')
    yield* windowsOf(fd, isCompressed(path) ? { isCompressed: true } : { start })
  } finally {
    closeSync(fd)
  }
}

// Thousands of files are read through one buffer, or their buffers would pile up between two garbage collections.
const spareBuffers: Buffer[] = []

/** Yields the lines from an offset on. A last line without its `\n` is left unread. */
export function* windowsOf(fd: number, { start = 0, isCompressed = false }): Generator<LineWindow> {
  const read = isCompressed ? decompressing(fd) : reading(fd, start)
  const first = spareBuffers.pop() ?? Buffer.allocUnsafeSlow(windowBytes)
  try {
    let [buffer, held, end] = [first, 0, start]
    for (;;) {
      const count = read(buffer.subarray(held, held + windowBytes))
      if (count === 0) return
      end += count
      const last = buffer.subarray(held, held + count).lastIndexOf(newline)
      const whole = last < 0 ? 0 : held + last + 1
      held += count
      if (whole > 0) {
        yield { bytes: buffer.subarray(0, whole), end: end - (held - whole) }
        held = buffer.copy(first, 0, whole, held)
        buffer = first
      } else if (held === maxLineBytes) held = keptBytes
      if (held === buffer.length) {
        // The system gives a large buffer its pages only as they are written.
        buffer = Buffer.allocUnsafeSlow(maxLineBytes)
        first.copy(buffer)
      }
    }
  } finally {
    spareBuffers.push(first)
  }
}

/** Fills the start of the buffer with the next bytes, and returns their number, which is 0 at the end. */
type Read = (into: Buffer) => number

function reading(fd: number, position: number): Read {
  return (into) => {
    const count = readSync(fd, into, 0, into.length, position)
    position += count
    return count
  }
}

/** A file that is cut short gives its whole blocks, because its agent may still be writing it. */
function decompressing(fd: number): Read {
  const read = reading(fd, 0)
  const blocks: Uint8Array[] = []
  const decompressor = new Decompress((block) => void (block.length > 0 && blocks.push(block)))
  return (into) => {
    while (blocks.length === 0) {
      // Each piece is small, because it can expand a thousandfold, and new, because the library keeps it.
      const piece = Buffer.allocUnsafe(2048)
      const count = read(piece)
      if (count === 0) return 0
      decompressor.push(piece.subarray(0, count))
    }
    const block = blocks.shift() as Uint8Array
    if (block.length > into.length) blocks.unshift(block.subarray(into.length))
    into.set(block.subarray(0, into.length))
    return Math.min(block.length, into.length)
  }
}
