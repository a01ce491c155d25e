import { writeFile } from 'node:fs/promises'
import { join } from 'node:path'
import type { Machines } from './machines.ts'
import { madeUpSession } from './made-up-session.ts'

export async function shareSession(machines: Machines): Promise<string> {
  const laptop = await machines.laptop('engineer')
  const file = join(laptop.folder, 'session.json')
  await writeFile(file, JSON.stringify(madeUpSession(Date.now())))
  return (await laptop.run<{ url: string }>('session', 'share', file, '--server', machines.url, '--yes')).url
}
