import { addDays } from '../../protocol/usage/dates.ts'
import { cleanUp } from '../support/cleanup.ts'
import { medianTime, time } from '../support/measure.ts'
import type { Row } from '../support/row.ts'
import { runCommand } from '../support/server.ts'
import { getPlanDuring } from './usage/get-plan.ts'
import { lastDay, type Shape } from './usage/journals.ts'
import { prepareTeam, type Team } from './usage/team.ts'

const usual: Shape = { rows: 1_000_000, projects: 12, days: 90, turns: 6, calls: 6 }
// This shape has the most sums for each row: 200,000 executions, thinly spread.
const scattered: Shape = { rows: 1_000_000, projects: 40, days: 365, turns: 1, calls: 0 }

const ms = (value: number): Row['result'] => ({ value, unit: 'ms' })

export async function run(): Promise<Row[]> {
  const rows = await usualTeam()
  await cleanUp()
  return rows.concat(await scatteredTeam())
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
    ...(await rebuild(team)),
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
  return [await firstCollection(name, team), ...(await reports(name, team, [90]))]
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
    target: { atMost: 4 },
  }
}

/** Times the slowest of four zones, each of which is asked for once, right after an upload. */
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

async function rebuild(team: Team): Promise<Row[]> {
  let took = 0
  const latency = await getPlanDuring('that rebuild', team, async () => {
    await team.server.withSql((sql) => sql`update projects set sums_version = 'older'`)
    took = await time(team.checkTotal)
  })
  return [
    { work: 'Rebuild the sums of 1M rows, until the report is right', result: ms(took), yardstick: team.yardstick },
    latency,
  ]
}
