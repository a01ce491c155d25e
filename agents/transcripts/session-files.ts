// One Session can lie in several files: its own, its subagents', and the one that it was forked from.
import { readdirSync } from 'node:fs'
import { join } from 'node:path'
import { Failure, hasCode, messageOf } from '../../protocol/errors.ts'
import { outline } from '../../protocol/json-outline.ts'
import { formatBytes } from '../../protocol/sizes.ts'
import type { Fields } from '../fields.ts'
import { parseLine } from '../json-lines.ts'
import { maxSessionBytes, maxSessionValues } from '../session-limits.ts'
import { windowsIn } from './lines.ts'

/** Reads the files of one Session, each once, and holds them to the limits together. */
export class SessionFiles {
  /** The lines of each file that was read, by its path. */
  readonly lines = new Map<string, Fields[]>()
  damagedLines = 0
  readonly #path: string
  #bytes = 0
  #values = 0

  /** `path` is that of the Session's own file. */
  constructor(path: string) {
    this.#path = path
  }

  read(path: string): Fields[] {
    return this.lines.get(path) ?? this.parse(path, this.textOf(path))
  }

  /** Takes in a file whose text is at hand. */
  parse(path: string, text: string): Fields[] {
    this.#bytes += Buffer.byteLength(text)
    this.#values += outline(text).values
    if (this.#values > maxSessionValues) throw this.#tooLarge(`${maxSessionValues.toLocaleString('en')} values`)
    const parsed = (text.match(/\S[^\r\n]*/g) ?? []).map(parseLine)
    // The agent may be halfway through the last line.
    if (!parsed.at(-1)) parsed.pop()
    const lines = parsed.filter((line) => line !== undefined)
    this.damagedLines += parsed.length - lines.length
    this.lines.set(path, lines)
    return lines
  }

  /** The whole lines of a file, which may be compressed. It is empty if the file is gone. */
  textOf(path: string): string {
    const pieces: string[] = []
    try {
      for (const { bytes, end } of windowsIn(path)) {
        if (this.#bytes + end > maxSessionBytes) throw this.#tooLarge(formatBytes(maxSessionBytes))
        pieces.push(bytes.toString())
      }
    } catch (error) {
      if (error instanceof Failure) throw error
      if (!hasCode(error, 'ENOENT')) throw new Failure('unreadable_file', `Cannot read ${path}: ${messageOf(error)}`)
    }
    return pieces.join('')
  }

  #tooLarge(limit: string): Failure {
    return new Failure(
      'too_large',
      `${this.#path} and its subagents have over ${limit}, the most that a Session may have.`,
    )
  }
}

/** The paths in a folder, in order. There are none if it cannot be listed. */
export function pathsIn(folder: string, { recursive = false } = {}): string[] {
  try {
    return readdirSync(folder, { recursive, encoding: 'utf8' })
      .sort()
      .map((name) => join(folder, name))
  } catch {
    return []
  }
}
