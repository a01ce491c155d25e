import { setTimeout as sleep } from 'node:timers/promises'
import type { Sql } from '../../db/connection.ts'
import { startLangfuse } from '../../e2e/langfuse/double.ts'
import { atEnd } from '../support/cleanup.ts'
import { median, percentile, repeat, time } from '../support/measure.ts'
import type { Row } from '../support/row.ts'
import { residentMegabytes, runCommand } from '../support/server.ts'
import { startCounter } from './delivery/counter.ts'
import { addDestination, type Bench } from './delivery/destination.ts'
import { timeGraphile } from './delivery/graphile.ts'
import { largeOutbox } from './delivery/large-outbox.ts'
import { installExporter, startCommand, waitUntil } from './delivery/sidecar.ts'
import { prepareTeam } from './usage/team.ts'

// Journals as wld writes them, in which two rows in five are items.
const shape = { rows: 251_000, projects: 12, days: 90, turns: 6, calls: 6 }

const perSecond = (items: number, ms: number): number => (items * 1000) / ms

export async function run(): Promise<Row[]> {
  const team = await prepareTeam(shape, ['--no-exporters'])
  await runCommand(team.collect, team.env)
  const langfuse = await startLangfuse({ lagMs: 0 })
  atEnd(() => langfuse.close())
  const accept = "({ outcome: 'accepted' })"
  await installExporter(
    team.server,
    'nothing',
    `export const deliver = async () => ${accept}, deliverBatch = deliver, limits = { deliverBatch: 5000 }`,
  )
  const wait = 'await new Promise((resolve) => setTimeout(resolve, 50))'
  await installExporter(team.server, 'slow', `export async function deliver() { ${wait}; return ${accept} }`)

  return team.server.withSql(async (sql) => {
    const rows: Row[] = []
    for (const part of [againstGraphile, plansMeanwhile, bundledExporters, otherExporters, live, largeOutbox])
      rows.push(...(await part({ team, sql, langfuse })))
    return rows
  })
}

interface Delivering {
  url?: string
  isQueued?: boolean
  forMs?: number
  /** This is called again and again during the delivery. */
  meanwhile?(): Promise<void>
}

/** Times a delivery from the sidecar's start, until everything is delivered or `forMs` is over. */
async function deliver(bench: Bench, exporter: string, options: Delivering = {}) {
  const { isQueued = true, forMs = 120_000, meanwhile } = options
  const destination = await addDestination(bench, exporter, options)
  // An earlier destination has made the observations, which is most of the work of queueing.
  await (isQueued ? destination.queue() : bench.sql`truncate export_payloads`)
  const sidecar = await startCommand(['exporters', 'run'], bench.team.server.env)
  const end = performance.now() + forMs
  let isDone = false
  const delivering = time(async () => {
    await waitUntil(async () => performance.now() > end || (await destination.isDrained()), 50)
    await sidecar.stop()
  }).finally(() => {
    isDone = true
  })
  while (meanwhile && !isDone) await meanwhile()
  const ms = await delivering
  const { accepted, confirmed, unconfirmed, rejected } = await destination.status()
  if (unconfirmed + rejected > 0) throw new Error(`${exporter} left items unconfirmed or rejected`)
  await destination.revoke()
  return { items: accepted + confirmed, rate: perSecond(accepted + confirmed, ms) }
}

async function againstGraphile(bench: Bench): Promise<Row[]> {
  const whole = await repeat(2, () => deliver(bench, 'nothing', { isQueued: false }))
  const queued = await repeat(3, () => deliver(bench, 'nothing'))
  const items = whole[0]?.items ?? 0
  const best = (runs: { rate: number }[]): number => Math.max(...runs.map(({ rate }) => rate))
  const { addMs, runMs } = await timeGraphile(bench.sql, items)
  return [
    {
      work: `Deliver ${items.toLocaleString('en')} queued items to a batch exporter that does nothing, best of 3`,
      result: { value: best(queued), unit: '/s' },
      yardstick: { name: '`graphile-worker`, best of 3 tunings', value: perSecond(items, runMs) },
      target: { atLeast: 2 },
    },
    {
      work: 'The same, with queueing them from the stored rows, best of 2',
      result: { value: best(whole), unit: '/s' },
      yardstick: { name: '`graphile-worker`, with adding its jobs', value: perSecond(items, addMs + runMs) },
    },
  ]
}

/** A reviewer keeps asking for a Plan while a history is queued and delivered at full speed. */
async function plansMeanwhile(bench: Bench): Promise<Row[]> {
  const getPlan = await bench.team.sharePlan()
  const timeOne = (): Promise<number> => sleep(10).then(() => time(getPlan))
  const idle = await repeat(200, timeOne)
  const waits: number[] = []
  const meanwhile = async (): Promise<void> => void waits.push(await timeOne())
  await deliver(bench, 'nothing', { isQueued: false, meanwhile })
  return [50, 99].map((percent) => ({
    work: `Get a Plan during such a delivery, ${percent}th percentile`,
    result: { value: percentile(waits, percent), unit: 'ms' },
    yardstick: { name: 'The same, idle', value: percentile(idle, percent) },
  }))
}

async function bundledExporters(bench: Bench): Promise<Row[]> {
  const rows: Row[] = []
  for (const [exporter, title] of Object.entries({ langfuse: 'Langfuse', otlp: 'OTLP' })) {
    const counter = await startCounter(bench.langfuse.project.id)
    const { items, rate } = await deliver(bench, exporter, { url: counter.url })
    if (counter.spans() !== items) throw new Error('The receiver counted other than was accepted')
    rows.push({
      work: `Deliver with the ${title} exporter, to a receiver that only counts`,
      result: { value: rate, unit: '/s' },
      target: { atLeast: 20_000 },
    })
  }
  return rows
}

async function otherExporters(bench: Bench): Promise<Row[]> {
  const langfuse = await deliver(bench, 'langfuse', { forMs: 4000 })
  if (bench.langfuse.project.spans.length !== langfuse.items)
    throw new Error('The double holds other than was accepted')
  const slow = await deliver(bench, 'slow', { forMs: 8000 })
  return [
    { work: 'Deliver with the Langfuse exporter, to the double', result: { value: langfuse.rate, unit: '/s' } },
    {
      work: 'Deliver with a `deliver`-only package whose calls take 50 ms',
      result: { value: slow.rate, unit: '/s' },
      target: { atLeast: 200 },
    },
  ]
}

async function live(bench: Bench): Promise<Row[]> {
  const { team, sql } = bench
  const project = bench.langfuse.addProject('Live')
  const destination = await addDestination(bench, 'langfuse', { project })
  await destination.skipHistory()
  const sidecar = await startCommand(['exporters', 'run'], team.server.env)
  await sleep(1000)
  const idleRate = await wakeUpsPerMinute(sql)
  const idleMegabytes = await residentMegabytes(sidecar.pid)

  const collector = await startCommand(
    team.collect.filter((arg) => arg !== '--once'),
    team.env,
  )
  const delays = await repeat(5, async (round) => {
    await sleep(1000 + 200 * round)
    const { length } = project.spans
    team.journals[0]?.grow(20)
    return time(() => waitUntil(() => project.spans.length > length, 5))
  })
  await Promise.all([collector.stop(), sidecar.stop()])
  await destination.revoke()
  const work = 'From a row in the journal to its span in the double'
  return [
    { work: `${work}, median`, result: { value: median(delays), unit: 'ms' } },
    { work: `${work}, slowest of 5`, result: { value: Math.max(...delays), unit: 'ms' }, target: { atMost: 3000 } },
    {
      work: 'Rounds of queries while a sidecar idles',
      result: { value: idleRate, unit: '/min' },
      target: { atMost: 12 },
    },
    { work: 'Sidecar, idle, resident', result: { value: idleMegabytes, unit: 'MB' } },
  ]
}

/** Watches when any other client last began a query, because the database's own counters include autovacuum's work. */
async function wakeUpsPerMinute(sql: Sql): Promise<number> {
  const watcher = await sql.reserve()
  const seen = new Set<number>()
  const ms = await time(() =>
    repeat(160, async () => {
      const [{ at }] = await watcher<[{ at: Date }]>`
        select max(query_start) as at from pg_stat_activity where backend_type = 'client backend' and pid <> pg_backend_pid()`
      seen.add(at.getTime())
      await sleep(100)
    }),
  )
  watcher.release()
  return 60 * perSecond(seen.size - 1, ms)
}
