import { expect, test } from 'vitest'
import { givenLangfuse } from '../langfuse/given.ts'
import { accepted, gate, minute, notTaken, numbered, range, startReceiver, startWorld, uncertain } from './given.ts'

const world = await startWorld()
const at = (offset) => ({ ts: new Date(world.time + offset).toISOString() })

/** A destination whose first call, of 16 out of 40 items, waits until `finish` gives its answer. */
async function inFlight() {
  const project = await world.project(numbered(40))
  const destination = await world.destination('stock', [project])
  const held = gate()
  destination.receiver.deliver = held.wait
  const running = destination.run(minute)
  await expect.poll(() => destination.receiver.offered.length).toBe(16)
  const finish = (answer) => {
    held.open(answer)
    return running
  }
  return { ...destination, project, finish }
}

async function move({ post }, place, next) {
  next ??= await startReceiver()
  return { next, reply: await post('change', { endpoint: next.url, externalProject: 'x', localEndpoint: true, place }) }
}

test('nothing changes without an answer to whether it is the same place', async () => {
  await expect(move(await world.destination('stock', []))).rejects.toMatchObject({ code: 'bad_request' })
})

test('another place drops the backlog, and starts a new boundary', async () => {
  const destination = await inFlight()
  expect(await destination.status()).toMatchObject({ pending: 40, unsent: 24 })
  const { next, reply } = await move(destination, 'another')
  expect(reply).toEqual({ dropped: 24, carried: 0, wasInFlight: true })
  await destination.project.add(...numbered(1, 41, at(-1)), ...numbered(1, 42, at(1)))
  await destination.finish(notTaken('retryable'))
  expect(next.tokens()).toEqual([42])
})

test.each([
  [uncertain, range(24, 17), 16],
  [notTaken('needs_correction'), range(40), 0],
])('the same place gets what never went, and keeps what may have (%o)', async (answer, carried, unconfirmed) => {
  const destination = await inFlight()
  const { next } = await move(destination, 'same')
  await destination.finish(answer)
  expect(next.tokens()).toEqual(carried)
  expect(await destination.status()).toMatchObject({ unconfirmed, resendable: unconfirmed })
  await destination.post('resend')
  await destination.run(minute)
  expect(next.tokens()).toEqual(range(40))
})

test('the same place keeps consent, also for rows that are not queued or uploaded yet', async () => {
  const project = await world.project(numbered(1))
  const destination = await world.destination('stock', [project], { includeHistory: false })
  const [queuedLater, uploadedLater] = numbered(2, 2, at(1))
  await project.add(queuedLater)
  world.time += minute
  const { next } = await move(destination, 'same')
  await project.add(uploadedLater)
  await destination.run()
  expect(next.tokens()).toEqual([2, 3])
})

test('a Langfuse at a new address gets nothing twice, by Add history or by being added again at either address', async () => {
  const langfuse = await givenLangfuse({ lagMs: 0 })
  const { id: externalProject, credentials } = langfuse.project
  const project = await world.project(numbered(2))
  const [before, after] = [langfuse.url.replace('127.0.0.1', 'localhost'), langfuse.url]
  const settings = { externalProject, credentials, localEndpoint: true }
  const first = await world.destination('langfuse', [project], { ...settings, endpoint: before, includeHistory: false })
  await project.add(...numbered(2, 3, at(1)))
  await first.run(minute)
  await first.post('change', { ...settings, endpoint: after, place: 'same' })
  expect(await first.status()).toMatchObject({ confirmed: 2 })
  await first.post('projects', { approve: [project.id], includeHistory: true })
  await first.run(minute)
  await first.post('revoke')
  for (const endpoint of [before, after]) {
    const again = await world.destination('langfuse', [project], { ...settings, endpoint })
    await again.run(minute)
    await again.post('revoke')
  }
  expect(langfuse.project.tokens).toBe(
    (await world.owner.report({ project: project.id, start: '2026-01-01', end: '2026-12-01' })).total.totals.tokens
      .value,
  )
  expect(langfuse.project.spans).toHaveLength(4)
})

test('an address that has had items of its own gets none of them again when it turns out to be the same place', async () => {
  const project = await world.project(numbered(3))
  const earlier = await world.destination('stock', [project], { externalProject: 'x' })
  await earlier.run()
  await earlier.post('revoke')
  await project.add(...numbered(2, 4))
  const later = await world.destination('stock', [project])
  later.receiver.deliver = ({ fields }) => (fields.inputTokens === 1 ? uncertain : notTaken('needs_correction'))
  await later.run()
  await move(later, 'same', earlier.receiver)
  await later.run(minute)
  expect(earlier.receiver.tokens()).toEqual(range(5))
  expect(await later.status()).toMatchObject({ accepted: 5, unconfirmed: 0 })
})

test('a slash at the end can be mended, and is never another place', async () => {
  const receiver = await startReceiver()
  const address = { externalProject: 'slash', localEndpoint: true, endpoint: `${receiver.url}hook/` }
  const { post, status } = await world.destination('stock', [], { ...address, endpoint: `${receiver.url}hook` })
  await expect(post('change', { ...address, place: 'another' })).rejects.toThrow('the same place')
  await post('change', { ...address, place: 'same' })
  expect(await status()).toMatchObject({ endpoint: address.endpoint })
})

test('a mistyped address that never got anything is free for another destination', async () => {
  const project = await world.project(numbered(1))
  const mistyped = await world.destination('stock', [project], { externalProject: 'theirs' })
  const { receiver } = mistyped
  await move(mistyped, 'same')
  const { run } = await world.destination('stock', [project], { receiver, externalProject: 'theirs' })
  receiver.deliver = () => accepted
  await run()
  expect(receiver.tokens()).toEqual([1])
})

test('an old address is remembered even if all that it may hold was waiting to be resent', async () => {
  const project = await world.project(numbered(2))
  const first = await world.destination('stock', [project], { externalProject: 'x' })
  const { receiver } = first
  receiver.deliver = () => uncertain
  await first.run()
  await first.post('resend', { withoutReadBack: true })
  await move(first, 'same')
  await first.post('revoke')
  const again = await world.destination('stock', [project], { receiver, externalProject: 'x' })
  await again.run(minute)
  expect(receiver.tokens()).toEqual([1, 2])
})

test('a new address needs the credentials again', async () => {
  const destination = await world.destination('keyed', [await world.project(numbered(1))], {
    credentials: { token: 't' },
  })
  const { next } = await move(destination, 'same')
  await destination.run(minute)
  expect(next.calls).toEqual([])
  expect(await destination.status()).toMatchObject({ pending: 1, problem: 'credentials_needed' })
})
