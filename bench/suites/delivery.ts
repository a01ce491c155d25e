import { randomUUID } from 'node:crypto'
import { setTimeout as sleep } from 'node:timers/promises'
import type { Sql } from '../../db/connection.ts'
import { dueTimes } from '../../db/exporters/parcels.ts'
import { queueSome } from '../../db/exporters/queue.ts'
import { type LangfuseDouble, startLangfuse } from '../../e2e/langfuse/double.ts'
import type { Destination } from '../../protocol/exporters/console.ts'
import { atEnd } from '../support/cleanup.ts'
import { median, medianTime, repeat, time } from '../support/measure.ts'
import type { Row } from '../support/row.ts'
import { residentMegabytes, runCommand } from '../support/server.ts'
import { timeGraphile } from './delivery/graphile.ts'
import { installExporter, startCommand, waitUntil } from './delivery/sidecar.ts'
import { prepareTeam, type Team } from './usage/team.ts'

// Journals as wld writes them, in which two rows in five are items.
const shape = { rows: 251_000, projects: 12, days: 90, turns: 6, calls: 6 }
const sampleMs = 8000

const perSecond = (items: number, ms: number): number => (items * 1000) / ms

interface Bench {
  team: Team
  sql: Sql
  langfuse: LangfuseDouble
}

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
    for (const part of [againstGraphile, otherExporters, live, largeStatus])
      rows.push(...(await part({ team, sql, langfuse })))
    return rows
  })
}

/** A new destination for every Project. */
async function addDestination({ team, sql, langfuse }: Bench, exporter: string, project = langfuse.project) {
  const name = randomUUID()
  const isLangfuse = exporter === 'langfuse'
  const args = ['destinations', 'add', name, '--exporter', exporter, '--endpoint', langfuse.url, '--local-endpoint']
  args.push('--external-project', isLangfuse ? project.id : name, '--all-projects', '--include-history', '--json')
  if (isLangfuse) args.push('--credential', 'publicKey=publicKey', '--credential', 'secretKey=secretKey')
  const { id } = JSON.parse(await runCommand(args, { ...team.server.env, ...project.credentials }))
  const [{ targetId }] = await sql<[{ targetId: number }]>`select target_id from destinations where id = ${id}`
  return {
    targetId,
    status: () => team.get<Destination>(`destinations/${id}`),
    revoke: () => runCommand(['destinations', 'revoke', name, '--yes'], team.server.env),
    async queue() {
      while (await queueSome(sql, id, new Date()));
    },
    async isDrained() {
      const behind = await sql`
        select from export_approvals join projects on id = project_id where destination_id = ${id}
          and queued_through_block < (select max(id) from usage_blocks where ledger = projects.ledger)`
      const { pending, sending } = await dueTimes(sql, targetId)
      return behind.length === 0 && !pending && !sending
    },
  }
}

/** From the sidecar's start, so with that of the exporter's process, until all is delivered or `forMs` is over. */
async function deliver(bench: Bench, exporter: string, { isQueued = true, forMs = 120_000 } = {}) {
  const destination = await addDestination(bench, exporter)
  if (isQueued) await destination.queue()
  const sidecar = await startCommand(['exporters', 'run'], bench.team.server.env)
  const end = performance.now() + forMs
  const ms = await time(async () => {
    await waitUntil(async () => performance.now() > end || (await destination.isDrained()), 50)
    await sidecar.stop()
  })
  const { accepted, confirmed, unconfirmed, rejected } = await destination.status()
  if (unconfirmed + rejected > 0) throw new Error(`${exporter} left items unconfirmed or rejected`)
  await destination.revoke()
  return { items: accepted + confirmed, rate: perSecond(accepted + confirmed, ms) }
}

async function againstGraphile(bench: Bench): Promise<Row[]> {
  // First, because later destinations find their observations made already.
  const whole = await deliver(bench, 'nothing', { isQueued: false })
  const queued = await repeat(3, () => deliver(bench, 'nothing'))
  const { items } = whole
  const { addMs, runMs } = await timeGraphile(bench.sql, items)
  return [
    {
      work: `Deliver ${items.toLocaleString('en')} queued items to a batch exporter that does nothing, best of 3`,
      result: { value: Math.max(...queued.map(({ rate }) => rate)), unit: '/s' },
      yardstick: { name: '`graphile-worker`, best of 3 tunings', value: perSecond(items, runMs) },
      target: { atLeast: 2 },
    },
    {
      work: 'The same, with queueing them from the stored rows',
      result: { value: whole.rate, unit: '/s' },
      yardstick: { name: '`graphile-worker`, with adding its jobs', value: perSecond(items, addMs + runMs) },
    },
  ]
}

async function otherExporters(bench: Bench): Promise<Row[]> {
  const langfuse = await deliver(bench, 'langfuse', { forMs: sampleMs })
  if (bench.langfuse.project.spans.length !== langfuse.items)
    throw new Error('The double holds other than was accepted')
  const slow = await deliver(bench, 'slow', { forMs: sampleMs })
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
  const destination = await addDestination(bench, 'langfuse', project)
  // Only what comes from here on.
  await sql`update export_approvals set queued_through_block = (select max(id) from usage_blocks)`
  const sidecar = await startCommand(['exporters', 'run'], team.server.env)
  await sleep(1000)
  const idleRate = await wakeUpsPerMinute(sql)
  const idleMegabytes = await residentMegabytes(sidecar.pid)

  const collector = await startCommand(
    team.collect.filter((arg) => arg !== '--once'),
    team.env,
  )
  const delays = await repeat(7, async (round) => {
    await sleep(1000 + 150 * round)
    const { length } = project.spans
    team.journals[0]?.grow(20)
    return time(() => waitUntil(() => project.spans.length > length, 5))
  })
  await Promise.all([collector.stop(), sidecar.stop()])
  await destination.revoke()
  const work = 'From a row in the journal to its span in the double'
  return [
    { work: `${work}, median`, result: { value: median(delays), unit: 'ms' } },
    { work: `${work}, slowest of 7`, result: { value: Math.max(...delays), unit: 'ms' }, target: { atMost: 3000 } },
    {
      work: 'Rounds of queries while a sidecar idles',
      result: { value: idleRate, unit: '/min' },
      target: { atMost: 12 },
    },
    { work: 'Sidecar, idle, resident', result: { value: idleMegabytes, unit: 'MB' } },
  ]
}

/** By watching when any other client last began a query. The database's own counters include autovacuum's work. */
async function wakeUpsPerMinute(sql: Sql): Promise<number> {
  const watcher = await sql.reserve()
  const seen = new Set<number>()
  const ms = await time(() =>
    repeat(200, async () => {
      const [{ at }] = await watcher<[{ at: Date }]>`
        select max(query_start) as at from pg_stat_activity where backend_type = 'client backend' and pid <> pg_backend_pid()`
      seen.add(at.getTime())
      await sleep(100)
    }),
  )
  watcher.release()
  return 60 * perSecond(seen.size - 1, ms)
}

/** The outbox is filled directly. Four items to a parcel is the hard case: rows that came a few at a time, all year. */
async function largeStatus(bench: Bench): Promise<Row[]> {
  const { sql } = bench
  const { targetId, status } = await addDestination(bench, 'nothing')
  await sql`update export_approvals set queued_through_block = (select max(id) from usage_blocks)`
  await sql`
    insert into export_parcels (
      target_id, project_id, ledger, block, places, state, code, queued_at, changed_at, reads, was_sent, is_suspect
    )
    select ${targetId}, id, ledger, n, '{0,1,2,3}', case when n % 100 = 0 then 'unconfirmed' else 'confirmed' end,
      'accepted', now(), now() - n * interval '1 minute', 0, true, false
    from projects, generate_series(1, ${Math.ceil(250_000 / shape.projects)}) as n`
  await sql`vacuum analyze export_parcels`
  const { confirmed, unconfirmed } = await status()
  const work = `Status of ${(confirmed + unconfirmed).toLocaleString('en')} items, by HTTP`
  return [{ work, result: { value: await medianTime(9, status), unit: 'ms' }, target: { atMost: 100 } }]
}
