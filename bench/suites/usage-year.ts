// A large team's year, and the same for a tenth of that team. No cost may grow faster than its job.
import { rmSync } from 'node:fs'
import pLimit from 'p-limit'
import type { Browser } from 'playwright-core'
import { inNewBrowser, startBrowser, whenPainted } from '../support/browser.ts'
import { cleanUp, tempFolder } from '../support/cleanup.ts'
import { median, medianTime, repeat, time } from '../support/measure.ts'
import type { Row } from '../support/row.ts'
import { type BenchServer, residentMegabytes, runCommand, startServer } from '../support/server.ts'
import { signInAsOwner } from './usage/owner.ts'
import { daysOfYear, projectsPerPerson, writeWorkingYear } from './usage/working-year.ts'

const people = 500
const rowsPerPerson = 20_000
const laptopsAtOnce = 5
const month = { tz: 'Europe/Berlin', start: '2026-12-01', end: '2027-01-01' }

const inConsole = "In the console's Usage page, until the chart is painted"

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
      target: { atMost: 10 },
    }),
  )
  return [
    ...rows,
    { work: inConsole, result: { value: whole.times[inConsole] ?? Number.NaN, unit: 'ms' }, target: { atMost: 1000 } },
    { work: 'Server after that collection, resident', result: { value: whole.resident, unit: 'MB' } },
  ]
}

async function measureYear(people: number): Promise<{ times: Record<string, number>; resident: number }> {
  const server = await startServer()
  const owner = await signInAsOwner(server)
  // Each laptop's journals are deleted once they are sent, because all of them together take 10 GB.
  const sent = await pLimit(laptopsAtOnce).map([...Array(people).keys()], async (person) => {
    const root = tempFolder()
    const journals = writeWorkingYear(root, person, rowsPerPerson)
    const env = await owner.connectLaptop(`Developer ${person + 1}`)
    await runCommand(['collect', '--once', '--all', '--from', root], env)
    rmSync(root, { recursive: true })
    return journals
  })
  await owner.checkTokens(sent.flat(), daysOfYear)
  const resident = await residentMegabytes(server.pid)
  const range = Object.entries(month).flatMap(([name, value]) => [`--${name}`, value])
  const command = (...flags: string[]) => medianTime(3, () => runCommand(['report', ...range, ...flags], server.env))
  const times = {
    "A month's report out of a year, by HTTP": await medianTime(5, () => owner.report(month)),
    "That month's 100 dearest runs, by HTTP": await medianTime(5, () =>
      owner.get(`/runs?${new URLSearchParams({ ...month, top: '100' })}`),
    ),
    'The report by `planhouse report`': await command(),
    'With `--json`': await command('--json'),
    'With `--csv`': await command('--csv'),
    [inConsole]: await usagePage(await startBrowser(), server),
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
      await page.goto(`${server.url}/console?${new URLSearchParams(month)}`, { waitUntil: 'commit' })
      return whenPainted(page, "document.querySelector('.chart')")
    })
    return median(times)
  })
}
