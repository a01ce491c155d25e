import { randomBytes } from 'node:crypto'
import { statSync } from 'node:fs'
import { join } from 'node:path'
import sqlite from 'node-sqlite3-wasm'
import { OldDatabase } from '../../e2e/import/old-database.ts'
import { formatBytes } from '../../protocol/sizes.ts'
import { tempFolder } from '../support/cleanup.ts'
import { time } from '../support/measure.ts'
import { watchPeak } from '../support/peak.ts'
import type { Row } from '../support/row.ts'
import { type Environment, runCommand, startServer } from '../support/server.ts'

export async function run(): Promise<Row[]> {
  return [...(await measure(1000, 20_000)), ...(await measure(50_000, 2000))]
}

async function measure(spaces: number, planLength: number): Promise<Row[]> {
  const path = writeOldDatabase(spaces, planLength)
  const yardstick = { name: 'SQLite checks and copies it', value: await time(() => checkAndCopy(path)) }
  const server = await startServer({}, ['--no-exporters'])
  const peak = watchPeak()
  const env = { ...server.env, ...peak.env }
  const importing = await time(async () => {
    const { added } = JSON.parse(await runCommand(['import', path, '--json'], env)).spaces
    if (added !== spaces) throw new Error(`Imported ${added} of ${spaces} spaces.`)
  })
  await server.stop()

  const restart = (env: Environment): Promise<number> =>
    time(() => startServer(env, ['--no-exporters']).then(({ stop }) => stop()))
  const without = { name: 'With no such file', value: await restart(server.env) }
  const beside = await restart({ ...server.env, RUNWIELD_REMOTE_DB_PATH: path })
  const size = `${spaces.toLocaleString('en')} spaces, ${formatBytes(statSync(path).size)}`
  return [
    { work: `\`planhouse import\`, ${size}`, result: { value: importing, unit: 'ms' }, yardstick },
    { work: 'Its peak memory', result: { value: peak.megabytes(), unit: 'MB' }, target: { atMost: 200 } },
    {
      work: 'Start and stop `serve` beside the imported file',
      result: { value: beside, unit: 'ms' },
      yardstick: without,
    },
  ]
}

/** Each space has two revisions and three comments. */
function writeOldDatabase(spaces: number, planLength: number): string {
  const old = new OldDatabase(join(tempFolder(), 'old.sqlite'))
  const plan = (): string => randomBytes((planLength * 3) / 4).toString('base64url')
  old.sql.exec('pragma cache_size = -200000; begin')
  for (let count = 0; count < spaces; count++) {
    const space = old.share({}, plan())
    old.push(space, undefined, plan())
    for (const revision of [1, 1, 2]) old.comment(space, { revision })
  }
  old.sql.exec('commit')
  return old.close()
}

function checkAndCopy(path: string): void {
  const database = new sqlite.Database(path)
  database.exec('pragma locking_mode = exclusive; pragma integrity_check')
  database.run('vacuum into ?', join(tempFolder(), 'copy.sqlite'))
  database.close()
}
