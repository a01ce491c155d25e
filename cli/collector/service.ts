import { spawnSync } from 'node:child_process'
import { existsSync } from 'node:fs'
import { mkdir, rm, writeFile } from 'node:fs/promises'
import { homedir } from 'node:os'
import { dirname, join, resolve } from 'node:path'
import { counted } from '../../protocol/counted.ts'
import { Failure, messageOf } from '../../protocol/errors.ts'
import type { Output } from '../terminal.ts'
import { connectToOwnServer } from './connection.ts'
import { commandFor, type From, openLaptop, projectsOn } from './laptop.ts'
import { settleChoice } from './select.ts'
import { type Unit, unitFor } from './units.ts'

export async function service(
  options: From & { all?: boolean; remove?: boolean },
  buildFolder: string,
): Promise<Output> {
  const laptop = await openLaptop(options)
  const { home, root } = laptop
  // A service does not start in this folder.
  const NODE_EXTRA_CA_CERTS = process.env.NODE_EXTRA_CA_CERTS && resolve(process.env.NODE_EXTRA_CA_CERTS)
  const job = {
    command: [
      process.execPath,
      join(buildFolder, 'planhouse.js'),
      'collect',
      ...(options.from ? ['--from', root] : []),
    ],
    env: { PLANHOUSE_HOME: home, ...(NODE_EXTRA_CA_CERTS && { NODE_EXTRA_CA_CERTS }) },
    logFile: join(home, 'collect.log'),
  }
  const unit = unitFor(process.platform, job, { home: homedir(), id: process.getuid?.() ?? 0, env: process.env })
  if (options.remove) return remove(unit)

  if (!laptop.connection) await connectToOwnServer()
  await settleChoice(laptop, options)
  await mkdir(dirname(unit.path), { recursive: true })
  await writeFile(unit.path, unit.text)
  // An earlier one would go on with its old command line.
  manage(unit, unit.stop)
  for (const words of unit.start) {
    const cause = manage(unit, words)
    if (!cause) continue
    throw new Failure(
      'service_failed',
      `Wrote ${unit.path}, but "${unit.manager} ${words.join(' ')}" failed: ${cause}\n` +
        'Run this again from a login session, or keep "planhouse collect" running in some other way.',
    )
  }
  const selected = (await projectsOn(laptop)).filter((it) => it.choice).length
  const lines = [
    `The collector is running, and starts at each login. It sends ${counted(selected, 'project')}.`,
    `  Change that:  ${commandFor('collect select', options)}`,
    `  See its log:  ${unit.showLog}`,
    '  Remove it:    planhouse collect service --remove',
  ]
  return { text: lines.join('\n'), json: { unit: unit.path, installed: true } }
}

async function remove(unit: Unit): Promise<Output> {
  const json = { unit: unit.path, installed: false }
  if (!existsSync(unit.path)) return { text: 'No collector service is installed.', json }
  const cause = manage(unit, unit.stop)
  await rm(unit.path)
  const text = cause
    ? `Removed ${unit.path}, but could not stop the collector, if it runs: ${cause}`
    : `Stopped the collector, and removed ${unit.path}.`
  return { text, json, exitCode: cause ? 1 : 0 }
}

/** Returns why it failed, if it did. */
function manage({ manager }: Unit, words: string[]): string | undefined {
  const { error, status, stderr } = spawnSync(manager, words, { encoding: 'utf8' })
  if (error) return messageOf(error)
  return status === 0 ? undefined : stderr.trim() || `exit code ${status}`
}
