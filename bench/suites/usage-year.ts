// A team's year through every interface, and the same for a tenth of the team: no cost may grow faster than its job.
import pLimit from 'p-limit'
import type { Browser } from 'playwright-core'
import { addDays } from '../../protocol/usage/dates.ts'
import { inNewBrowser, startBrowser, whenPainted } from '../support/browser.ts'
import { cleanUp, tempFolder } from '../support/cleanup.ts'
import { median, medianTime, repeat, time } from '../support/measure.ts'
import type { Row } from '../support/row.ts'
import { type BenchServer, residentMegabytes, runCommand, startServer } from '../support/server.ts'
import { lastDay } from './usage/journals.ts'
import { signInAsOwner } from './usage/owner.ts'
import { daysOfYear, projectsPerPerson, writeWorkingYear } from './usage/working-year.ts'

const people = 50
const rowsPerPerson = 20_000
const laptopsAtOnce = 5
const year = { tz: 'Europe/Berlin', start: addDays(lastDay, 1 - daysOfYear), end: addDays(lastDay, 1) }

export async function run(): Promise<Row[]> {
  const tenth = await measureYear(people / 10)
  await cleanUp()
  const whole = await measureYear(people)
  const size = `${people} laptops, ${people * projectsPerPerson} Projects and ${(people * rowsPerPerson) / 1e6}M rows`
  const rows = Object.entries(whole.times).map(
    ([work, value]): Row => ({
      work: work.replace('a year', `a year of ${size}`),
      result: { value, unit: 'ms' },
      yardstick: { name: 'A tenth of it', value: tenth.times[work] ?? Number.NaN },
      // Ten times the laptops share no fixed cost, so their collection gets the allowance of a row's cost in `usage`.
      target: { atMost: work.startsWith('First collection') ? 12.5 : 10 },
    }),
  )
  return [...rows, { work: 'Server after that collection, resident', result: { value: whole.resident, unit: 'MB' } }]
}

async function measureYear(people: number): Promise<{ times: Record<string, number>; resident: number }> {
  const server = await startServer()
  const owner = await signInAsOwner(server)
  const laptops = await repeat(people, async (person) => {
    const root = tempFolder()
    const journals = writeWorkingYear(root, person, rowsPerPerson)
    return { root, journals, env: await owner.connectLaptop(`Developer ${person + 1}`) }
  })
  const collection = await time(async () => {
    await pLimit(laptopsAtOnce).map(laptops, ({ root, env }) =>
      runCommand(['collect', '--once', '--all', '--from', root], env),
    )
    await owner.checkTokens(
      laptops.flatMap(({ journals }) => journals),
      daysOfYear,
    )
  })
  const resident = await residentMegabytes(server.pid)
  const range = Object.entries(year).flatMap(([name, value]) => [`--${name}`, value])
  const command = (...flags: string[]) => medianTime(3, () => runCommand(['report', ...range, ...flags], server.env))
  const times = {
    [`First collection of a year, ${laptopsAtOnce} laptops at once`]: collection,
    'Its report, by HTTP': await medianTime(5, () => owner.report(year)),
    'By `planhouse report`': await command(),
    'With `--json`': await command('--json'),
    'With `--csv`': await command('--csv'),
    "In the console's Usage page, until the chart is painted": await usagePage(await startBrowser(), server),
    'Clear all those Projects, until their rows are removed': await time(owner.clearAll),
  }
  return { times, resident }
}

function usagePage(browser: Browser, server: BenchServer): Promise<number> {
  return inNewBrowser(browser, async (page) => {
    await page.goto((await runCommand(['login'], server.env)).trim())
    await page.getByRole('button', { name: 'Sign in', exact: true }).click()
    await page.getByRole('heading', { name: 'Usage', exact: true }).waitFor()
    const times = await repeat(3, async () => {
      await page.goto(`${server.url}/console?${new URLSearchParams(year)}`, { waitUntil: 'commit' })
      return whenPainted(page, "document.querySelector('.chart')")
    })
    return median(times)
  })
}
