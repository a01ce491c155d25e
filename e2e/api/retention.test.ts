import { expect, test } from 'vitest'
import { clockedServer, day } from './support/clocked-server.ts'
import { create, newSpace, outcomeOf, share, tally, times } from './support/requests.ts'
import { sqlOn } from './support/wires.ts'

const week = { RUNWIELD_REMOTE_RETENTION_DAYS: '7' }
const expiryOf = async ({ reviewer }) => (await reviewer.get()).body.expiresAt

test('every write renews the term, and no read does', async () => {
  const server = await clockedServer(week)
  const plan = await share(server)
  expect(plan.space.expiresAt).toBe(server.in(7 * day))
  const { id } = await plan.reviewer.comment()
  for (const [path, body] of [
    ['/revisions', { payloadCiphertext: 'x' }],
    ['/revisions/1/comments', { ciphertext: 'x' }],
    [`/comments/${id}/state`, { action: 'resolve' }],
    ['/lifecycle', { action: 'close' }],
  ]) {
    const before = await expiryOf(plan)
    server.pass(6 * day)
    expect(await expiryOf(plan)).toBe(before)
    await plan.maintainer.post(path, body)
    expect(await expiryOf(plan)).toBe(server.in(7 * day))
  }
  expect((await plan.replay()).body).toEqual({ ...plan.space, expiresAt: server.in(7 * day) })
})

test('a space is served until the millisecond of its expiry, and never after', async () => {
  const server = await clockedServer(week)
  const { maintainer, replay } = await share(server)
  const read = () => Promise.all(['', '/revisions/1', '/revisions/1/comments', '/changes'].map(maintainer.get))
  server.pass(7 * day - 1)
  expect(tally(await read())).toEqual({ 200: 4 })
  server.pass(1)
  expect(tally(await read())).toEqual({ '404 not_found': 4 })
  expect(await outcomeOf(maintainer.post('/comments', { ciphertext: 'x' }))).toBe('404 not_found')
  expect(await outcomeOf(maintainer.post('/lifecycle', { action: 'close' }))).toBe('404 not_found')
  expect(await outcomeOf(replay())).toBe('410 shared_space_gone')
})

test('turning retention on gives every space a full term, and turning it off takes that away', async () => {
  const server = await clockedServer()
  const plan = await share(server)
  server.pass(100 * day)
  await server.restart(week)
  const expiry = server.in(7 * day)
  expect(await expiryOf(plan)).toBe(expiry)
  server.pass(day)
  await server.restart(week)
  expect(await expiryOf(plan)).toBe(expiry)
  await server.restart({})
  server.pass(100 * day)
  expect((await plan.reviewer.get()).body).toEqual(plan.space)
})

test('turning retention off does not bring an expired space back', async () => {
  const server = await clockedServer(week)
  const { reviewer } = await share(server)
  server.pass(8 * day)
  await server.restart({})
  expect(await outcomeOf(reviewer.get())).toBe('404 not_found')
})

test('expired spaces are deleted at start-up and hourly, and give their room back', async () => {
  const server = await clockedServer()
  const sql = sqlOn(server.databaseUrl)
  const count = async () => (await sql`select from spaces`).length
  // More than one step of the sweep takes.
  await times(130, () => create(server, newSpace({ fixedExpiresAt: server.in(day) })))
  await create(server, newSpace({ fixedExpiresAt: server.in(2 * day) }))
  await create(server)

  server.pass(day)
  await server.restart()
  await expect.poll(count).toBe(2)
  server.pass(day)
  server.runChores()
  await expect.poll(count).toBe(1)
  expect(await sql`select bytes from plan_storage`).toEqual(await sql`select stored_bytes as bytes from spaces`)
})

test('without retention, an expiry that an import brought ends within the hour', async () => {
  const server = await clockedServer()
  const plan = await share(server)
  await sqlOn(server.databaseUrl)`update spaces set retained_until = ${server.in(2 * day)}`
  server.runChores()
  await expect.poll(() => expiryOf(plan)).toBeUndefined()
})

test('no write, restart or retention setting moves a fixed expiry', async () => {
  const server = await clockedServer()
  const fixedExpiresAt = server.in(3 * day)
  const plan = await share(server, { fixedExpiresAt })
  for (const settings of [week, {}]) {
    server.pass(day)
    await server.restart(settings)
    await plan.maintainer.push()
    expect(await expiryOf(plan)).toBe(fixedExpiresAt)
  }
  expect((await plan.replay()).body).toEqual(plan.space)
  server.pass(day)
  expect(await outcomeOf(plan.reviewer.get())).toBe('404 not_found')
  expect(await outcomeOf(plan.replay())).toBe('410 shared_space_gone')
})

test('of a term and a fixed expiry, the earlier applies', async () => {
  const server = await clockedServer(week)
  const fixedExpiresAt = server.in(10 * day)
  const [busy, idle] = await times(2, () => share(server, { fixedExpiresAt }))
  expect(await expiryOf(busy)).toBe(server.in(7 * day))
  server.pass(6 * day)
  await busy.reviewer.comment()
  server.pass(day)
  expect(await expiryOf(busy)).toBe(fixedExpiresAt)
  expect(await outcomeOf(idle.reviewer.get())).toBe('404 not_found')
})

test('a fixed expiry is a real time in the future, in any zone', async () => {
  const server = await clockedServer()
  for (const fixedExpiresAt of [
    server.in(0),
    'tomorrow',
    '2032-01-01',
    '2032-02-30T00:00:00Z',
    '9999-12-31T23:59:59-12:00',
    null,
  ]) {
    expect(await outcomeOf(create(server, newSpace({ fixedExpiresAt }))), fixedExpiresAt).toBe('400 bad_request')
  }
  const plan = await share(server, { fixedExpiresAt: '2032-01-01T05:30:00.123456+05:30' })
  expect((await plan.replay()).body.expiresAt).toBe('2032-01-01T00:00:00.123Z')
})
