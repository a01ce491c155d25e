import { mkdir, writeFile } from 'node:fs/promises'
import { dirname, join } from 'node:path'
import type { Machines } from './machines.ts'
import { madeUpFolder } from './made-up-folder.ts'

/** Shares a folder with a picture as one Plan, and returns its reviewer link. */
export async function shareFolder(machines: Machines): Promise<string> {
  const laptop = await machines.laptop('designer')
  const folder = join(laptop.folder, 'rate-limits')
  for (const [path, text] of Object.entries(madeUpFolder)) {
    await mkdir(dirname(join(folder, path)), { recursive: true })
    await writeFile(join(folder, path), text)
  }
  return (await laptop.run<{ reviewerUrl: string }>('share', folder, '--server', machines.url)).reviewerUrl
}
