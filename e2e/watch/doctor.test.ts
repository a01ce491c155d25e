import { readdirSync } from 'node:fs'
import { expect, test } from 'vitest'
import { withPass } from '../../db/monitoring/pass.ts'
import { audit } from '../../server/audit/record.ts'
import { outcomeOf, request, tally, times } from '../api/support/requests.ts'
import { relayDatabase, sqlOn } from '../api/support/wires.ts'
import { day, notTaken, numbered, startWorld } from '../exporters/given.ts'
import { tempFolder } from '../support/cleanup.ts'
import { createDatabase } from '../support/database.ts'
import { createLaptop, freePort, serve } from '../support/processes.ts'
import { startTeam } from '../usage/team.ts'
import { examine } from './examine.ts'

async function served(env = {}) {
  const PLANHOUSE_PORT = String(await freePort())
  return serve({ PLANHOUSE_PORT, PLANHOUSE_PUBLIC_URL: `http://127.0.0.1:${PLANHOUSE_PORT}`, ...env })
}

const server = await served()

const placeOf = ({ url, databaseUrl }) => ({
  PLANHOUSE_PUBLIC_URL: url,
  PLANHOUSE_PORT: new URL(url).port,
  DATABASE_URL: databaseUrl,
})

test('a new server has only its first backup to take, and is checked as well when it has stopped', async () => {
  const embedded = await served({ DATABASE_URL: '' })
  const owner = createLaptop(embedded.env)
  const { code, stdout } = await owner.run('doctor')
  expect(code).toBe(0)
  expect(stdout).toMatch(/^ok +Durability/m)
  expect(stdout).toMatch(/^WARN +Backup .*never run.\n +Fix: Run "planhouse backup FILE"/m)
  expect((await examine(embedded.env)).problems).toEqual({})

  await embedded.stop()
  const found = await examine(embedded.env)
  expect(found).toMatchObject({ code: 1, database: { status: 'ok' }, headers: { status: 'skipped' } })
  expect(found.publicUrl.fix).toContain('Start "planhouse serve"')
})

test("in a container, a port that is published on the host's loopback is no failure", async () => {
  const PLANHOUSE_PUBLIC_URL = `http://127.0.0.1:${await freePort()}`
  const published = await served({ PLANHOUSE_PUBLIC_URL })
  expect((await examine(published.env)).problems).toEqual({ publicUrl: 'failure' })
  const inContainer = { ...published.env, PLANHOUSE_IN_IMAGE: '1' }
  expect(await examine(inContainer)).toMatchObject({ problems: {}, publicUrl: { status: 'skipped' } })
  await published.stop()
  expect((await examine(inContainer)).problems).toEqual({ publicUrl: 'failure' })
})

test('doctor makes no database and no tables', async () => {
  const PLANHOUSE_HOME = tempFolder()
  const env = { ...server.env, PLANHOUSE_HOME }
  expect((await examine({ ...env, DATABASE_URL: '' })).problems).toEqual({ database: 'failure' })
  expect(readdirSync(PLANHOUSE_HOME)).toEqual([])
  const DATABASE_URL = await createDatabase()
  expect((await examine({ ...env, DATABASE_URL })).database.message).toContain('no Planhouse tables')
  expect(await sqlOn(DATABASE_URL)`select from pg_tables where schemaname = 'public'`).toHaveLength(0)
})

test.each(['cut', 'silent'])(
  'a database that is %s is named, and the rest is checked as far as it can be',
  async (mode) => {
    const wire = await relayDatabase(await createDatabase())
    const cutOff = await served({ DATABASE_URL: wire.url })
    wire.set(mode)
    const found = await examine(cutOff.env)
    expect(found).toMatchObject({ code: 1, database: { message: expect.stringContaining('does not answer') } })
    expect([found.publicUrl.status, found.https.status]).toEqual(['skipped', 'ok'])
    wire.set('open')
  },
)

test('a database that does not flush its commits is a failure', async () => {
  const hasty = await served()
  const sql = sqlOn(hasty.env.DATABASE_URL)
  await sql`alter database ${sql(sql.options.database)} set synchronous_commit = off`
  const found = await examine(hasty.env)
  expect(found).toMatchObject({ code: 1, durability: { message: expect.stringContaining('synchronous_commit') } })
})

test('paused destinations, a missing sidecar, silent laptops and an old backup are named', async () => {
  const world = await startWorld()
  world.time = Date.now() - 9 * day
  world.owner = await world.signIn()
  const { receiver, run } = await world.destination('stock', [await world.project(numbered(3))], { name: 'Our sink' })
  receiver.deliver = () => notTaken('needs_correction', { code: 'http_401' })
  await run()
  await audit(world.sql, { now: () => new Date(world.time) }, 'backed_up')
  const found = await examine(placeOf(world))
  expect(found.problems).toEqual({ exporters: 'failure', devices: 'warning' })
  expect(found.exporters.message).toMatch(/Nothing is being exported.\nOur sink is paused.*The keys were refused/)
  expect(found.exporters.fix).toContain("planhouse destinations resume 'Our sink'")
  expect(found.devices.message).toContain('laptop (Ada, 9 days)')
  expect(found.backup).toMatchObject({ status: 'warning', message: 'The last was taken 9 days ago.' })
})

test('laptops that all seem to call from one private address are a sign of something that hides them', async () => {
  const team = await startTeam()
  team.time = Date.now()
  for (const person of ['Ada', 'Ben', 'Cleo']) await team.connect(person)
  const found = await examine(placeOf(team))
  expect(found.addresses).toMatchObject({ status: 'warning', message: expect.stringContaining('Every laptop') })
})

test('the probes answer only while the doctor that made the pass is running', async () => {
  const probe = (name, pass) =>
    request(`${server.url}/api/doctor/${name}?pass=${pass}`, name === 'body' ? { body: {} } : {})
  const pass = await withPass(sqlOn(server.env.DATABASE_URL), async (pass) => {
    expect(await outcomeOf(probe('echo', pass))).toBe('200')
    expect(tally(await times(40, () => probe('echo', 'guess')))).toEqual({ '401 unauthorized': 40 })
    return pass
  })
  for (const name of ['echo', 'stream', 'body']) {
    for (const given of [pass, '']) expect(await outcomeOf(probe(name, given))).toBe('401 unauthorized')
  }
})
