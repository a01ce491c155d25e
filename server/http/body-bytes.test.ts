import { PassThrough } from 'node:stream'
import { setImmediate as nextTurn } from 'node:timers/promises'
import { expect, onTestFinished, test, vi } from 'vitest'
import { releaseBody } from './body-budget.ts'
import { readBytes } from './body-bytes.ts'

const mebibyte = 1024 * 1024

/** A body that has begun with so many bytes. `end` resolves to "read", or to the code of its refusal. */
async function begin(bytes, { from = '203.0.113.1', limit = 5 * mebibyte, kind = undefined } = {}) {
  const request = Object.assign(new PassThrough(), { headers: {}, socket: { remoteAddress: from } })
  const outcome = readBytes(request, limit, '', kind).then(
    () => 'read',
    ({ code }) => code,
  )
  onTestFinished(async () => {
    request.destroy()
    await outcome
    releaseBody(request)
  })
  request.write(Buffer.alloc(bytes))
  await nextTurn()
  return { request, end: () => request.end() && outcome }
}

async function several(count, make) {
  const made = []
  while (made.length < count) made.push(await make())
  return made
}

const outcomesOf = (bodies) => Promise.all(bodies.map((body) => body.end()))

test('with a raised limit, a large Plan is not refused because a route with a low limit is called meanwhile', async () => {
  const plan = await begin(60 * mebibyte, { limit: 100 * mebibyte })
  const status = await begin(200, { limit: mebibyte })
  expect(await outcomesOf([status, plan])).toEqual(['read', 'read'])
})

test.each([
  [5 * mebibyte, 10],
  [60_000, 600],
])("one caller's bodies of %s bytes push out its own, and not another's slow Plan", async (bytes, count) => {
  const slow = await begin(3 * mebibyte, { from: '203.0.113.2' })
  const flood = await several(count, () => begin(bytes))
  expect(await outcomesOf([slow, flood[0], flood.at(-1)])).toEqual(['read', 'unavailable', 'read'])
})

test('a comment on its way is not refused to make room for large Plans', async () => {
  const comment = await begin(500)
  const plans = await several(8, () => begin(5 * mebibyte))
  expect(await outcomesOf([comment, plans[0]])).toEqual(['read', 'unavailable'])
})

test('uploads that wait for their turn leave room for a Plan', async () => {
  const uploads = await several(200, async () => (await begin(200_000, { kind: 'upload' })).end())
  expect(new Set(uploads)).toEqual(new Set(['read', 'unavailable']))
  expect(await (await begin(5 * mebibyte)).end()).toBe('read')
})

test('a body that comes byte by byte is charged for the memory of its pieces', async () => {
  const body = await begin(1)
  for (let count = 0; count < 100_000; count++) body.request.write('x')
  expect(await body.end()).toBe('unavailable')
})

test('a sender may lose its signal for half a minute, but must average 1 kB/s', async () => {
  vi.useFakeTimers({ toFake: ['setInterval', 'clearInterval'] })
  onTestFinished(() => vi.useRealTimers())
  const bodies = [await begin(100_000), await begin(25_000)]
  vi.advanceTimersByTime(30_000)
  expect(await outcomesOf(bodies)).toEqual(['read', 'request_timeout'])
})
