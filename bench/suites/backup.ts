import { execFile } from 'node:child_process'
import { statSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { promisify } from 'node:util'
import { findBinaries } from '../../db/embedded/binaries.ts'
import { startEmbedded } from '../../db/embedded/start.ts'
import { silent } from '../../db/open.ts'
import { createSpace } from '../plans/spaces.ts'
import { atEnd, cleanUp, tempFolder } from '../support/cleanup.ts'
import { repeat, time } from '../support/measure.ts'
import { watchPeak } from '../support/peak.ts'
import type { Row } from '../support/row.ts'
import { runCommand } from '../support/server.ts'
import { prepareTeam } from './usage/team.ts'

export async function run(): Promise<Row[]> {
  const usual = await measure(200, 100_000)
  await cleanUp()
  return [...usual, ...(await measure(2000, 1_000_000))]
}

async function measure(spaces: number, rows: number): Promise<Row[]> {
  const team = await prepareTeam({ rows, projects: 12, days: 90, turns: 6, calls: 6 }, ['--no-exporters'])
  const { server } = team
  await runCommand(team.collect, team.env)
  await repeat(spaces, () => createSpace(server.url, { planBytes: 40_000, comments: 10 }))
  const [folder, newHome, peak] = [tempFolder(), tempFolder(), watchPeak()]
  const [ours, theirs] = [join(folder, 'team.backup'), join(folder, 'team.dump')]

  const backup = await time(() => runCommand(['backup', ours], { ...server.env, ...peak.env }))
  const backupPeak = peak.megabytes()
  const onOld = await postgresIn(server.home)
  const dump = await time(() => onOld('pg_dump', '--format=custom', `--file=${theirs}`))
  await server.stop()

  // Both restore into a PostgreSQL that is running.
  const onNew = await postgresIn(newHome)
  const restore = await time(() => runCommand(['restore', ours], { PLANHOUSE_HOME: newHome, ...peak.env }))
  await onNew('createdb', 'yardstick')
  const pgRestore = await time(() => onNew('pg_restore', '--single-transaction', '--dbname=yardstick', theirs))
  await checkRows({ PLANHOUSE_HOME: newHome }, server.env)

  const megabytes = (file: string): number => statSync(file).size / 1e6
  const size = `${spaces.toLocaleString('en')} Plans and ${rows.toLocaleString('en')} rows`
  const memory = (value: number): Row => ({
    work: 'Its peak memory',
    result: { value, unit: 'MB' },
    target: { atMost: 200 },
  })
  return [
    {
      work: `\`planhouse backup\`, ${size}`,
      result: { value: backup, unit: 'ms' },
      yardstick: { name: '`pg_dump -Fc`', value: dump },
    },
    memory(backupPeak),
    {
      work: 'Its file',
      result: { value: megabytes(ours), unit: 'MB' },
      yardstick: { name: '`pg_dump -Fc`', value: megabytes(theirs) },
    },
    {
      work: `\`planhouse restore\`, ${size}`,
      result: { value: restore, unit: 'ms' },
      yardstick: { name: '`pg_restore`, one transaction', value: pgRestore },
    },
    memory(peak.megabytes()),
  ]
}

async function checkRows(...homes: Record<string, string>[]): Promise<void> {
  const [restored, original] = await Promise.all(homes.map((env) => runCommand(['projects', 'list', '--json'], env)))
  if (restored !== original) throw new Error('The restored projects differ from the original ones')
}

/** Keeps the private PostgreSQL of a home running, and returns how to run its client programs on it. */
async function postgresIn(home: string): Promise<(program: string, ...args: string[]) => Promise<unknown>> {
  const { address, stop } = await startEmbedded(home, silent, new AbortController().signal)
  atEnd(stop)
  const { path, username, password, database } = address
  const env = { PGHOST: dirname(path), PGUSER: username, PGPASSWORD: password, PGDATABASE: database }
  const binaries = findBinaries()
  return (program, ...args) => promisify(execFile)(join(binaries, program), args, { env })
}
