// Two servers on one database. Streams, revoked links, cached replies and races for a one-time link are tried on two
// in e2e/api/ and e2e/usage/, and delivery by two sidecars in e2e/exporters/.
import { describe, expect, test } from 'vitest'
import { day } from '../api/support/clocked-server.ts'
import { create, newSpace, outcomeOf, replay, share, tally, times } from '../api/support/requests.ts'
import { browserOf, call, journalOf, startTeam, tokenOf, usage } from '../usage/team.ts'

const unauthorized = { status: 401 }

async function startPair(env, otherEnv = env) {
  // Replicas stand behind one URL, and the console's cookie is named for it.
  const shared = { PLANHOUSE_PUBLIC_URL: 'http://plans.test' }
  const here = await startTeam({ ...shared, ...env })
  const there = await startTeam({ ...shared, ...otherEnv, databaseUrl: here.databaseUrl })
  const pass = (ms) => {
    for (const server of [here, there]) server.time += ms
  }
  return { here, there, pass }
}

const whoIs = (browser, server) => call(`${server.url}/api/console/me`, browser.headers)
const statusOf = (laptop, server) =>
  call(`${server.url}/api/collector/status`, laptop.headers, {
    collectorVersion: '1.2.3',
    unselectedProjects: 0,
    journals: [],
  })

test('a sign-in from one server works on the other, until it is ended on the first', async () => {
  const { here, there } = await startPair()
  const browser = await here.signIn('viewer')
  expect((await whoIs(browser, there)).signIn.id).toBe(browser.signIn.id)
  await here.owner.post(`/sign-ins/${browser.signIn.id}/end`)
  await expect(whoIs(browser, there)).rejects.toMatchObject(unauthorized)
})

test('a device revoked on one server at once loses its uploads, and its right to create, on the other', async () => {
  const { here, there } = await startPair({ PLANHOUSE_CREATE_FROM: 'none' })
  const laptop = await here.connect('Ada')
  await statusOf(laptop, there)
  expect(tally([await create(here), await create(there)])).toEqual({ 201: 2 })
  await here.owner.post(`/devices/${laptop.device.id}/revoke`)
  await expect(statusOf(laptop, there)).rejects.toMatchObject(unauthorized)
  expect(await outcomeOf(create(there))).toBe('403 creation_refused')
})

test('a one-time link that is used or withdrawn on one server is dead on the other', async () => {
  const { here, there } = await startPair()
  const used = tokenOf(await here.owner.post('/links/login', { role: 'viewer' }))
  await browserOf(there, used)
  await expect(browserOf(here, used)).rejects.toMatchObject(unauthorized)
  const withdrawn = await here.link('device')
  await there.owner.post(`/links/${(await there.owner.get('/links')).links[0].id}/withdraw`)
  await expect(here.redeem(withdrawn)).rejects.toMatchObject(unauthorized)
})

test("an upload or a removal through one server shows in the other's next report", async () => {
  const { here, there } = await startPair()
  const [laptop, journal] = [await here.connect('Ada'), journalOf('shop', usage(1), usage(10))]
  await laptop.send(journal, 0, 2)
  expect(await there.owner.tokens()).toBe(1)
  await laptop.send(journal, 2)
  expect(await there.owner.tokens()).toBe(11)
  await (await there.connect('Ben')).send(journalOf('ledger', usage(100)))
  await here.owner.post(`/people/${laptop.person.id}/remove`, { keepHistory: false })
  expect(await there.owner.tokens()).toBe(100)
})

test('a share that is sent to both servers at once makes one space', async () => {
  const { here, there } = await startPair()
  const [key, body] = [crypto.randomUUID(), newSpace()]
  const replies = await times(6, (index) => replay(index % 2 ? here : there, key, body))
  expect([...new Set(replies.map((reply) => reply.body.spaceId))]).toEqual([expect.any(String)])
})

test('two servers together stay within the one quota', async () => {
  const { here, there } = await startPair({ PLANHOUSE_MAX_TOTAL_BYTES: '350000' })
  const large = () => newSpace({ payloadCiphertext: 'x'.repeat(100_000) })
  expect(tally(await times(8, (index) => create(index % 2 ? here : there, large())))[201]).toBe(3)
})

describe('retention', () => {
  const week = { PLANHOUSE_RETENTION_DAYS: '7' }

  test('is renewed by a write to either server, and ends on both at once', async () => {
    const { here, there, pass } = await startPair(week)
    const { reviewer } = await share(here)
    const read = async () => tally([await reviewer.get(), await reviewer.via(there).get()])
    await read()
    pass(6 * day)
    await reviewer.via(there).comment()
    pass(7 * day - 1)
    expect(await read()).toEqual({ 200: 2 })
    expect((await reviewer.get()).body.expiresAt).toBe(new Date(here.time + 1).toISOString())
    pass(1)
    expect(await read()).toEqual({ '404 not_found': 2 })
  })

  test('loses nothing in use while only one of the servers has been told to turn it off', async () => {
    const { here, there, pass } = await startPair(week, {})
    const { reviewer } = await share(here)
    pass(6 * day)
    await reviewer.via(there).comment()
    pass(6 * day)
    expect(tally([await reviewer.get(), await reviewer.via(there).get()])).toEqual({ 200: 2 })
  })
})
