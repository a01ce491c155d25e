// wld wipes its secrets on any 404, so none of this may cause one.
import { expect, test, vi } from 'vitest'
import { outcomeOf, request, times } from '../api/support/requests.ts'
import { relayDatabase, sqlOn } from '../api/support/wires.ts'
import { tempFolder } from '../support/cleanup.ts'
import { createDatabase } from '../support/database.ts'
import { serve, startCommand } from '../support/processes.ts'
import { callersOf, metricsToken } from './support/callers.ts'
import { eventually, patient, record } from './support/form.ts'
import { nameOf, routeTable, someoneAdmitted } from './support/route-table.ts'
import { serveTeam } from './support/team-server.ts'

async function teamBehindRelay() {
  const databaseUrl = await createDatabase()
  const wire = await relayDatabase(databaseUrl)
  const team = await serveTeam({ DATABASE_URL: wire.url, PLANHOUSE_METRICS_TOKEN: metricsToken })
  const { plan, credentials, callRoute } = await callersOf(team, { ...team, doctorPass: 'unchecked' })
  const callAll = (routes) => Promise.all(routes.map((route) => callRoute(route, credentials[someoneAdmitted(route)])))
  // So that statements are prepared, and there is something cached that could be served unchecked.
  await Promise.all([plan.maintainer.comment(), callAll(routeTable.filter(({ method }) => method === 'GET'))])
  return { databaseUrl, wire, ...team, ...plan, callAll }
}

// Metrics go on, to say that the database is down.
const needDatabase = routeTable.filter(({ needsNoDatabase, gate }) => !needsNoDatabase && gate !== 'metrics')

async function expectUnavailable(task, { url, callAll }, routes = needDatabase) {
  const start = performance.now()
  const replies = await callAll(routes)
  const seconds = Math.ceil((performance.now() - start) / 1000)
  const outcomes = routes.map((route, index) => `${nameOf(route)}: ${replies[index].status}`)
  expect(outcomes.filter((outcome) => !outcome.endsWith('503'))).toEqual([])
  expect(replies.at(-1).headers.get('retry-after')).toBe('2')
  expect(await request(`${url}/healthz`)).toMatchObject({ status: 200, body: { ok: true } })
  // A bound on a hang: a request may wait 8 s for a connection, and as long for its answer.
  expect(seconds).toBeLessThan(30)
  record(task, { 'routes gave 503': routes.length, 's for the slowest': seconds })
}

async function expectRecovery({ maintainer }) {
  await eventually(async () => expect(await outcomeOf(maintainer.get('/changes'))).toBe('200'))
  const stream = await maintainer.follow()
  await maintainer.comment()
  await stream.reaches(await maintainer.version())
}

test.concurrent.for(['cut', 'silent'])(
  'a database that is %s gives 503 until it is back',
  patient,
  async (mode, { task }) => {
    const team = await teamBehindRelay()
    team.wire.set(mode)
    await expectUnavailable(task, team)
    team.wire.set('open')
    await expectRecovery(team)
  },
)

test.concurrent("another server's long migration gives 503 until it is done", patient, async ({ task }) => {
  const team = await teamBehindRelay()
  await sqlOn(team.databaseUrl).begin(async (tx) => {
    const tables = await tx`select tablename from pg_tables where schemaname = 'public'`
    await tx.unsafe(`lock table ${tables.map(({ tablename }) => tablename)}`)
    // The doctor's pass is in no table.
    await expectUnavailable(
      task,
      team,
      needDatabase.filter(({ gate }) => gate !== 'doctor'),
    )
  })
  await expectRecovery(team)
})

test.concurrent('a lock that a request meets after its access was checked gives 503 too', patient, async ({ task }) => {
  const team = await teamBehindRelay()
  const paths = /\/(?:connect|console\/sign-in|projects|links\/invite|links\/:id\/withdraw)$/
  const routes = routeTable.filter(({ path }) => paths.test(path) && !path.includes('/destinations/'))
  // It is a statement that its connection has prepared which postgres.js would let wait for ever.
  const reads = routes.filter(({ method }) => method === 'GET')
  await times(100, () => team.callAll(reads))
  await sqlOn(team.databaseUrl).begin(async (tx) => {
    await tx`lock table one_time_links, projects`
    await expectUnavailable(task, team, routes)
  })
  await expectRecovery(team)
})

test.concurrent('a server that vanishes between two statements does not keep a Plan locked', patient, async () => {
  const { databaseUrl, wire, maintainer, owner, space } = await teamBehindRelay()
  const [sql, replica] = [sqlOn(databaseUrl), await serve({ DATABASE_URL: databaseUrl })]
  const push = (link) => outcomeOf(link.post('/revisions', { payloadCiphertext: 'x' }))
  const connectionsThat = (state) =>
    sql`select from pg_stat_activity where datname = current_database() and ${state} in (state, wait_event_type)`
  const hasOneConnection = (state) =>
    vi.waitFor(async () => expect(await connectionsThat(state)).toHaveLength(1), { timeout: 5000 })
  // On a busy machine the write may give up on the lock before it is freed. Then this starts over.
  await eventually(async () => {
    wire.set('open')
    await sql.begin(async (tx) => {
      await tx`select from spaces for update`
      void owner.post(`/spaces/${space.spaceId}/freeze`).catch(() => {})
      await hasOneConnection('Lock')
      wire.set('silent')
    })
    await hasOneConnection('idle in transaction')
  })
  await eventually(async () => expect(await push(maintainer.via(replica))).toBe('201'))
})

test.concurrent('a server that starts before its database gives 503, then serves', patient, async ({ task }) => {
  const team = await teamBehindRelay()
  await team.server.stop()
  team.wire.set('cut')
  const { output } = startCommand(['serve', '--no-exporters'], { env: team.server.env })
  await eventually(() => expect(output.stdout).toContain('Waiting for the database'))
  await expectUnavailable(task, team)
  team.wire.set('open')
  await expectRecovery(team)
})

test.concurrent.each(['cut', 'silent'])('SIGTERM stops a server whose database is %s', patient, async (mode) => {
  const { wire, server } = await teamBehindRelay()
  wire.set(mode)
  expect((await server.stop()).code).toBe(0)
  const waiting = startCommand(['serve'], { env: { ...server.env, PLANHOUSE_HOME: tempFolder() } })
  await eventually(() => expect(waiting.output.stdout).toContain('Waiting for the database'))
  expect((await waiting.stop()).code).toBe(0)
})

test.concurrent('a database that lost its tables is an error, not a missing Plan', patient, async () => {
  const { databaseUrl, maintainer } = await teamBehindRelay()
  await sqlOn(databaseUrl)`alter table spaces rename to elsewhere`
  expect(await outcomeOf(maintainer.get())).toBe('500 internal_error')
})
