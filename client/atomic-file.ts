import { open, writeFile } from 'node:fs/promises'
import { dirname } from 'node:path'
import writeFileAtomic from 'write-file-atomic'

/** Replaces a file so that a crash leaves the old text or the new. Without `mode`, an existing file keeps its own. */
export async function writeAtomically(path: string, text: string | Uint8Array, mode?: number): Promise<void> {
  // The library calls write(2) once, and on a nearly full disk would put a truncated file in place. `writeFile` fails.
  await writeFileAtomic(path, '', { mode, tmpfileCreated: (draft) => writeFile(draft, text) })
  await flushFolderOf(path)
}

/** Makes a file's new name survive a power cut, which the library does not. Windows cannot flush a folder. */
export async function flushFolderOf(path: string): Promise<void> {
  if (process.platform === 'win32') return
  const folder = await open(dirname(path))
  await folder.sync().finally(() => folder.close())
}
