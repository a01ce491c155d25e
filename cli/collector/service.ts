import { existsSync } from 'node:fs'
import { homedir } from 'node:os'
import { join, resolve } from 'node:path'
import { agents } from '../../agents/list.ts'
import { installService, removeService, type Unit, unitFor } from '../../collector/service.ts'
import { collectedOf, listProjects } from '../../collector/source.ts'
import { counted } from '../../protocol/counted.ts'
import type { Output } from '../terminal.ts'
import { type From, openLaptop, requireConnection } from './laptop.ts'
import { addProjects, chooseIfNeeded } from './select.ts'
import { commandFor } from './wording.ts'

export async function service(
  options: From & { all?: boolean; remove?: boolean },
  buildFolder: string,
): Promise<Output> {
  const laptop = await openLaptop(options)
  // A service has neither this shell's variables nor its working folder.
  const env: Record<string, string> = { PLANHOUSE_HOME: laptop.home }
  const agentFolders = agents.flatMap(({ usage }) => (usage.kind === 'transcripts' ? usage.variables : []))
  for (const name of ['NODE_EXTRA_CA_CERTS', ...agentFolders]) {
    const path = process.env[name]
    if (path) env[name] = path.startsWith('~') ? path : resolve(path)
  }
  for (const [name, value] of Object.entries(process.env)) {
    if (value && /^(?:https?|no)_proxy$/i.test(name)) env[name] = value
  }
  const command = [process.execPath, join(buildFolder, 'planhouse.js'), 'collect']
  if (options.from) command.push('--from', resolve(options.from))
  const job = { command, env, logFile: join(laptop.home, 'collect.log') }
  const unit = unitFor(process.platform, job, { home: homedir(), id: process.getuid?.() ?? 0, env: process.env })
  if (options.remove) return remove(unit)

  await requireConnection(laptop)
  await chooseIfNeeded(laptop, options)
  if (options.all) await addProjects(await listProjects(laptop.named))
  await installService(unit)
  // The service sends every source that has been named, not only those of this command.
  const { sources } = options.source ? await openLaptop({ from: options.from }) : laptop
  const selected = (await listProjects(await collectedOf(sources))).filter((it) => it.isSelected && !it.isAbsent)
  const lines = [
    `The collector is running, and starts at each login. It sends ${counted(selected.length, 'project')}.`,
    `  Change that:  ${commandFor('collect select', { from: options.from })}`,
    `  See its log:  ${unit.showLog}`,
    '  Remove it:    planhouse collect service --remove',
  ]
  return { text: lines.join('\n'), json: { unit: unit.path, installed: true } }
}

async function remove(unit: Unit): Promise<Output> {
  const json = { unit: unit.path, installed: false }
  if (!existsSync(unit.path)) return { text: 'No collector service is installed.', json }
  const cause = await removeService(unit)
  const text = cause
    ? `Removed ${unit.path}, but could not stop the collector, if it runs: ${cause}`
    : `Stopped the collector, and removed ${unit.path}.`
  return { text, json, exitCode: cause ? 1 : 0 }
}
