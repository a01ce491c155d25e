// A large team's year, and the same for a tenth of that team. No cost may grow faster than its job.
import type { Browser } from 'playwright-core'
import { inNewBrowser, startBrowser, whenPainted } from '../support/browser.ts'
import { median, medianTime, repeat } from '../support/measure.ts'
import type { Row } from '../support/row.ts'
import { type BenchServer, runCommand, startServer, urlOf } from '../support/server.ts'
import { copyUsage } from './usage/copies.ts'
import { addDestinations, everythingAtOnce, reportedMonth } from './usage/everything.ts'
import { connectPlayedLaptop, type Laptop } from './usage/laptops.ts'
import { type Owner, signInAsOwner } from './usage/owner.ts'
import { collectWorkingYears, daysOfYear, projectsPerPerson } from './usage/working-year.ts'

const people = 500
const rowsPerPerson = 20_000
/** Only these people's rows are sent by the collector. The others have copies of their sums. */
const samplePeople = 10

const inConsole = "In the console's Usage page, until the chart is painted"

export async function run(): Promise<Row[]> {
  const server = await startServer()
  const owner = await signInAsOwner(server)
  const sample = await collectWorkingYears(owner, samplePeople, rowsPerPerson)
  const sampleIds = await server.withSql(async (sql) => (await sql`select id from people`).map(({ id }) => id))
  const browser = await startBrowser()
  const laptops: Laptop[] = []
  const growTo = async (size: number): Promise<Record<string, number>> => {
    const first = samplePeople + laptops.length
    const added = await repeat(size - first, (index) =>
      connectPlayedLaptop(owner, server.url, `Developer ${first + index + 1}`),
    )
    await server.withSql((sql) => copyUsage(sql, sampleIds, added))
    laptops.push(...added)
    await owner.checkTokens(Array.from({ length: size / samplePeople }, () => sample).flat(), daysOfYear)
    return timeReports(server, owner, browser)
  }
  const [tenth, whole] = [await growTo(people / 10), await growTo(people)]

  const size = `${people} laptops, ${people * projectsPerPerson} Projects and ${(people * rowsPerPerson) / 1e6}M rows`
  const rows = Object.entries(whole).map(
    ([work, value]): Row => ({
      work: work.replace('a year', `a year of ${size} (the sums of ${samplePeople} laptops, copied in SQL)`),
      result: { value, unit: 'ms' },
      yardstick: { name: 'A tenth of it', value: tenth[work] ?? Number.NaN },
      target: { atMost: 10 },
    }),
  )
  rows.push({
    work: inConsole,
    result: { value: whole[inConsole] ?? Number.NaN, unit: 'ms' },
    target: { atMost: 1000 },
  })

  const DATABASE_URL = await server.withSql(async (sql) => urlOf(sql))
  const second = await startServer({ DATABASE_URL }, ['--no-exporters'])
  const servers = [
    { server, owner },
    { server: second, owner: await signInAsOwner(second) },
  ]
  const receivers = await addDestinations(server)
  return rows.concat(
    await everythingAtOnce('that team, on two servers', { servers, laptops, receivers, forMs: 60_000 }),
  )
}

async function timeReports(server: BenchServer, owner: Owner, browser: Browser): Promise<Record<string, number>> {
  const range = Object.entries(reportedMonth).flatMap(([name, value]) => [`--${name}`, value])
  const command = (...flags: string[]) => medianTime(3, () => runCommand(['report', ...range, ...flags], server.env))
  const dearest = (list: string) =>
    medianTime(5, () => owner.get(`${list}?${new URLSearchParams({ ...reportedMonth, top: '100' })}`))
  return {
    "A month's report out of a year, by HTTP": await medianTime(5, () => owner.report(reportedMonth)),
    "That month's 100 dearest runs, by HTTP": await dearest('runs'),
    'Its 100 dearest Plans': await dearest('plans'),
    'The report by `planhouse report`': await command(),
    'With `--json`': await command('--json'),
    'With `--csv`': await command('--csv'),
    [inConsole]: await usagePage(browser, server),
  }
}

function usagePage(browser: Browser, server: BenchServer): Promise<number> {
  return inNewBrowser(browser, async (page) => {
    await page.goto((await runCommand(['login'], server.env)).trim())
    await page.getByRole('button', { name: 'Sign in', exact: true }).click()
    await page.getByRole('heading', { name: 'Usage', exact: true }).waitFor()
    const times = await repeat(3, async () => {
      await page.goto(`${server.url}/console?${new URLSearchParams(reportedMonth)}`, { waitUntil: 'commit' })
      return whenPainted(page, "document.querySelector('.chart')")
    })
    return median(times)
  })
}
