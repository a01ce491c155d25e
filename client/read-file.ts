import { readFile, realpath, stat } from 'node:fs/promises'
import { basename, dirname, join, resolve } from 'node:path'
import { Failure, hasCode, messageOf } from '../protocol/errors.ts'
import { looksLikeLink } from '../protocol/plans/link.ts'
import { formatBytes } from '../protocol/sizes.ts'

interface ExpectedFile {
  /** What the file should be, such as "Markdown file". */
  kind: string
  maxBytes: number
  /** A sentence that states the limit. */
  limit: string
}

/** Reads a file that the user named. */
export async function readWholeFile(path: string, { kind, maxBytes, limit }: ExpectedFile): Promise<Buffer> {
  if (looksLikeLink(path)) throw new Failure('not_a_file', `This command takes a ${kind}, not a link.`)
  try {
    const status = await stat(path)
    if (!status.isFile()) throw new Failure('not_a_file', `${path} is not a file. Name one ${kind}.`)
    if (status.size > maxBytes) throw new Failure('too_large', `${path} has ${formatBytes(status.size)}. ${limit}`)
    return await readFile(path)
  } catch (error) {
    if (error instanceof Failure) throw error
    if (hasCode(error, 'ENOENT')) throw new Failure('no_file', `There is no file ${path}. Check the path.`)
    throw new Failure('unreadable_file', `Cannot read ${path}: ${messageOf(error)}`)
  }
}

/** Returns the same path for every spelling of it, even after the file has been deleted. */
export async function canonicalPath(path: string): Promise<string> {
  const absolute = resolve(path)
  return realpath(absolute).catch(async () => join(await canonicalPath(dirname(absolute)), basename(absolute)))
}
