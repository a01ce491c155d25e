import { once } from 'node:events'
import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { launch } from '../../../cli/launch.ts'
import { atEnd, tempFolder } from '../../support/cleanup.ts'
import { type BenchServer, bin, type Environment, runCommand } from '../../support/server.ts'

export async function waitUntil(isDone: () => boolean | Promise<boolean>, everyMs = 20): Promise<void> {
  const giveUpAt = Date.now() + 120_000
  while (!(await isDone())) {
    if (Date.now() > giveUpAt) throw new Error('Still not done after two minutes')
    await sleep(everyMs)
  }
}

/** Starts a command that runs until it is stopped, and resolves at its first output. */
export async function startCommand(args: string[], env: Environment): Promise<{ pid: number; stop(): Promise<void> }> {
  const command = launch(bin, args, { env })
  const { child } = command
  const stop = async (): Promise<void> => void (await command.stop())
  atEnd(stop)
  await Promise.race([child.stdout, child.stderr].map((stream) => once(stream, 'data')))
  return { pid: child.pid ?? 0, stop }
}

export async function installExporter({ env }: BenchServer, id: string, source: string): Promise<void> {
  const folder = tempFolder()
  const manifest = { wld: { metricsExporter: { contract: 1, id, entry: 'exporter.js' } } }
  writeFileSync(join(folder, 'package.json'), JSON.stringify(manifest))
  writeFileSync(join(folder, 'exporter.js'), source)
  await runCommand(['exporters', 'install', folder, '--yes'], env)
}
