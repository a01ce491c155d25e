import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { setTimeout as sleep } from 'node:timers/promises'
import { addDays } from '../../protocol/usage/dates.ts'
import { atEnd, cleanUp } from '../support/cleanup.ts'
import { median, medianTime, percentile, repeat, time } from '../support/measure.ts'
import type { Row } from '../support/row.ts'
import { bin, residentMegabytes, runCommand } from '../support/server.ts'
import { lastDay, type Shape } from './usage/journals.ts'
import { prepareTeam, type Team } from './usage/team.ts'

const usual: Shape = { rows: 1_000_000, projects: 12, days: 90, turns: 6, calls: 6 }
// The hardest for the report: a quarter of a million executions, thinly spread.
const scattered: Shape = { rows: 1_000_000, projects: 40, days: 365, turns: 1, calls: 0 }
// About 600 MB.
const oneJournal: Shape = { ...usual, rows: 650_000, projects: 1 }

const ms = (value: number): Row['result'] => ({ value, unit: 'ms' })

export async function run(): Promise<Row[]> {
  const rows: Row[] = []
  for (const part of [usualTeam, scatteredTeam, largeJournal]) {
    rows.push(...(await part()))
    await cleanUp()
  }
  return rows
}

async function usualTeam(): Promise<Row[]> {
  const smallTeam = await prepareTeam({ ...usual, rows: 100_000 })
  const small = await firstCollection('100,000 rows', smallTeam)
  const smallClear = await time(smallTeam.clearAll)
  await cleanUp()
  const team = await prepareTeam(usual)
  const large = await firstCollection('1M rows in 12 journals', team)
  return [
    { ...small, target: undefined },
    large,
    {
      work: 'Cost of a row, at 1M rows',
      result: { value: large.result.value / 1000, unit: 'µs' },
      yardstick: { name: 'At 100,000 rows', value: small.result.value / 100 },
      target: { atMost: 1.25 },
    },
    { work: 'Stored for a row, with indexes', result: { value: await storedBytesPerRow(team), unit: 'bytes' } },
    ...(await reports('1M rows', team, [90, 30])),
    await nothingNew(team),
    {
      work: 'Clear 12 Projects of 1M rows, until the rows are removed',
      result: ms(await time(team.clearAll)),
      yardstick: { name: 'A tenth of it', value: smallClear },
      target: { atMost: 10 },
    },
  ]
}

async function scatteredTeam(): Promise<Row[]> {
  const team = await prepareTeam(scattered)
  const name = '1M rows of short executions in 40 journals'
  return [await firstCollection(name, team), ...(await reports(name, team, [365]))]
}

async function firstCollection(name: string, team: Team): Promise<Row> {
  const took = await time(async () => {
    await runCommand(team.collect, team.env)
    await team.checkTotal()
  })
  return {
    work: `First collection of ${name}, until the report is right`,
    result: ms(took),
    yardstick: team.yardstick,
    target: { atMost: 3 },
  }
}

/** The slowest of four zones, each asked for once and right after an upload. */
async function reports(name: string, team: Team, lengths: number[]): Promise<Row[]> {
  const rows: Row[] = []
  for (const days of lengths) {
    const times: number[] = []
    for (const tz of ['UTC', 'America/Los_Angeles', 'Asia/Kathmandu', 'Australia/Lord_Howe']) {
      team.journals[0]?.grow(20)
      await runCommand(team.collect, team.env)
      times.push(await time(() => team.report({ tz, start: addDays(lastDay, 1 - days), end: addDays(lastDay, 1) })))
    }
    const work = `Report of ${days} days over ${name}, right after an upload, slowest zone`
    rows.push({ work, result: ms(Math.max(...times)), yardstick: team.yardstick, target: { atMost: 0.03 } })
  }
  await team.checkTotal()
  return rows
}

async function nothingNew(team: Team): Promise<Row> {
  return {
    work: '`collect --once` with nothing new',
    result: ms(await medianTime(5, () => runCommand(team.collect, team.env))),
    yardstick: { name: '`planhouse --version`', value: await medianTime(5, () => runCommand(['--version'])) },
  }
}

async function storedBytesPerRow({ server }: Team): Promise<number> {
  const [{ bytes }] = await server.withSql(
    (sql) => sql<[{ bytes: number }]>`
      select sum(pg_total_relation_size(oid))::float8 / (select sum(rows) from projects)::float8 as bytes
      from pg_class where relkind = 'r' and relname like 'usage\\_%'`,
  )
  return bytes
}

/** It is killed part of the way, and run again. Meanwhile a reviewer keeps asking for a Plan. */
async function largeJournal(): Promise<Row[]> {
  const team = await prepareTeam(oneJournal)
  const getPlan = await team.sharePlan()
  const idle = median(await repeat(200, () => time(getPlan)))
  const resident: number[] = []
  const waits: number[] = []
  const collect = async (isTimeToKill: () => Promise<boolean>): Promise<void> => {
    const child = spawn(process.execPath, [bin, ...team.collect], { env: team.env, stdio: 'ignore' })
    atEnd(() => child.kill())
    let isRunning = true
    const ended = once(child, 'exit').then(() => {
      isRunning = false
    })
    while (isRunning) {
      // The process can end just before it is measured.
      resident.push(await residentMegabytes(child.pid ?? 0).catch(() => 0))
      waits.push(...(await repeat(5, () => sleep(10).then(() => time(getPlan)))))
      if (await isTimeToKill()) child.kill('SIGKILL')
    }
    await ended
  }
  await collect(async () => (await team.storedRows()) > oneJournal.rows / 3)
  if ((await team.storedRows()) >= oneJournal.rows) throw new Error('The collector was done before it could be killed')
  await collect(async () => false)
  await team.checkTotal()
  return [
    {
      work: `Collector on a ${Math.round(team.bytes / 1e6)} MB journal, killed and resumed, highest resident size sampled`,
      result: { value: Math.max(...resident), unit: 'MB' },
      target: { atMost: 150 },
    },
    {
      work: 'Get a space during that upload, median',
      result: ms(median(waits)),
      yardstick: { name: 'Idle', value: idle },
    },
    {
      work: 'Get a space during that upload, 99th percentile',
      result: ms(percentile(waits, 99)),
      target: { atMost: 100 },
    },
  ]
}
