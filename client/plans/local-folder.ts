import { readdir, realpath, stat } from 'node:fs/promises'
import { join } from 'node:path'
import { Failure, messageOf } from '../../protocol/errors.ts'
import { inReadingOrder, isInside, markdownName, type TextFile } from '../../protocol/plans/bundle.ts'
import { formatBytes } from '../../protocol/sizes.ts'
import { canonicalPath } from '../read-file.ts'
import type { LeftOut, PlanBoundary, Reason } from './boundary.ts'
import { maxTextBytes, readMarkdown } from './local-file.ts'
import { pathFrom } from './repository.ts'

const maxFiles = 1000
const maxEntries = 20_000

/** Reads the Markdown among and below these paths, in reading order. */
export async function readFolder(
  given: string[],
  boundary: PlanBoundary,
): Promise<{ files: TextFile[]; leftOut: LeftOut[] }> {
  const tooMuch = (limit: string): Failure =>
    new Failure('too_large', `${given.join(' ')} holds over ${limit}. Name a smaller folder, or the files themselves.`)
  const [files, leftOut]: [TextFile[], LeftOut[]] = [[], []]
  const seen = new Set<string>()
  let length = 0

  const visit = async (place: string): Promise<void> => {
    if (seen.has(place)) return
    if (seen.add(place).size > maxEntries) throw tooMuch('20,000 files')
    const path = pathFrom(boundary.folder, place)
    const { isFolder, reason } = await examine(place, path, boundary)
    if (reason) {
      if (path !== '.git') leftOut.push({ path: isFolder ? `${path}/` : path, reason })
    } else if (isFolder) {
      const names = await readdir(place).catch((error) => {
        throw new Failure('unreadable_file', `Cannot read ${place}: ${messageOf(error)}`)
      })
      for (const name of names) await visit(join(place, name))
    } else {
      const text = await readMarkdown(place)
      length += text.length
      if (files.push({ path, text }) > maxFiles) throw tooMuch('1,000 Markdown files')
      if (length > maxTextBytes) throw tooMuch(`${formatBytes(maxTextBytes)} of Markdown`)
    }
  }

  for (const path of given) {
    const [realPath, status] = [await canonicalPath(path), await stat(path).catch(() => undefined)]
    if (!status) throw new Failure('no_file', `There is no file ${path}. Check the path.`)
    await boundary.requireShareable(path, realPath, status.isDirectory())
    await visit(realPath)
  }
  if (files.length === 0) {
    const message = `${given.join(' ')} holds no Markdown file that may be shared. Hidden and ignored files stay behind.`
    throw new Failure('empty_plan', message)
  }
  return { files: files.sort(inReadingOrder), leftOut: leftOut.sort(inReadingOrder) }
}

/** A symlink must pass both as itself and as the file that it leads to. */
async function examine(
  place: string,
  path: string,
  boundary: PlanBoundary,
): Promise<{ isFolder: boolean; reason?: Reason }> {
  const [status, realPath] = await Promise.all([stat(place), realpath(place)]).catch(() => [])
  if (!status || !realPath) return { isFolder: false, reason: 'missing' }
  const isFolder = status.isDirectory()
  const reason = await boundary.judge(place, isFolder)
  if (reason) return { isFolder, reason }
  if (isFolder) return { isFolder, reason: realPath === place ? undefined : 'linked_folder' }
  if (!status.isFile() || !markdownName.test(place) || !markdownName.test(realPath)) {
    return { isFolder, reason: 'not_markdown' }
  }
  if (!isInside(path)) return { isFolder, reason: 'bad_name' }
  return { isFolder, reason: realPath === place ? undefined : await boundary.judge(realPath) }
}
