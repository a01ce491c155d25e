import { randomUUID } from 'node:crypto'
import { open, rename, rm, writeFile } from 'node:fs/promises'
import { basename, dirname, join } from 'node:path'

/** Writes beside the file and then puts that in its place, so that a crash leaves the old content or the new. */
export async function writeWhole(
  path: string,
  content: string | AsyncIterable<Buffer>,
  mode?: number,
  put = rename,
): Promise<void> {
  const draft = join(dirname(path), `.${basename(path).slice(0, 32)}.${randomUUID()}.tmp`)
  try {
    await writeFile(draft, content, { mode, flush: true })
    await put(draft, path)
  } finally {
    await rm(draft, { force: true })
  }
  // Windows cannot flush a folder.
  if (process.platform === 'win32') return
  const folder = await open(dirname(path))
  await folder.sync().finally(() => folder.close())
}
