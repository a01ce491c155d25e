// wld wipes its secrets on any 404, so none of this may cause one.
import { expect, test, vi } from 'vitest'
import { tempFolder } from '../support/cleanup.ts'
import { createDatabase } from '../support/database.ts'
import { serve, startCommand } from '../support/processes.ts'
import { create, outcomeOf, request, share, tally } from './support/requests.ts'
import { relayDatabase, sqlOn } from './support/wires.ts'

// These tests wait out time limits side by side, where `expect.poll` cannot tell them apart.
const eventually = (check) => vi.waitFor(check, { timeout: 30_000 })

async function sharedBehindRelay() {
  const databaseUrl = await createDatabase()
  const wire = await relayDatabase(databaseUrl)
  const server = await serve({ DATABASE_URL: wire.url })
  const plan = await share(server)
  // So that there is something cached that could be served unchecked.
  await Promise.all([
    plan.maintainer.get(),
    plan.maintainer.get('/revisions/1'),
    plan.maintainer.comment(),
    plan.replay(),
  ])
  return { databaseUrl, wire, server, ...plan }
}

async function expectUnavailable({ server, maintainer, replay }) {
  const [health, readiness, ...replies] = await Promise.all([
    request(`${server.url}/healthz`),
    request(`${server.url}/readyz`),
    ...['', '/revisions/1', '/events'].map(maintainer.get),
    maintainer.post('/lifecycle', { action: 'delete' }),
    maintainer.post('/comments', { ciphertext: 'x' }),
    create(server),
    replay(),
  ])
  expect(tally(replies)).toEqual({ '503 unavailable': 7 })
  expect(replies[0].headers.get('retry-after')).toBe('2')
  expect(health).toMatchObject({ status: 200, body: { ok: true } })
  expect(readiness).toMatchObject({ status: 503, body: { ok: false, mode: 'remote' } })
}

async function expectRecovery({ maintainer }) {
  await eventually(async () => expect(await outcomeOf(maintainer.get('/changes'))).toBe('200'))
  const stream = await maintainer.follow()
  await maintainer.comment()
  await stream.reaches(await maintainer.version())
}

test.concurrent.each(['cut', 'silent'])('a database that is %s gives 503 until it is back', async (mode) => {
  const plan = await sharedBehindRelay()
  plan.wire.set(mode)
  await expectUnavailable(plan)
  plan.wire.set('open')
  await expectRecovery(plan)
})

test.concurrent("another server's long migration gives 503 until it is done", async () => {
  const plan = await sharedBehindRelay()
  await sqlOn(plan.databaseUrl).begin(async (tx) => {
    await tx`lock table spaces, plan_storage`
    await expectUnavailable(plan)
  })
  await expectRecovery(plan)
})

test.concurrent('a server that starts before its database gives 503, then serves', async () => {
  const plan = await sharedBehindRelay()
  await plan.server.stop()
  plan.wire.set('cut')
  const { output } = startCommand(['serve'], { env: plan.server.env })
  await eventually(() => expect(output.stdout).toContain('Waiting for the database'))
  await expectUnavailable(plan)
  plan.wire.set('open')
  await expectRecovery(plan)
})

test.concurrent.each(['cut', 'silent'])('SIGTERM stops a server whose database is %s', async (mode) => {
  const { wire, server } = await sharedBehindRelay()
  wire.set(mode)
  expect((await server.stop()).code).toBe(0)
  const waiting = startCommand(['serve'], { env: { ...server.env, PLANHOUSE_HOME: tempFolder() } })
  await eventually(() => expect(waiting.output.stdout).toContain('Waiting for the database'))
  expect((await waiting.stop()).code).toBe(0)
})

test.concurrent('a database that lost its tables is an error, not a missing Plan', async () => {
  const { databaseUrl, maintainer } = await sharedBehindRelay()
  await sqlOn(databaseUrl)`alter table spaces rename to elsewhere`
  expect(await outcomeOf(maintainer.get())).toBe('500 internal_error')
})
