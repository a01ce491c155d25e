// The largest journal and the longest report, and what a reviewer feels of them.
import { setTimeout as sleep } from 'node:timers/promises'
import { launch } from '../../cli/launch.ts'
import { addDays } from '../../protocol/usage/dates.ts'
import { maxReportDays } from '../../protocol/usage/report.ts'
import { atEnd, cleanUp } from '../support/cleanup.ts'
import { watchPeak } from '../support/peak.ts'
import type { Row } from '../support/row.ts'
import { bin, residentMegabytes, runCommand } from '../support/server.ts'
import { getPlanDuring } from './usage/get-plan.ts'
import { lastDay, type Shape } from './usage/journals.ts'
import { prepareTeam } from './usage/team.ts'

// This journal has about 700 MB.
const oneJournal: Shape = { rows: 650_000, projects: 1, days: 90, turns: 6, calls: 6 }
const tenYears: Shape = { rows: 200_000, projects: 333, days: maxReportDays - 10, turns: 1, calls: 0 }

export async function run(): Promise<Row[]> {
  const rows = await largeJournal()
  await cleanUp()
  return rows.concat(await longReport())
}

/** The collector is killed after a third of the journal, and run again. */
async function largeJournal(): Promise<Row[]> {
  const team = await prepareTeam(oneJournal)
  let resident = 0
  const collect = async (isTimeToKill: () => Promise<boolean>): Promise<void> => {
    const { child, done, stop } = launch(bin, team.collect, { env: team.env })
    atEnd(() => child.kill())
    while (!(await Promise.race([done, sleep(100)]))) {
      // The process can end just before it is measured.
      resident = Math.max(resident, await residentMegabytes(child.pid ?? 0).catch(() => 0))
      if (await isTimeToKill()) await stop('SIGKILL')
    }
  }
  const latency = await getPlanDuring('that upload', team, async () => {
    await collect(async () => (await team.storedRows()) > oneJournal.rows / 3)
    if ((await team.storedRows()) >= oneJournal.rows)
      throw new Error('The collector was done before it could be killed')
    await collect(async () => false)
  })
  await team.checkTotal()
  const work = `Collector on a ${Math.round(team.bytes / 1e6)} MB journal, killed and resumed, highest resident size sampled`
  return [{ work, result: { value: resident, unit: 'MB' }, target: { atMost: 150 } }, latency]
}

/** The longest report that can be asked for has 1.2M Project days, which are well over 100 MB in either format. */
async function longReport(): Promise<Row[]> {
  const team = await prepareTeam(tenYears)
  await runCommand(team.collect, team.env)
  const end = addDays(lastDay, 1)
  const period = { start: addDays(end, -maxReportDays), end }
  const memory = (work: string, value: number): Row => ({
    work,
    result: { value, unit: 'MB' },
    target: { atMost: 300 },
  })
  const rows: Row[] = []
  for (const format of ['json', 'csv']) {
    const name = `a ten-year report of 333 Projects as ${format.toUpperCase()}`
    let resident = 0
    const sample = async (): Promise<void> => {
      resident = Math.max(resident, await residentMegabytes(team.server.pid))
    }
    rows.push(await getPlanDuring(name, team, () => team.download({ ...period, format }), sample))
    rows.push(memory('The server meanwhile, highest resident size sampled', resident))
    const peak = watchPeak()
    await runCommand(['report', '--start', period.start, '--end', end, `--${format}`], {
      ...team.server.env,
      ...peak.env,
    })
    rows.push(memory(`The same by \`planhouse report --${format}\`, highest resident size`, peak.megabytes()))
  }
  return rows
}
