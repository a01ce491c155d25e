// What the owner is told: before ending consent, and when items go wrong.
import { once } from 'node:events'
import { readFileSync } from 'node:fs'
import { createServer } from 'node:http'
import { createServer as createSecureServer } from 'node:https'
import { describe, expect, onTestFinished, test } from 'vitest'
import { checkUpkeep } from '../../cli/doctor/upkeep.ts'
import { describeAffected } from '../../protocol/exporters/affected.ts'
import { selfSigned } from '../support/certificate.ts'
import { row, usage } from '../usage/team.ts'
import { accepted, day, minute, notTaken, numbered, range, startWorld, uncertain, writePackage } from './given.ts'

const world = await startWorld()

async function given(exporter, items, settings) {
  const project = await world.project(numbered(items))
  return { project, ...(await world.destination(exporter, [project], settings)) }
}

async function doctorOn({ status }) {
  const { name } = await status()
  const { exporters } = await checkUpkeep({ sql: world.sql, now: () => new Date(world.time) }, 2 ** 30)
  const about = (text, word) =>
    text
      .split('\n')
      .filter((line) => line.includes(word))
      .join('\n')
  return { message: about(exporters.message, `${name} `), fix: about(exporters.fix, name) }
}

test('a status writes nothing, and counts the rows that are not queued as queueing then does', async () => {
  const ids = { executionId: 'e', recorderId: 'r', turnId: 't', ts: new Date(world.time).toISOString() }
  const part = (sourceId, own = ids) => usage(1, { ...own, sourceId, aggregationBasis: 'alternative' })
  const project = await world.project([part('a'), part('b'), part('c', { ...ids, executionId: 'f', recorderId: 's' })])
  const { queue, status } = await world.destination('stock', [project])
  await queue()
  for (const from of range(12)) await project.add(...numbered(1, from))
  await project.add(row('execution_finished', ids))
  const outbox = () =>
    world.sql`select * from export_outbox full join export_payloads using (generation, block) order by 1, 2, id`
  const before = await outbox()
  expect(await status()).toMatchObject({ pending: 15, held: 1, unsent: 16, isQueueing: false })
  expect(await outbox()).toEqual(before)
  await queue()
  expect(await status()).toMatchObject({ pending: 15, held: 1, unsent: 16 })
})

test.each([
  ['revoke', () => ({})],
  ['projects', ({ project }) => ({ withdraw: [project.id] })],
  [
    'change',
    ({ receiver }) => ({ endpoint: receiver.url, externalProject: 'new', localEndpoint: true, place: 'another' }),
  ],
])('%s changes nothing if more would be dropped than the owner was shown', async (route, bodyOf) => {
  const destination = await given('stock', 10)
  const { project, status, post } = destination
  const { affected } = await status()
  await project.add(...numbered(25, 11))
  const { grown } = await post(route, { ...bodyOf(destination), agreed: affected })
  expect(grown).toMatchObject({ pending: 35 })
  expect(await status()).toMatchObject({ pending: 35 })
  expect(await post(route, { ...bodyOf(destination), agreed: grown })).toMatchObject({ dropped: 35 })
})

test('a resend changes nothing if it would take more items than the owner was shown', async () => {
  const { receiver, run, status, post } = await given('stock', 3)
  receiver.deliver = () => uncertain
  await run()
  await expect(post('resend', { agreed: 2 })).rejects.toMatchObject({ code: 'conflict' })
  expect(await status()).toMatchObject({ resendable: 3, resending: 0 })
  expect(await post('resend', { agreed: 3 })).toEqual({ resending: 3 })
})

test('a warning names the items as the page does, and those that can no longer be resent', async () => {
  const { receiver, run, status } = await given('stock', 40)
  receiver.deliver = ({ fields }) => (fields.inputTokens === 1 ? uncertain : notTaken('needs_correction'))
  await run()
  expect(describeAffected((await status()).affected)).toBe(
    'This drops 24 pending items and 15 rejected items. 1 item that may not have arrived can no longer be resent.',
  )
})

describe('a destination needs attention, in its status and in doctor,', () => {
  test('while items are unconfirmed, until they are resent or dismissed', async () => {
    const destination = await given('stock', 3)
    const { project, receiver, run, status, post } = destination
    receiver.deliver = () => ({ ...uncertain, code: 'http_500' })
    await run(minute)
    const concerns = [{ kind: 'unconfirmed', items: 3, code: 'http_500' }]
    expect(await status()).toMatchObject({ condition: 'needs_attention', problem: null, concerns, canReadBack: false })
    expect(await doctorOn(destination)).toEqual({
      message: expect.stringMatching(/3 items may not have arrived.*HTTP 500/),
      fix: expect.stringContaining('destinations resend'),
    })
    await post('dismiss')
    expect(await status()).toMatchObject({ condition: 'delivering', resendable: 3 })
    world.time += minute
    await project.add(...numbered(1, 4))
    await run(minute)
    expect(await status()).toMatchObject({ condition: 'needs_attention', concerns: [{ items: 1 }] })
  })

  test('while reading back fails, and a resend can then go without it', async () => {
    const destination = await given('batcher', 2)
    const { receiver, run, status, post } = destination
    receiver.deliver = () => uncertain
    receiver.confirm = () => ({ status: 'not_found_yet', lookupFailed: true, code: 'http_403' })
    await run(minute)
    receiver.deliver = () => accepted
    await post('resend')
    await run(minute)
    expect(await status()).toMatchObject({ condition: 'needs_attention', resending: 2 })
    expect(await doctorOn(destination)).toEqual({
      message: expect.stringMatching(/Reading back fails.*the resend waits. The keys may not/),
      fix: expect.stringContaining('--without-read-back'),
    })
    expect(await post('resend', { withoutReadBack: true })).toEqual({ resending: 2 })
    await run(minute)
    expect(receiver.tokens()).toEqual([1, 1, 2, 2])
    receiver.confirm = () => ({ status: 'present' })
    await run(minute)
    expect(await status()).toMatchObject({ condition: 'delivering', confirmed: 2 })
  })

  test('once accepted items have not been found for minutes, and a resend sends those that are still not found', async () => {
    const destination = await given('batcher', 2)
    const { receiver, run, status, post } = destination
    await run(3 * minute)
    expect(await status()).toMatchObject({ condition: 'delivering', accepted: 2, resendable: 0 })
    await run(2 * day)
    expect(await status()).toMatchObject({ accepted: 2, resendable: 2, concerns: [{ kind: 'missing', items: 2 }] })
    expect((await doctorOn(destination)).message).toContain('accepted 2 items, but does not return them')
    receiver.confirm = ({ fields }) => ({ status: fields.inputTokens === 1 ? 'present' : 'not_found_yet' })
    await post('resend')
    await run(minute)
    expect(receiver.tokens()).toEqual([1, 2, 2])
  })
})

test('once everything is confirmed, the old error is gone and new items go at once', async () => {
  const { project, receiver, run, status } = await given('batcher', 18)
  receiver.deliver = () => ({ ...uncertain, code: 'http_500' })
  await run(2 * minute)
  receiver.deliver = () => accepted
  receiver.confirm = () => ({ status: 'present' })
  await run(3 * minute)
  const { latest, ...rest } = await status()
  expect(rest).toMatchObject({ condition: 'delivering', problem: null, confirmed: 18 })
  expect(new Set(latest.map(({ code }) => code))).toEqual(new Set(['read_back']))
  await project.add(...numbered(5, 19))
  await run()
  expect(await status()).toMatchObject({ accepted: 5 })
})

describe('for a package that calls every failure uncertain', async () => {
  const source = `export async function deliver(_, { endpoint, externalProject }) {
    const post = (url, redirect = 'manual', token = 't') => fetch(url, { method: 'POST', body: '{}', redirect, headers: { token } })
    if (externalProject === 'twice') await post(new URL('/500', endpoint))
    await post(endpoint, externalProject === 'follow' ? 'follow' : 'manual', externalProject === 'euro' ? '€' : 't')
    return { outcome: 'uncertain' }
  }`
  await world.install(writePackage({ id: 'unsure' }, { 'exporter.ts': source }))

  /** It answers with the status that the path names. A redirect leads to a 500. */
  async function listen(create, scheme, options = {}) {
    const server = create(options, ({ url }, response) =>
      response.writeHead(+url.slice(1) || 200, { location: '/500' }).end(),
    )
    await once(server.listen(0, '127.0.0.1'), 'listening')
    onTestFinished(() => server.close().closeAllConnections())
    return `${scheme}://127.0.0.1:${server.address().port}`
  }

  async function afterSending(endpoint, externalProject = 'once') {
    const destination = await given('unsure', 3, { endpoint, externalProject })
    await destination.run()
    return { ...(await destination.status()), destination }
  }

  test.each([301, 302, 307, 308])(
    'a %i is certainly not taken, and the advice is to change the address',
    async (status) => {
      const { destination, ...shown } = await afterSending(`${await listen(createServer, 'http')}/${status}`)
      expect(shown).toMatchObject({ unconfirmed: 0, resumable: 3, condition: 'paused', problem: `http_${status}` })
      expect((await doctorOn(destination)).fix).toContain('--same-place')
    },
  )

  test('so is a TLS handshake that fails, and a request that cannot be built', async () => {
    const { key, cert } = selfSigned()
    const untrusted = await listen(createSecureServer, 'https', { key: readFileSync(key), cert: readFileSync(cert) })
    expect(await afterSending(untrusted)).toMatchObject({ unconfirmed: 0, pending: 3, problem: 'tls_untrusted' })
    const plain = await listen(createServer, 'https')
    expect(await afterSending(plain)).toMatchObject({ unconfirmed: 0, pending: 3, problem: 'tls_failure' })
    expect(await afterSending(plain, 'euro')).toMatchObject({
      unconfirmed: 0,
      resumable: 3,
      problem: 'request_not_built',
    })
  })

  test.each([
    ['303', 'once'],
    ['308', 'follow'],
    ['308', 'twice'],
  ])('a call stays uncertain if any of its requests may have been stored (%s, %s)', async (path, way) => {
    expect(await afterSending(`${await listen(createServer, 'http')}/${path}`, way)).toMatchObject({ unconfirmed: 3 })
  })
})
