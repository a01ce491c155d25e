import { join } from 'node:path'
import { dayMs } from '../../protocol/usage/dates.ts'
import type { Machines } from './machines.ts'
import { MadeUpJournal } from './made-up-journal.ts'

const checkoutsOf = {
  'Made-up developer A': ['made-up-shop', 'made-up-billing'],
  'Made-up developer B': ['made-up-shop'],
  'Made-up developer C': ['made-up-billing', 'made-up-docs'],
}
// The report shows a month, and compares it with the one before.
const days = 60
const hourMs = dayMs / 24

/** Three people connect a laptop each, and send what it recorded. */
export async function collectUsage(machines: Machines): Promise<void> {
  const sending = Object.entries(checkoutsOf).map(async ([person, checkouts], personIndex) => {
    const laptop = await machines.laptop(person)
    const root = join(laptop.folder, 'journals')
    for (const [index, name] of checkouts.entries()) record(root, name, 10 * personIndex + index, Date.now())
    const { url } = await machines.onServer<{ url: string }>('invite', person)
    await laptop.run('connect', url, '--device', 'made-up-laptop')
    await laptop.run('collect', '--once', '--all', '--from', root)
  })
  await Promise.all(sending)
}

function record(root: string, name: string, seed: number, now: number): void {
  const firstMorning = new Date(now - days * dayMs).setHours(9, 0, 0, 0)
  const journal = new MadeUpJournal(root, {
    name,
    seed,
    startsAt: firstMorning,
    turns: 9,
    calls: 3,
    publishesMost: true,
  })
  for (let day = 0; day <= days; day++) {
    const morning = firstMorning + day * dayMs
    const isWeekend = new Date(morning).getDay() % 6 === 0
    const executions = isWeekend ? (day + seed) % 2 : 3 + ((day * 7 + seed * 3) % 5) + Math.floor(day / 20)
    for (let index = 0; index < executions; index++) {
      const at = morning + index * hourMs
      // An execution takes some minutes, and none may end in the future.
      if (at < now - hourMs / 4) journal.work(at)
    }
  }
  journal.flush()
}
