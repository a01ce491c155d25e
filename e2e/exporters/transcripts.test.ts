import { randomBytes, randomUUID } from 'node:crypto'
import fc from 'fast-check'
import { expect, test } from 'vitest'
import { identityOf, journalOf, statusOf, uploadOf } from '../usage/team.ts'
import { hour, minute, startWorld } from './given.ts'

const world = await startWorld()

const request = (outputTokens, extra) => ({
  v: 'transcript',
  event: 'model_usage',
  ts: new Date(world.time).toISOString(),
  runId: 'run',
  eventId: randomBytes(16).toString('hex'),
  provider: 'acme',
  model: 'unheard-of',
  outputTokens,
  ...extra,
})
const raised = (row, outputTokens) => ({ ...row, outputTokens })
const outputs = ({ offered }) => offered.map(({ fields }) => fields.outputTokens).sort((a, b) => a - b)

/** A checkout of Claude Code, whose laptop's clock is `aheadMs` ahead. */
async function givenCheckout(rows, { aheadMs = 0, device = world.ada } = {}) {
  const journal = journalOf(randomUUID())
  const checkout = { device }
  checkout.add = (...lines) => {
    const upload = { ...uploadOf({ lines }), ...identityOf(journal), source: 'claude', clock: world.time + aheadMs }
    return checkout.device.upload(upload)
  }
  checkout.readOn = (ms) => {
    world.time += ms
    return checkout.device.status([statusOf(journal, { source: 'claude', isReadToEnd: true })])
  }
  await checkout.add(...rows)
  checkout.id = (await world.owner.get('/projects')).projects.find(({ name }) => name === journal.name).id
  return checkout
}

async function given(rows, options) {
  const checkout = await givenCheckout(rows, options)
  const destination = await world.destination('batcher', [checkout])
  await destination.run()
  return { checkout, ...destination }
}

test('requests and finished tool calls go as observations of contract 1, with no id in the clear', async () => {
  const tool = (extra) => ({ ...request(), event: 'tool_call', toolName: 'Bash', ...extra })
  const own = request(5, { inputTokens: 3, cacheWriteTokens: 20, cacheWrite1hTokens: 8 })
  const { checkout, receiver, run } = await given([own, tool({ outcome: 'error', subagentId: 'helper' }), tool()])
  await checkout.readOn(10 * minute)
  await run()
  const [first, second, ...others] = receiver.offered
  const ref = expect.stringMatching(/^[0-9a-f]{64}$/)
  const refs = { observationId: ref, ownerRef: ref, projectRef: ref, sessionRef: ref, executionRef: ref }
  expect(first).toEqual({ contract: 1, kind: 'model_usage', occurredAt: own.ts, ...refs, fields: first.fields })
  expect(first.fields).toMatchObject({
    source: 'claude',
    model: 'unheard-of',
    inputCacheBasis: 'excludes_cache',
    aggregationBasis: 'request',
    inputTokens: 3,
    outputTokens: 5,
    cacheReadTokens: 0,
    cacheWriteTokens: 20,
    cacheWrite1hTokens: 8,
    startedAt: null,
    endedAt: null,
    reasoningTokens: null,
    costAmount: null,
    costSource: 'unavailable',
  })
  expect(second).toMatchObject({
    kind: 'tool_call_finished',
    sessionRef: first.sessionRef,
    parentExecutionRef: first.executionRef,
    fields: { toolName: 'Bash', outcome: 'error', isError: true },
  })
  expect([second.executionRef === first.executionRef, others]).toEqual([false, []])
})

test('a request goes once, with its last counts, when its laptop has read on ten minutes past it', async () => {
  const row = request(1)
  const { checkout, receiver, run, status } = await given([row])
  await checkout.add(raised(row, 7))
  await checkout.readOn(10 * minute - 1)
  await run(hour)
  expect(await status()).toMatchObject({ held: 1, pending: 0, accepted: 0 })
  await checkout.readOn(0)
  await run()
  expect(outputs(receiver)).toEqual([7])
  expect(await status()).toMatchObject({ held: 0, accepted: 1, lateTotals: 0 })
})

test('growth after that is reported and counted once, and goes only to a destination that is added later', async () => {
  const row = request(1)
  const { checkout, receiver, run, status } = await given([row])
  await checkout.readOn(10 * minute)
  for (const tokens of [1, 5, 9]) {
    await checkout.add(raised(row, tokens))
    await run()
  }
  const later = await world.destination('batcher', [checkout])
  await later.run()
  expect([outputs(receiver), outputs(later.receiver)]).toEqual([[1], [9]])
  expect(await status()).toMatchObject({ accepted: 1, held: 0, lateTotals: 1 })
  expect(await world.owner.tokens({ project: checkout.id })).toBe(9)
})

test('a request that grew while it waited is not lost when its consent ends and is given again', async () => {
  const row = request(1)
  const checkout = await givenCheckout([row])
  await checkout.readOn(10 * minute)
  const { receiver, queue, run, post } = await world.destination('batcher', [checkout])
  await queue()
  await checkout.add(raised(row, 2))
  await queue()
  await post('projects', { withdraw: [checkout.id] })
  await post('projects', { approve: [checkout.id], includeHistory: true })
  await run()
  expect(outputs(receiver)).toEqual([2])
})

test('a request that an earlier copy moves to another checkout does not go again', async () => {
  const row = request(1)
  const [first, second] = [await givenCheckout([row]), await givenCheckout([request(2)])]
  const { receiver, run } = await world.destination('batcher', [first, second])
  await first.readOn(10 * minute)
  await run()
  await second.add({ ...row, ts: new Date(Date.parse(row.ts) - minute).toISOString() })
  await second.readOn(0)
  await run()
  expect(outputs(receiver)).toEqual([1, 2])
})

test('consent without history covers only later requests', async () => {
  const checkout = await givenCheckout([request(1)])
  const old = request(2)
  await checkout.readOn(minute)
  const { receiver, run } = await world.destination('batcher', [checkout], { includeHistory: false })
  await checkout.add(old, request(3))
  await checkout.readOn(10 * minute)
  await run()
  expect(outputs(receiver)).toEqual([3])
})

test.each([-hour, hour])("the ten minutes go by the laptop's clock, if that is %i ms ahead", async (aheadMs) => {
  const { checkout, receiver, run } = await given([request(1, { ts: new Date(world.time + aheadMs).toISOString() })], {
    aheadMs,
  })
  await checkout.readOn(9 * minute)
  await run()
  expect(outputs(receiver)).toEqual([])
  await checkout.readOn(minute)
  await run()
  expect(outputs(receiver)).toEqual([1])
})

test('what a laptop sent just before it connected anew still goes', async () => {
  const device = await world.connect('Ben')
  const { checkout, receiver, run } = await given([request(1)], { device })
  await world.owner.post(`/devices/${device.device.id}/revoke`)
  checkout.device = await world.connect('Ben')
  await checkout.readOn(10 * minute)
  await run()
  expect(outputs(receiver)).toEqual([1])
})

test("however requests grow, each goes once, and with the report's tokens unless it is counted as grown", async () => {
  const step = fc.record({
    which: fc.nat(3),
    tokens: fc.integer({ min: 1, max: 99 }),
    waits: fc.nat(12),
    runs: fc.boolean(),
  })
  const property = fc.asyncProperty(fc.array(step, { minLength: 4, maxLength: 10 }), async (steps) => {
    const rows = [0, 1, 2, 3].map((which) => request(1, { inputTokens: which }))
    const greatest = rows.map(() => 1)
    const { checkout, receiver, run, status, post } = await given(rows)
    for (const { which, tokens, waits, runs } of steps) {
      await checkout.add(raised(rows[which], tokens))
      greatest[which] = Math.max(greatest[which], tokens)
      await checkout.readOn(waits * minute)
      if (runs) await run()
    }
    await checkout.readOn(10 * minute)
    await run()
    expect(receiver.tokens()).toEqual([0, 1, 2, 3])
    const short = receiver.offered.filter(({ fields }) => fields.outputTokens !== greatest[fields.inputTokens])
    expect(await status()).toMatchObject({ held: 0, lateTotals: short.length })
    await post('revoke')
  })
  await fc.assert(property, { numRuns: 6 })
})
