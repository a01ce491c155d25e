// A team's busy minute: every laptop uploads, reviewers read and comment, leads ask for reports, and three destinations
// receive the new rows. It fails on any refusal, and unless the report and the destinations end up right.
import { setTimeout as sleep } from 'node:timers/promises'
import type { Destination } from '../../../protocol/exporters/console.ts'
import { addDays } from '../../../protocol/usage/dates.ts'
import { call, createSpace, newComment, send } from '../../plans/spaces.ts'
import { median, percentile, repeat, time } from '../../support/measure.ts'
import type { Row } from '../../support/row.ts'
import { type BenchServer, runCommand } from '../../support/server.ts'
import { startCounter } from '../delivery/counter.ts'
import { type Laptop, prepareMinutes } from './laptops.ts'
import type { Owner } from './owner.ts'

export const reportedMonth = { tz: 'Europe/Berlin', start: '2026-12-01', end: '2027-01-01' }

/** Requests go to these servers in turn. `owner` is signed in to the one beside it. */
export type Servers = { server: BenchServer; owner: Owner }[]

export interface Receiver {
  id: string
  spans(): number
}

/** Adds a Langfuse and two OTLP destinations for all Projects, each with a receiver that only counts. */
export function addDestinations({ env }: BenchServer, flags: string[] = []): Promise<Receiver[]> {
  return repeat(3, async (index) => {
    const name = `receiver-${index}`
    const { url, spans } = await startCounter(name)
    const args = ['destinations', 'add', name, '--endpoint', url, '--local-endpoint', '--external-project', name]
    args.push('--exporter', index === 0 ? 'langfuse' : 'otlp', '--all-projects', '--json', ...flags)
    if (index === 0) args.push('--credential', 'publicKey=PUBLIC', '--credential', 'secretKey=SECRET')
    const { id } = JSON.parse(await runCommand(args, { ...env, PUBLIC: 'pk-lf-bench', SECRET: 'sk-lf-bench' }))
    return { id, spans }
  })
}

export async function everythingAtOnce(
  team: string,
  { servers, laptops, receivers, forMs }: { servers: Servers; laptops: Laptop[]; receivers: Receiver[]; forMs: number },
): Promise<Row[]> {
  const at = (turn: number) => servers[turn % servers.length] as Servers[number]
  const urlAt = (turn: number): string => at(turn).server.url
  const { owner } = at(0)
  const today = new Date().toISOString().slice(0, 10)
  const recentTokens = async (): Promise<number> => {
    const days = { tz: 'UTC', start: today, end: addDays(today, 3), omit: 'projectDetails' }
    return (await owner.report(days)).total.totals.tokens.value
  }
  const spaces = await repeat(10, () => createSpace(urlAt(0), { comments: 20 }))
  const spaceAt = (turn: number) => spaces[Math.floor(turn / servers.length) % spaces.length] as (typeof spaces)[number]
  const minutes = await at(0).server.withSql((sql) => prepareMinutes(sql, laptops))
  const tokensBefore = await recentTokens()

  // Each call starts on time, whether or not the last has ended, so that a stall counts for all who would meet it.
  const spread = (count: number, work: (turn: number) => unknown): Promise<number[]> =>
    Promise.all(
      Array.from({ length: count }, (_, turn) => sleep((turn * forMs) / count).then(() => time(() => work(turn)))),
    )
  const seconds = forMs / 1000
  const [plans, comments, uploads, reports] = await Promise.all([
    spread(20 * seconds, (turn) => send(urlAt(turn), spaceAt(turn))),
    spread(2 * seconds, (turn) => send(urlAt(turn), call(spaceAt(turn), '/revisions/1/comments', newComment()))),
    spread(minutes.length, (turn) => minutes[turn]?.send(urlAt(turn))),
    spread(seconds / 5, (turn) => loadUsagePage(at(turn).owner)),
  ])
  const delivering = await time(() => Promise.all(receivers.map((receiver) => whenDelivered(owner, receiver))))
  const [added, sent] = [(await recentTokens()) - tokensBefore, minutes.reduce((sum, { tokens }) => sum + tokens, 0)]
  if (added !== sent) throw new Error(`The report gained ${added} tokens, and the laptops sent ${sent}`)
  if (new Set(receivers.map(({ spans }) => spans())).size > 1) throw new Error('The receivers counted differently')

  const ms = (work: string, value: number): Row => ({ work, result: { value, unit: 'ms' } })
  return [
    {
      ...ms(`Everything at once for ${team}: get a Plan, 99th percentile`, percentile(plans, 99)),
      target: { atMost: 100 },
    },
    ms('Meanwhile, add a comment, 99th percentile', percentile(comments, 99)),
    ms("Meanwhile, a laptop's upload and status, 99th percentile", percentile(uploads, 99)),
    ms("Meanwhile, a month's report with its runs and Plans, median", median(reports)),
    ms('Afterwards, until three destinations have every item', delivering),
  ]
}

function loadUsagePage(owner: Owner): Promise<unknown> {
  const dearest = new URLSearchParams({ ...reportedMonth, top: '100' })
  const report = owner.download({ ...reportedMonth, omit: 'projectDetails' })
  return Promise.all([report, owner.get(`runs?${dearest}`), owner.get(`plans?${dearest}`)])
}

async function whenDelivered(owner: Owner, { id, spans }: Receiver): Promise<void> {
  const giveUpAt = Date.now() + 120_000
  for (;;) {
    const status = await owner.get<Destination>(`destinations/${id}`)
    const isDrained = !status.isQueueing && status.pending === 0 && !status.isInFlight
    if (isDrained && spans() > 0 && spans() === status.accepted + status.confirmed) return
    if (Date.now() > giveUpAt) throw new Error(`A receiver has ${spans()} spans, for ${JSON.stringify(status)}`)
    await sleep(250)
  }
}
