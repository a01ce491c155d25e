import { mkdir, writeFile } from 'node:fs/promises'
import { dirname, join } from 'node:path'
import type { DemoLaptop, Machines } from './machines.ts'
import { madeUpClaudeSession } from './made-up-claude-session.ts'
import { madeUpSession } from './made-up-session.ts'

export async function shareSession(machines: Machines): Promise<string> {
  const laptop = await machines.laptop('engineer')
  const file = join(laptop.folder, 'session.json')
  await writeFile(file, JSON.stringify(madeUpSession(Date.now())))
  return share(machines, laptop, file)
}

export async function shareClaudeSession(machines: Machines): Promise<string> {
  const laptop = await machines.laptop('claude-user')
  const files = madeUpClaudeSession(Date.now()).map(([name, text]) => ({ path: join(laptop.folder, name), text }))
  for (const { path, text } of files) {
    await mkdir(dirname(path), { recursive: true })
    await writeFile(path, text)
  }
  return share(machines, laptop, files[0]?.path ?? '')
}

async function share(machines: Machines, laptop: DemoLaptop, file: string): Promise<string> {
  return (await laptop.run<{ url: string }>('session', 'share', file, '--server', machines.url, '--yes')).url
}
