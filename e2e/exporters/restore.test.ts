import { beforeEach, expect, test } from 'vitest'
import { newKeyPair } from '../../cli/exporters/key-file.ts'
import { findPublicKey } from '../../db/exporters/sidecar.ts'
import { removeExporter, replaceSidecarKey } from '../../server/destinations/packages.ts'
import { backUpInProcess } from '../backup/in-process.ts'
import { givenLangfuse } from '../langfuse/given.ts'
import { boundary, journalOf, row, statusOf, uploadOf, usage } from '../usage/team.ts'
import { accepted, gate, hour, minute, numbered, range, relayPackage, startWorld } from './given.ts'

const world = await startWorld()
beforeEach(() => world.sql`delete from last_restore`)
const at = (offset) => ({ ts: new Date(world.time + offset).toISOString() })

const store = { sql: world.sql, now: () => new Date(world.time) }

/** Returns a function that restores the backup, as on a new machine or `over` this database. */
async function backUp() {
  const restore = await backUpInProcess(world.databaseUrl, store.now)
  return async (options) => {
    world.time += minute
    const { destinations } = await restore(options)
    // A restore ends every sign-in, and may make the laptops wait for the owner.
    world.owner = await world.signIn()
    await world.sql`update devices set is_waiting = false`
    return destinations
  }
}

async function givenDestination(projects, { langfuse, ...settings } = {}) {
  langfuse ??= await givenLangfuse({ lagMs: 0 })
  const { id, credentials } = langfuse.project
  const address = { endpoint: langfuse.url, externalProject: id, credentials }
  const arrived = () => langfuse.project.spans.map(({ usageDetails }) => usageDetails.input).sort((a, b) => a - b)
  return { langfuse, arrived, ...(await world.destination('langfuse', projects, { ...address, ...settings })) }
}

/** As a collector does: it learns that the server lacks lines, and starts again. */
async function collect({ journal }) {
  const { length } = journal.lines
  await world.ada.status([statusOf(journal, { throughLine: length })])
  await world.ada.send(journal, 0, length)
}

test.each([false, true])(
  'after a restore nothing goes twice, and what never went goes only by a resend (names: %s)',
  async (sendNames) => {
    const project = await world.project(numbered(2))
    const { langfuse, arrived, run, queue, status, post } = await givenDestination([project], { sendNames })
    await run(minute)
    await project.add(...numbered(2, 3))
    await queue()
    expect(await status()).toMatchObject({ confirmed: 2, pending: 2 })
    await project.add(...numbered(2, 5))
    const restore = await backUp()
    await project.add(...numbered(2, 7))
    await run(minute)
    await project.add(...numbered(2, 9))

    await restore()
    await collect(project)
    await project.add(...numbered(1, 11, at(1)))
    const requests = langfuse.requests.length
    await run(hour)
    expect(langfuse.requests).toHaveLength(requests)
    expect(await status()).toMatchObject({
      condition: 'paused',
      problem: 'restored',
      confirmed: 2,
      unconfirmed: 8,
      pending: 1,
    })

    await post('resume')
    await run(minute)
    expect(arrived()).toEqual([...range(8), 11])
    expect(await status()).toMatchObject({ confirmed: 9, unconfirmed: 2, mismatched: 0 })
    await post('resend')
    await run(minute)
    expect(arrived()).toEqual(range(11))
  },
)

test('a call in flight at the backup, and usage that waited for its finish, do not go again', async () => {
  const execution = { executionId: 'e1', recorderId: 'r1', turnId: 't1', ...at(hour) }
  const project = await world.project([usage(1), usage(2, { ...execution, aggregationBasis: 'alternative' })])
  const { receiver, run, status, post } = await world.destination('stock', [project])
  const held = gate()
  receiver.deliver = held.wait
  const running = run()
  await held.reached
  const restore = await backUp()
  held.open(accepted)
  await running
  await project.add(row('execution_finished', { ...execution, ...at(0) }))
  await run()
  expect(receiver.offered).toHaveLength(3)

  await restore()
  await collect(project)
  await post('resume')
  await run(minute)
  expect(receiver.offered).toHaveLength(3)
  expect(await status()).toMatchObject({ unconfirmed: 3, pending: 0, held: 0 })
})

test('a destination and a Project that the backup does not know are read back, not sent, when added again', async () => {
  const restore = await backUp()
  const { journal, ...lost } = await world.project(numbered(3))
  const { langfuse, arrived, run, status } = await givenDestination([lost])
  await run()
  const { name } = await status()
  expect(await restore({ over: true })).toMatchObject({ lost: [name] })

  const again = await givenDestination([await world.project([], journal)], { langfuse })
  await again.run(minute)
  expect(arrived()).toEqual(range(3))
  expect(await again.status()).toMatchObject({ confirmed: 3, unconfirmed: 0 })
})

test.each([
  ['its status', collect],
  ['an upload', async (project) => project.add(boundary()).then(() => world.ada.send(project.journal))],
])('rows from a laptop whose clock is ahead do not go again, if it notices the restore by %s', async (_how, notice) => {
  const project = await world.project()
  const { arrived, run, status, post } = await givenDestination([project])
  const restore = await backUp()
  await project.add(...numbered(2, 1, at(hour)))
  await run()
  await restore()
  await notice(project)
  await project.add(...numbered(1, 3, at(hour)))
  await post('resume')
  await run(minute)
  expect(arrived()).toEqual(range(3))
  expect(await status()).toMatchObject({ confirmed: 3 })
})

test('nor do they if its collector has lost its place, and its later rows go at once', async () => {
  const project = await world.project()
  const { receiver, run, status, post } = await world.destination('stock', [project])
  const restore = await backUp()
  await project.add(...numbered(2, 1, at(hour)))
  await run()
  await restore()
  world.time += 2 * hour
  project.journal.lines.push(usage(3, at(hour)))
  await world.ada.upload({ ...uploadOf(project.journal), clock: world.time + hour })
  await post('resume')
  await run(minute)
  expect(receiver.tokens()).toEqual(range(3))
  expect(await status()).toMatchObject({ unconfirmed: 2, accepted: 1 })
})

test('the record of cleared rows does not hold back new rows', async () => {
  const project = await world.project(numbered(1))
  const { arrived, run, post } = await givenDestination([project])
  await project.add(...numbered(1, 2))
  await run()
  await world.owner.post('/projects/clear', { projectIds: [project.id] })
  await (await backUp())()
  await project.add(...numbered(1, 3, at(1)))
  await post('resume')
  await run()
  expect(arrived()).toEqual(range(3))
})

test('what a clear on the laptop dropped after the backup cannot be resent', async () => {
  const project = await world.project(numbered(2))
  const { arrived, run, queue, post } = await givenDestination([project])
  await queue()
  await (await backUp())()
  await world.ada.send({ name: project.journal.name, lines: [boundary({ event: 'history_epoch' })] })
  await post('resume')
  expect(await post('resend')).toEqual({ resending: 0 })
  await run(minute)
  expect(arrived()).toEqual([])
})

test('over a database, a clear on the laptop stays, though the laptop is not back yet', async () => {
  const project = await world.project(numbered(2))
  const { receiver, run, queue, post } = await world.destination('stock', [project])
  await queue()
  await project.add(...numbered(1, 3))
  await (await world.connect('Ada')).send(journalOf(project.journal.name, ...numbered(1, 10)))
  const restore = await backUp()
  await world.ada.send({ name: project.journal.name, lines: [boundary({ event: 'history_epoch' })] })
  await restore({ over: true })
  await post('resume')
  await run()
  await post('resend')
  await run(minute)
  expect(receiver.tokens()).toEqual([10])
})

test('unconfirmed items follow a new address, end with their consent, and come back unconfirmed with their history', async () => {
  const project = await world.project(numbered(2))
  const { receiver, run, status, post } = await world.destination('stock', [project])
  await (await backUp())()
  await post('change', { endpoint: receiver.url, externalProject: 'moved', localEndpoint: true, place: 'same' })
  expect(await status()).toMatchObject({ resendable: 2, pending: 0 })
  await post('projects', { withdraw: [project.id] })
  await post('projects', { approve: [project.id] })
  expect(await post('resend')).toEqual({ resending: 0 })
  await post('projects', { approve: [project.id], includeHistory: true })
  await run(minute)
  expect(await status()).toMatchObject({ resendable: 2, pending: 0 })
  expect(receiver.offered).toEqual([])
})

test('over a database, the consent that it had ended stays ended', async () => {
  const projects = [
    await world.project(numbered(1)),
    await world.project(numbered(1, 2)),
    await world.project(numbered(1, 3)),
  ]
  const [withdrawn, shortened] = projects
  await world.install(relayPackage('removed', ['deliver']))
  const narrowed = await world.destination('stock', projects, { sendNames: true })
  const [revoked, moved] = [await world.destination('stock', projects), await world.destination('stock', projects)]
  const orphaned = await world.destination('removed', projects)
  const gone = [(await revoked.status()).name, (await moved.status()).name]
  await narrowed.queue()
  const restore = await backUp()
  await narrowed.post('projects', { withdraw: [withdrawn.id, shortened.id] })
  await narrowed.post('projects', { approve: [shortened.id] })
  await narrowed.post('names', { sendNames: false })
  await revoked.post('revoke')
  await moved.post('change', {
    endpoint: moved.receiver.url,
    externalProject: 'elsewhere',
    localEndpoint: true,
    place: 'another',
  })
  await removeExporter(store, 'removed', async () => {})

  expect((await restore({ over: true })).revoked.sort()).toEqual(gone.sort())
  await expect(revoked.status()).rejects.toMatchObject({ code: 'not_found' })
  expect(await orphaned.status()).toMatchObject({ problem: 'exporter_missing' })
  await narrowed.post('resume')
  await narrowed.post('resend')
  await narrowed.run(minute)
  expect(narrowed.receiver.tokens()).toEqual([3])
  expect(narrowed.receiver.offered[0]).not.toHaveProperty('personName')
})

test('credentials that were replaced do not come back', async () => {
  const project = await world.project(numbered(1))
  const { receiver, queue, post, run } = await world.destination('keyed', [project], {
    credentials: { token: 'leaked' },
  })
  await queue()
  const restore = await backUp()
  await post('credentials', { credentials: { token: 'new' } })
  await restore({ over: true })
  await post('resume')
  await post('resend')
  await run(minute)
  expect(receiver.calls.map(({ context }) => context.credentials)).toEqual([{ token: 'new' }])
})

test('a new address of the same place stays, and so does consent that was ended and given again', async () => {
  const project = await world.project(numbered(1))
  const { receiver, queue, post, run, status } = await world.destination('keyed', [project], {
    credentials: { token: 'old' },
  })
  await queue()
  const restore = await backUp()
  const address = { endpoint: `${receiver.url}new`, externalProject: 'same', localEndpoint: true }
  await post('change', { ...address, place: 'same', credentials: { token: 'new' } })
  await post('projects', { withdraw: [project.id] })
  await post('projects', { approve: [project.id], includeHistory: true })
  expect(await restore({ over: true })).toMatchObject({ revoked: [] })
  await post('resume')
  await run()
  expect(await status()).toMatchObject({ endpoint: address.endpoint, resendable: 1 })
  await post('resend')
  await run(minute)
  expect(receiver.calls).toMatchObject([{ context: { endpoint: address.endpoint, credentials: { token: 'new' } } }])
})

test('a destination stays revoked when a backup from before it is tried first', async () => {
  const older = await backUp()
  const [revoked, live] = [await world.destination('stock', []), await world.destination('stock', [])]
  const { name } = await revoked.status()
  const newer = await backUp()
  await revoked.post('revoke')
  await older({ over: true })
  expect((await newer({ over: true })).revoked).toEqual([name])
  expect(await live.status()).toMatchObject({ problem: 'restored' })
})

test("another team's database revokes nothing, and a key that this team's has replaced stays replaced", async () => {
  const { status } = await world.destination('keyed', [], { credentials: { token: 't' } })
  const restore = await backUp()
  const [sealedTo, { publicKey }] = [await findPublicKey(world.sql), newKeyPair()]
  await replaceSidecarKey(store, publicKey)
  await restore({ over: true })
  expect(await findPublicKey(world.sql)).toBe(publicKey)
  expect(await status()).toMatchObject({ problem: 'credentials_needed' })

  await world.sql`update keys set secret = sha256(secret) where name = 'reference'`
  await world.sql`delete from destinations`
  expect(await restore({ over: true })).toMatchObject({ revoked: [] })
  expect(await findPublicKey(world.sql)).toBe(sealedTo)
  expect(await status()).toMatchObject({ problem: 'restored' })
})
