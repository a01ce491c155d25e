import { randomUUID } from 'node:crypto'
import { mkdirSync } from 'node:fs'
import { join } from 'node:path'
import { dayMs } from '../../protocol/usage/dates.ts'
import type { Report } from '../../protocol/usage/report.ts'
import { Chance } from './chance.ts'
import type { Machines } from './machines.ts'
import { MadeUpJournal } from './made-up-journal.ts'
import { madeUpPlanId } from './made-up-plan.ts'
import { MadeUpTranscripts, type TranscriptShape } from './made-up-transcripts.ts'

const checkoutsOf = {
  'Made-up developer A': ['made-up-shop', 'made-up-billing'],
  'Made-up developer B': ['made-up-shop'],
  'Made-up developer C': ['made-up-billing', 'made-up-docs'],
}
const agentsOf: Record<string, TranscriptShape['source'][]> = {
  'Made-up developer A': ['claude'],
  'Made-up developer B': ['claude', 'codex'],
  'Made-up developer C': ['pi'],
}
// The report can show last month, and compare it with the one before.
const days = 92
const hourMs = dayMs / 24

/** Three people connect a laptop each, and send what it recorded. Codex is paid by subscription, and the team has a budget. */
export async function collectUsage(machines: Machines): Promise<void> {
  const sending = Object.entries(checkoutsOf).map(async ([person, checkouts], personIndex) => {
    const laptop = await machines.laptop(person)
    const root = join(laptop.folder, 'journals')
    for (const [index, name] of checkouts.entries()) record(root, name, 10 * personIndex + index, Date.now())
    for (const [index, source] of (agentsOf[person] ?? []).entries()) {
      transcribe(laptop.folder, { source, seed: 10 * personIndex + index, outputSizes: [80] }, checkouts, Date.now())
    }
    const { url } = await machines.onServer<{ url: string }>('invite', person)
    await laptop.run('connect', url, '--device', 'made-up-laptop')
    await laptop.run('collect', '--once', '--all', '--source', 'all', '--from', root)
  })
  await Promise.all([...sending, machines.onServer('subscriptions', 'set', 'codex')])
  // The budget is a round sum above last month's Spend, so that it looks real on any day.
  const { total } = await machines.onServer<Report>('report', '--month', 'last')
  await machines.onServer('budgets', 'set', String(Math.ceil((1.5 * total.spend.usd + 1) / 50) * 50))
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
    // The first checkout works on the Plan that the demo shows under review.
    journal.planId = seed === 0 && day >= days - 4 ? madeUpPlanId : (journal.planId ?? randomUUID())
    const executions = isWeekend ? (day + seed) % 2 : 3 + ((day * 7 + seed * 3) % 5) + Math.floor(day / 30)
    for (let index = 0; index < executions; index++) {
      const at = morning + index * hourMs
      // An execution takes some minutes, and none may end in the future.
      if (at < now - hourMs / 4) journal.work(at)
    }
  }
  journal.flush()
}

function transcribe(home: string, shape: TranscriptShape, checkouts: string[], now: number): void {
  const [transcripts, chance] = [new MadeUpTranscripts(home, shape), new Chance(shape.seed)]
  const folders = checkouts.map((name) => join(home, name))
  for (const folder of folders) mkdirSync(join(folder, '.git'), { recursive: true })
  for (let day = days; day >= 0; day--) {
    const morning = new Date(now - day * dayMs).setHours(10, 0, 0, 0)
    const runs = new Date(morning).getDay() % 6 === 0 ? 0 : 1 + chance.below(3)
    for (let index = 0; index < runs; index++) {
      const at = morning + 2 * index * hourMs
      // Now and then a run is far longer than the others, and none may end in the future.
      const requests = chance.below(15) === 0 ? 120 + chance.below(200) : 5 + chance.below(30)
      if (at < now - hourMs) transcripts.work(chance.pick(folders), at, requests)
    }
  }
}
