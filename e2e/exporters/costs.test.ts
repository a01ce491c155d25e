import { randomUUID } from 'node:crypto'
import { expect, test } from 'vitest'
import { setPrice } from '../../server/usage/prices.ts'
import { markSubscription } from '../../server/usage/subscriptions.ts'
import { givenLaptop, samples } from '../collector/transcripts.ts'
import { givenLangfuse } from '../langfuse/given.ts'
import { startOtlpReceiver } from '../otlp/receiver.ts'
import { fixture } from '../usage/fixtures.ts'
import { statusOf, usage } from '../usage/team.ts'
import { day, hour, minute, startWorld } from './given.ts'

const world = await startWorld()
const store = { sql: world.sql, now: () => new Date(world.time) }

const price = (model, input) =>
  setPrice(store, { model, input, output: 0, from: null, cacheRead: null, cacheWrite: null })
const uncosted = (model) => usage(1_000_000, { model, costAmount: null, costSource: 'unavailable' })
const newModel = () => `model-${randomUUID()}`
const costs = ({ offered }) => offered.map(({ fields }) => [fields.costAmount, fields.costSource])

test("a receiver's costs and tokens add up to the report's, over all four sources", async () => {
  const { journals } = fixture('journal')
  for (const journal of journals) await world.ada.send(journal)
  await world.ada.status(journals.map((journal) => statusOf(journal, { isReadToEnd: true })))
  const laptop = await givenLaptop(fetch, { server: world.url, token: (await world.connect('Ben')).token })
  for (const { path, bytes } of samples) laptop.write(path, bytes)
  await laptop.collect()
  world.time += 365 * day
  await laptop.collect()
  world.owner = await world.signIn()

  const { projects } = await world.owner.get('/projects')
  const { receiver, run, post } = await world.destination('otlp', projects, { receiver: await startOtlpReceiver() })
  await run()
  await post('revoke')
  const { total } = await world.owner.report({ start: '2026-01-01', end: '2027-06-01' })
  expect(Object.keys(total.sources).sort()).toEqual(['claude', 'codex', 'pi', 'wld'])
  expect([total.spend.reportedUsd > 0, total.spend.estimatedUsd > 0]).toEqual([true, true])
  expect(receiver.sum('planhouse.cost_usd')).toBeCloseTo(total.spend.usd, 9)
  // The sample journals have 9,900 tokens of unfinished executions.
  expect(receiver.tokens()).toBe(total.totals.tokens.value + 9900)
})

test('a request carries the price that holds when it is sent, and a new price resends nothing', async () => {
  const [model, unknown] = [newModel(), newModel()]
  const project = await world.project([uncosted(model), uncosted(unknown), usage(1, { model, costAmount: 7 })])
  const { receiver, queue, run } = await world.destination('batcher', [project])
  await queue()
  await price(model, 2)
  await run()
  await price(model, 3)
  await run(hour)
  const later = await world.destination('batcher', [project])
  await later.run()
  const others = [
    [null, 'unavailable'],
    [7, 'reported'],
  ]
  expect(costs(receiver)).toEqual([[2, 'calculated'], ...others])
  expect(costs(later.receiver)).toEqual([[3, 'calculated'], ...others])
})

test('a read-back looks for the cost that was sent, whatever the price is by then', async () => {
  const [model, unknown] = [newModel(), newModel()]
  const langfuse = await givenLangfuse({ lagMs: 0 })
  const { id: externalProject, credentials } = langfuse.project
  const project = await world.project([uncosted(model), uncosted(unknown)])
  const { run, status } = await world.destination('langfuse', [project], {
    endpoint: langfuse.url,
    externalProject,
    credentials,
  })
  await price(model, 2)
  await run()
  await price(model, 3)
  await price(unknown, 3)
  await run(minute)
  expect(await status()).toMatchObject({ confirmed: 2, mismatched: 0 })
})

test('a request that is paid by subscription costs nothing, and has its value beside that', async () => {
  const model = newModel()
  await price(model, 2)
  const project = await world.project([uncosted(model), usage(1, { costAmount: 7 })])
  await markSubscription(store, { source: 'wld', personId: null }, true)
  const { receiver, run } = await world.destination('batcher', [project])
  await run()
  expect(receiver.offered.map(({ fields }) => fields)).toMatchObject([
    { costAmount: 0, subscriptionValue: 2 },
    { costAmount: 0, subscriptionValue: 7 },
  ])
})
