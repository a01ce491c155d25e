// What the readers of transcripts and of wld's journals share.
import { isAscii } from 'node:buffer'
import { constants } from 'node:fs'
import type { Fields } from './fields.ts'

/** Without O_NONBLOCK, a pipe in a file's place would hang its reader. */
export const readFlags = constants.O_RDONLY | constants.O_NONBLOCK

/** Returns undefined for a damaged line. A blank one is empty. */
export function parseLine(line: Buffer | string): Fields | undefined {
  // `trim` takes a BOM for white space.
  const text = (typeof line === 'string' ? line : line.toString(isAscii(line) ? 'latin1' : 'utf8')).trim() || '{}'
  // This check spares the cost of an exception for each line of a file that holds something else.
  if (!text.startsWith('{') || !text.endsWith('}')) return undefined
  try {
    return JSON.parse(text)
  } catch {
    return undefined
  }
}
