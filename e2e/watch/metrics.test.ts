import { expect, test } from 'vitest'
import { outcomeOf, request, secret, share, times } from '../api/support/requests.ts'
import { relayDatabase } from '../api/support/wires.ts'
import { hour, numbered, startWorld } from '../exporters/given.ts'
import { createDatabase } from '../support/database.ts'
import { serve } from '../support/processes.ts'

const PLANHOUSE_METRICS_TOKEN = secret()
const world = await startWorld({ PLANHOUSE_METRICS_TOKEN })

/** Values by series. */
async function scrape({ url } = world) {
  const { status, body } = await request(`${url}/metrics`, { capability: PLANHOUSE_METRICS_TOKEN })
  expect(status).toBe(200)
  return Object.fromEntries([...body.matchAll(/^(\w.*) (\S+)$/gm)].map(([, series, value]) => [series, Number(value)]))
}

const reading = (series) => expect.poll(async () => (await scrape())[series])

test('metrics are off until a token is set, and then take that token, also from this machine', async () => {
  expect(await outcomeOf(request(`${(await serve()).url}/metrics`))).toBe('404 not_found')
  for (const given of [{}, { capability: secret() }, { headers: world.owner.headers }]) {
    expect(await outcomeOf(request(`${world.url}/metrics`, given))).toBe('401 unauthorized')
  }
  await expect(serve({ PLANHOUSE_METRICS_TOKEN: 'short' })).rejects.toThrow('at least 16 characters')
})

test('requests are counted and timed by route, and no path or id becomes a label', async () => {
  const { space, reviewer } = await share(world)
  await times(5, () => reviewer.get())
  await request(reviewer.url, { capability: 'wrong' })
  await times(3, (index) => request(`${world.url}/odd-${index}`))
  const route = 'route="GET /api/spaces/:spaceId"'
  await scrape()
  const metrics = await scrape()
  expect(metrics).toMatchObject({
    [`planhouse_http_requests_total{${route},status="200"}`]: 5,
    [`planhouse_http_requests_total{${route},status="403"}`]: 1,
    [`planhouse_http_request_duration_seconds_count{${route}}`]: 6,
    'planhouse_http_requests_total{route="other",status="404"}': 3,
    planhouse_spaces: 1,
  })
  expect(metrics.planhouse_database_size_bytes).toBeGreaterThan(metrics.planhouse_plan_storage_bytes)
  expect(metrics.process_resident_memory_bytes).toBeGreaterThan(0)
  expect(Object.keys(metrics).join()).not.toMatch(new RegExp(`${space.spaceId}|odd-`))
})

test('an event stream counts for as long as it is open', async () => {
  const { space, reviewer } = await share(world)
  await times(2, () => reviewer.follow())
  await reading('planhouse_event_streams').toBe(2)
  await world.owner.post(`/spaces/${space.spaceId}/delete`)
  await reading('planhouse_event_streams').toBe(0)
})

test('rows count as they come in, and wait in the backlog until they are delivered', async () => {
  const project = await world.project(numbered(3))
  await world.ada.send(project.journal)
  const { queue, run } = await world.destination('stock', [project], { name: 'Our "sink"' })
  const of = (name) => `planhouse_export_${name}{destination="Our \\"sink\\""}`
  expect(await scrape()).toMatchObject({
    planhouse_ingested_rows_total: 4,
    planhouse_usage_rows: 4,
    planhouse_sidecar_up: 0,
    [of('unqueued_projects')]: 1,
  })
  await queue()
  world.time += hour
  expect(await scrape()).toMatchObject({ [of('backlog_items')]: 3, [of('backlog_age_seconds')]: 3600 })
  await run()
  expect(await scrape()).toMatchObject({ [of('backlog_items')]: 0, [of('backlog_age_seconds')]: 0 })
})

test.each(['cut', 'silent'])('with the database %s, a scrape says so and leaves its figures out', async (mode) => {
  const wire = await relayDatabase(await createDatabase())
  const server = await serve({ PLANHOUSE_METRICS_TOKEN, DATABASE_URL: wire.url })
  expect(await scrape(server)).toMatchObject({ planhouse_database_up: 1, planhouse_spaces: 0 })
  wire.set(mode)
  const metrics = await scrape(server)
  expect(metrics).toMatchObject({ planhouse_database_up: 0, planhouse_event_streams: 0 })
  expect(metrics).not.toHaveProperty('planhouse_spaces')
  wire.set('open')
  await expect.poll(async () => (await scrape(server)).planhouse_database_up).toBe(1)
})
