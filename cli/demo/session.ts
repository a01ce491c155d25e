import { writeFile } from 'node:fs/promises'
import { join } from 'node:path'
import { madeUpSession } from './made-up-session.ts'
import type { Stage } from './stage.ts'

export async function shareSession(stage: Stage): Promise<string> {
  const laptop = await stage.laptop('engineer')
  const file = join(laptop.folder, 'session.json')
  await writeFile(file, JSON.stringify(madeUpSession(Date.now())))
  return (await laptop.run<{ url: string }>('session', 'share', file, '--server', stage.url, '--yes')).url
}
