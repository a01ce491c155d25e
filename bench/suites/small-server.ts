// An ordinary team's first day, with the server, its PostgreSQL, the sidecar and three exporters under one real cap.
import { messageOf } from '../../protocol/errors.ts'
import { addDays } from '../../protocol/usage/dates.ts'
import { atEnd } from '../support/cleanup.ts'
import { repeat } from '../support/measure.ts'
import { capMemory, type MemoryCap } from '../support/memory-cap.ts'
import type { Row } from '../support/row.ts'
import { startServer } from '../support/server.ts'
import { addDestinations, everythingAtOnce } from './usage/everything.ts'
import { lastDay } from './usage/journals.ts'
import { connectPlayedLaptop } from './usage/laptops.ts'
import { signInAsOwner } from './usage/owner.ts'
import { collectWorkingYears, daysOfYear } from './usage/working-year.ts'

const capMegabytes = 512
const people = 20
const rowsPerPerson = 5000

export async function run(): Promise<Row[]> {
  let cap: MemoryCap
  try {
    cap = capMemory(capMegabytes)
  } catch (error) {
    console.error(`Skipped, because it needs a Linux cgroup with a memory limit: ${messageOf(error)}`)
    return []
  }
  const server = await cap.launching(() => startServer())
  let held = 0
  const sampling = setInterval(() => {
    held = Math.max(held, cap.megabytes())
  }, 50)
  atEnd(() => clearInterval(sampling))
  const owner = await signInAsOwner(server)
  await owner.checkTokens(await collectWorkingYears(owner, people, rowsPerPerson), daysOfYear)
  const laptops = await repeat(people, (index) => connectPlayedLaptop(owner, server.url, `Developer ${index + 1}`))
  const receivers = await addDestinations(server, ['--include-history'])
  const team = `${people} people under a cap of ${capMegabytes} MB, while a year of ${(people * rowsPerPerson).toLocaleString('en')} rows is exported`
  const [rows] = await Promise.all([
    everythingAtOnce(team, { servers: [{ server, owner }], laptops, receivers, forMs: 20_000 }),
    owner.download({ start: addDays(lastDay, -daysOfYear), end: lastDay, format: 'csv' }),
  ])
  return [
    ...rows,
    { work: 'Processes that the cap killed', result: { value: cap.kills(), unit: '' }, target: { atMost: 0 } },
    {
      work: 'Memory that they all held, with PostgreSQL and without cached files, highest sampled',
      result: { value: held, unit: 'MB' },
      target: { atMost: capMegabytes },
    },
  ]
}
