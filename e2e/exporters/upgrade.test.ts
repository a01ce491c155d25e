// e2e/fixtures/backlog-0.1.0/README.md says which row is in which state.
import { createReadStream } from 'node:fs'
import { expect, test } from 'vitest'
import { load } from '../../db/backup/load.ts'
import { Migrations } from '../../db/levels.ts'
import { withLongConnection } from '../../db/long-connection.ts'
import { silent } from '../../db/open.ts'
import { exportsRestore } from '../../exporters/restore.ts'
import { replaceData } from '../../server/restore/restore.ts'
import expected from '../fixtures/backlog-0.1.0/expected.json'
import { createDatabase } from '../support/database.ts'
import { startTeam } from '../usage/team.ts'
import { accepted, day, driverOf, minute, startReceiver } from './given.ts'

const migrations = new Migrations('db/migrations')
const read = (name) => createReadStream(`e2e/fixtures/backlog-0.1.0/${name}.backup`)
const now = () => new Date(expected.time)
const inTransaction = (url, work) => withLongConnection(url, (sql) => sql.begin((tx) => work(tx, sql)))

const restore = (url, name) =>
  inTransaction(url, (tx, sql) =>
    replaceData(tx, { sql, now }, { migrations, read: () => read(name), exports: exportsRestore }),
  )

/** Loading the rows and migrating them, without the rest of a restore, is what an upgrade does. */
const upgrade = (url) => inTransaction(url, (tx) => load(tx, migrations, read('backlog')))

async function givenTeam(prepare) {
  const databaseUrl = await createDatabase()
  await prepare(databaseUrl)
  const world = await startTeam({ databaseUrl })
  world.time = now().getTime() + minute
  world.owner = await world.signIn()
  world.host = { sql: world.sql, log: silent, now: () => new Date(world.time), deadlineMs: 30_000 }
  return world
}

/** Gives the destination a receiver that holds what the old one held, and reads back truthfully. */
async function connect(world, { id, name }) {
  const receiver = await startReceiver()
  const stored = [...expected.arrived[name]]
  receiver.deliver = ({ fields }) => stored.push(fields.inputTokens) && accepted
  receiver.confirm = ({ fields }) => ({ status: stored.includes(fields.inputTokens) ? 'present' : 'not_found_yet' })
  await world.sql`update destinations set endpoint = ${receiver.url} where id = ${id}`
  const post = (route) => world.owner.post(`/destinations/${id}/${route}`)
  return { ...driverOf(world, id), post, stored: () => stored.toSorted((a, b) => a - b) }
}

test.each([
  ['database', upgrade, [1, 4, 6, 7, 8, 9, 10, 12, 100]],
  ['backup', (url) => restore(url, 'backlog'), undefined],
])('a %s of version 0.1.0 with a backlog in every state delivers the rest once', async (_what, prepare, unasked) => {
  const world = await givenTeam(prepare)
  const { destinations } = await world.owner.get('/destinations')
  expect(destinations).toMatchObject(
    ['Paused', 'Running'].map((name) => ({ name, confirmed: 2, held: 1, lateTotals: 1 })),
  )
  for (const destination of destinations) {
    const { run, post, stored } = await connect(world, destination)
    await post('resume')
    await run(5 * minute)
    expect(stored()).toEqual(unasked ?? expected.arrived[destination.name].toSorted((a, b) => a - b))
    // The laptop has now read on past the held row.
    world.time += day
    world.owner = await world.signIn()
    await world.sql`update journals set read_to_end_at = ${new Date(world.time)}`
    await run(minute)
    await post('resend')
    await run(5 * minute)
    expect(stored()).toEqual([1, 2, 4, 6, 7, 8, 9, 10, 11, 12, 100])
    const settled = { confirmed: 10, rejected: 1, pending: 0, unconfirmed: 0, accepted: 0 }
    expect(await world.owner.get(`/destinations/${destination.id}`)).toMatchObject(settled)
    await world.sql`update journals set read_to_end_at = ${now()}`
  }
})

test('what version 0.1.0 had revoked or withdrawn stays so when an older backup is restored after the upgrade', async () => {
  const world = await givenTeam(async (url) => {
    await upgrade(url)
    expect((await restore(url, 'earlier')).destinations).toEqual({
      paused: ['Paused', 'Running'],
      revoked: ['Revoked'],
      lost: [],
    })
  })
  for (const destination of (await world.owner.get('/destinations')).destinations) {
    expect(destination.notExported).toBe(1)
    const { run, post, stored } = await connect(world, destination)
    await post('resume')
    await run(minute)
    await post('resend')
    await run(minute)
    expect(stored()).not.toContain(200)
  }
})
