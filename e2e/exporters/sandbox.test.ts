import { describe, expect, test, vi } from 'vitest'
import { findDestination, lockDestination } from '../../db/exporters/destinations.ts'
import { makeArchive } from '../../exporters/packages/archive.ts'
import { testDestination } from '../../exporters/runner/runner.ts'
import { givenLangfuse } from '../langfuse/given.ts'
import {
  accepted,
  minute,
  numbered,
  range,
  relayPackage,
  second,
  startReceiver,
  startWorld,
  writePackage,
} from './given.ts'

const world = await startWorld()

test.each([
  ['throw', ['exporter_error']],
  ['hang', ['deadline']],
  ['exit', ['worker_exit']],
  ['spin', ['deadline']],
  ['hoard', ['memory_limit']],
  ['shout', ['deadline']],
  ['gush', ['malformed_result']],
])('an exporter that is told to %s harms only that call', async (act, codes) => {
  const project = await world.project(numbered(1))
  const host = { deadlineMs: codes[0] === 'deadline' ? 5000 : 30_000 }
  const [bad, good] = [
    await world.destination('stock', [project], { host }),
    await world.destination('stock', [project]),
  ]
  bad.receiver.deliver = () => ({ act })
  await Promise.all([bad.run(), good.run()])
  expect(await good.status()).toMatchObject({ accepted: 1 })
  expect((await bad.status()).latest.map(({ code }) => code)).toEqual(codes)

  bad.receiver.deliver = () => accepted
  await project.add(...numbered(2, 2))
  await bad.run(2 * second)
  expect(await bad.status()).toMatchObject({ unconfirmed: 1, accepted: 2 })
})

test('a read-back that ends the process loses nothing', async () => {
  const project = await world.project(numbered(1))
  const { receiver, run, status } = await world.destination('reader', [project])
  receiver.confirm = () => ({ act: 'exit' })
  await run(5 * second)
  await project.add(...numbered(1, 2))
  receiver.confirm = () => ({ status: 'present' })
  await run(minute)
  expect(await status()).toMatchObject({ confirmed: 2 })
})

test('a package gets frozen observations, and a context of exactly four keys', async () => {
  const source = `export const deliver = async (it, context) => ({ outcome: 'accepted', code: [
    Object.isFrozen(it) && Object.isFrozen(it.fields), context.deadline > Date.now(), ...Object.keys(context).sort(),
  ].join('_').toLowerCase() })`
  await world.install(writePackage({ id: 'looker' }, { 'exporter.ts': source }))
  const { run, status } = await world.destination('looker', [await world.project(numbered(1))])
  await run()
  expect((await status()).latest).toMatchObject([{ code: 'true_true_credentials_deadline_endpoint_externalproject' }])
})

test('a package that cannot load spends no item, and a new version takes over its backlog', async () => {
  await world.install(writePackage({ id: 'mended' }, { 'exporter.ts': 'throw new Error()' }))
  const { receiver, run, status } = await world.destination('mended', [await world.project(numbered(20))])
  await run(2 * second)
  expect(await status()).toMatchObject({ pending: 20, problem: 'load_failed' })
  await world.install(relayPackage('mended', ['deliver']))
  await run(minute)
  expect(receiver.tokens()).toEqual(range(20))
})

test('a package that ends as soon as it has loaded is shown as failing, and not started over and over', async () => {
  const receiver = await startReceiver()
  const source = `await fetch('${receiver.url}', { method: 'POST', body: JSON.stringify({ name: 'check', items: [process.pid] }) })
    setImmediate(process.exit)
    export const deliver = () => {}`
  await world.install(writePackage({ id: 'fleeting' }, { 'exporter.ts': source }))
  const { id, worker, queue, status } = await world.destination('fleeting', [await world.project(numbered(1))], {
    receiver,
  })
  await queue()
  // As with a distant database, the process is gone before any item is marked as being sent.
  const { stepped } = await world.sql.begin(async (tx) => {
    await lockDestination(tx, id)
    const stepped = worker.step()
    await vi.waitFor(() => expect(() => process.kill(receiver.calls[0].items[0], 0)).toThrow('ESRCH'), 10_000)
    return { stepped }
  })
  await stepped
  expect(await status()).toMatchObject({ pending: 1, problem: 'load_failed' })
  expect(await worker.step()).toBeGreaterThan(world.time)
})

test('a package written for wld may export `limits` with a meaning of its own', async () => {
  await world.install(relayPackage('limited', ['deliver'], [], 5))
  const { run, status } = await world.destination('limited', [await world.project(numbered(1))])
  await run()
  expect(await status()).toMatchObject({ accepted: 1 })
})

test('changed code does not run', async () => {
  await world.install(relayPackage('changed', ['deliver']))
  const code = btoa("export const deliver = async () => ({ outcome: 'accepted' })")
  const { archive } = makeArchive({ entry: 'a.mjs', files: [['a.mjs', code]] })
  await world.sql`update exporters set archive = ${archive} where id = 'changed'`
  const { run, status } = await world.destination('changed', [await world.project(numbered(1))])
  await run(minute)
  expect(await status()).toMatchObject({ pending: 1, problem: 'package_changed' })
})

describe('Test connection', () => {
  const tested = async ({ id }, host) =>
    testDestination({ ...world.host, ...host }, await findDestination(world.sql, id))

  test('says so where no sidecar runs', async () => {
    expect(await (await world.destination('stock', [])).post('test')).toMatchObject({ ok: false, code: 'no_sidecar' })
  })

  test("tells a closed port from a container's own loopback, and from a port without TLS", async () => {
    const destination = await world.destination('stock', [])
    const { receiver } = destination
    expect(await tested(destination)).toEqual({ ok: true, checked: false })
    const secure = await world.destination('stock', [], { endpoint: receiver.url.replace('http', 'https') })
    expect(await tested(secure)).toMatchObject({ code: 'tls_failure' })
    await receiver.close()
    expect(await tested(destination)).toMatchObject({ code: 'connection_refused' })
    expect(await tested(destination, { isInContainer: true })).toMatchObject({ code: 'container_loopback' })
  })

  test("does not blame a container's loopback once that address has worked", async () => {
    const destination = await world.destination('stock', [await world.project(numbered(1))])
    await destination.run()
    await destination.receiver.close()
    expect(await tested(destination, { isInContainer: true })).toMatchObject({ code: 'connection_refused' })
  })

  test('shows the Langfuse project that the keys open, and names bad keys', async () => {
    const { project, url } = await givenLangfuse()
    const settings = { endpoint: url, externalProject: project.id, credentials: project.credentials }
    const destination = await world.destination('langfuse', [], settings)
    expect(await tested(destination)).toEqual({
      ok: true,
      checked: true,
      project: { id: project.id, name: project.name },
    })
    await destination.post('credentials', { credentials: { ...project.credentials, secretKey: 'sk-lf-wrong' } })
    expect(await tested(destination)).toMatchObject({ ok: false, code: 'http_401' })
  })
})
