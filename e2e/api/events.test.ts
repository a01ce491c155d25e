import { expect, test, vi } from 'vitest'
import { heartbeatMs } from '../../protocol/plans/client.ts'
import { freePort, serve } from '../support/processes.ts'
import { hasNginx, startNginx } from '../support/proxies.ts'
import { clockedServer, day } from './support/clocked-server.ts'
import { outcomeOf, request, share } from './support/requests.ts'
import { sqlOn } from './support/wires.ts'

const server = await serve()
const replica = await serve({ DATABASE_URL: server.env.DATABASE_URL })

test('every kind of change reaches a stream on another replica', async () => {
  const { reviewer, maintainer } = await share(server)
  const { id } = await reviewer.comment({ authorSecret: 'mine' })
  const stream = await reviewer.via(replica).follow()
  expect(stream.headers.get('content-type')).toBe('text/event-stream')
  let version = await reviewer.version()
  await stream.reaches(version)
  for (const [path, body] of [
    ['/comments', { ciphertext: 'x' }],
    [`/comments/${id}/state`, { action: 'resolve' }],
    [`/comments/${id}/edit`, { ciphertext: 'y', authorSecret: 'mine' }],
    [`/comments/${id}/delete`],
    ['/revisions', { payloadCiphertext: 'x' }],
    ['/links', { scope: 'reviewer', capabilityHash: 'x', labelCiphertext: 'x' }],
    ['/lifecycle', { action: 'close' }],
    ['/reopen'],
  ]) {
    await maintainer.post(path, body)
    await stream.reaches(++version)
  }
})

test('a stream takes its capability from the header alone', async () => {
  const { reviewer } = await share(server)
  expect(await outcomeOf(request(`${reviewer.url}/events?cap=${reviewer.capability}`))).toBe('401 unauthorized')
})

test('a revoked link loses its stream and hears no more, and the others keep theirs', async () => {
  const { reviewer, maintainer } = await share(server)
  const ada = await maintainer.invite()
  const [lost, kept] = [await ada.via(replica).follow(), await reviewer.via(replica).follow()]
  const before = await reviewer.version()
  await maintainer.post(`/links/${ada.link.id}/revoke`)
  await lost.ended
  await reviewer.comment()
  await kept.reaches(before + 2)
  expect(lost.versions.at(-1)).toBe(before)
})

test('deleting a Plan ends its streams', async () => {
  const { reviewer, maintainer } = await share(server)
  const stream = await reviewer.via(replica).follow()
  await maintainer.post('/lifecycle', { action: 'delete' })
  await expect(stream.ended).resolves.toBeUndefined()
})

test('a stream catches up on what happened while its server was not listening', async () => {
  const { reviewer, space } = await share(server)
  const stream = await reviewer.via(replica).follow()
  const sql = sqlOn(server.env.DATABASE_URL)
  // A change that nobody is told of.
  await sql`update spaces set version = 41 where id = ${space.spaceId}`
  await sql`select pg_terminate_backend(pid) from pg_stat_activity where datname = current_database() and query like 'listen %'`
  await stream.reaches(41)
  await reviewer.comment()
  await stream.reaches(42)
})

test('a quiet stream has a heartbeat, and ends at the first one after its Plan expires', async ({ onTestFinished }) => {
  vi.useFakeTimers({ toFake: ['setInterval'] })
  onTestFinished(() => vi.useRealTimers())
  const clocked = await clockedServer()
  const { reviewer } = await share(clocked, { fixedExpiresAt: clocked.in(day) })
  const stream = await reviewer.follow()
  vi.advanceTimersByTime(heartbeatMs)
  await expect.poll(() => stream.versions).toEqual([1, 1])
  clocked.pass(day)
  vi.advanceTimersByTime(heartbeatMs)
  await stream.ended
})

test('events pass through stock nginx as they happen', async ({ skip }) => {
  skip(!hasNginx, 'nginx is not installed')
  const { reviewer } = await share(server)
  const port = await freePort()
  await startNginx(port, `server { listen 127.0.0.1:${port}; location / { proxy_pass ${server.url}; } }`)
  const stream = await reviewer.via({ url: `http://127.0.0.1:${port}` }).follow()
  await stream.reaches(1)
  await reviewer.comment()
  await stream.reaches(2)
})
