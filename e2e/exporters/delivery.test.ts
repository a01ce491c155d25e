import fc from 'fast-check'
import { describe, expect, onTestFinished, test } from 'vitest'
import { connect } from '../../db/connection.ts'
import { prunePayloads } from '../../exporters/outbox/payloads.ts'
import { givenLangfuse } from '../langfuse/given.ts'
import { usage } from '../usage/team.ts'
import {
  accepted,
  day,
  driverOf,
  gate,
  hour,
  minute,
  notTaken,
  numbered,
  range,
  relayPackage,
  second,
  startWorld,
  uncertain,
} from './given.ts'

const world = await startWorld()
const given = async (exporter, items, settings) => {
  const project = await world.project(numbered(items))
  return { project, ...(await world.destination(exporter, [project], settings)) }
}
const tokensOf = ({ fields }) => fields.inputTokens

test.each(['stock', 'batcher'])('a %s package gets each item once', async (exporter) => {
  const { receiver, run, status, project } = await given(exporter, 520)
  await run()
  await project.add(...numbered(5, 521))
  await run()
  expect(receiver.tokens()).toEqual(range(525))
  expect(await status()).toMatchObject({ pending: 0, accepted: 525, oldestPendingAt: null, condition: 'delivering' })
})

test('an item is durably marked as being sent before the call', async () => {
  const { receiver, run, status } = await given('stock', 1)
  let during: unknown
  receiver.deliver = async () => {
    during = await status()
    return accepted
  }
  await run()
  expect(during).toMatchObject({ isInFlight: true, pending: 1 })
})

test('a result waits for a database that drops its connections during the call', async () => {
  const sql = connect(world.databaseUrl, { connection: { application_name: 'dropped' } })
  onTestFinished(() => sql.end())
  const { id, receiver, worker, status } = await given('stock', 1, { host: { sql } })
  const recording = gate()
  let cutting: unknown
  receiver.deliver = async () => {
    cutting = world.sql.begin(async (tx) => {
      await tx`select from destinations where id = ${id} for update`
      recording.open()
      const waiting = () => world.sql`
        select pg_terminate_backend(pid) from pg_stat_activity
        where application_name = 'dropped' and wait_event_type = 'Lock'`
      await expect.poll(waiting).toHaveLength(1)
    })
    await recording.wait()
    return accepted
  }
  while (receiver.offered.length === 0) await worker.step()
  await cutting
  expect(await status()).toMatchObject({ accepted: 1 })
})

test('each result of the contract leads to its state, and no free text is kept', async () => {
  const { receiver, run, status } = await given('stock', 6)
  const results = [
    { ...accepted, code: 'Bearer secret' },
    uncertain,
    notTaken('permanent', { code: 'http_400' }),
    notTaken('retryable'),
    notTaken('soon'),
    { outcome: 'fine' },
  ]
  receiver.deliver = (it) => results[tokensOf(it) - 1]
  await run()
  const { latest, ...counts } = await status()
  expect(counts).toMatchObject({ accepted: 1, unconfirmed: 3, rejected: 1, pending: 1 })
  expect(latest.map(({ code }) => code).sort()).toEqual([
    'http_400',
    'malformed_result',
    'not_accepted',
    'uncertain',
    'unrecognized',
  ])
})

describe('an outage', () => {
  test('of refused connections for a day strands nothing, though the package calls each failure uncertain', async () => {
    const { receiver, run, status } = await given('stock', 100)
    await receiver.close()
    await run(day, 30 * minute)
    expect(await status()).toMatchObject({ unconfirmed: 0, pending: 100, problem: 'connection_refused' })
    await receiver.listen()
    await run(30 * second)
    expect(await status()).toMatchObject({ unconfirmed: 0, accepted: 100, condition: 'delivering' })
  })

  test('of 5xx for a day strands at most 50, sent 1, 2, 4 … minutes apart', async () => {
    const { receiver, run, status } = await given('stock', 100)
    const times = []
    receiver.deliver = () => times.push(world.time) && uncertain
    await run(15 * minute)
    await run(day - 15 * minute, 16 * minute)
    const gaps = times.slice(17).map((time, index) => (time - times[index + 16]) / minute)
    expect(gaps.slice(0, 3)).toEqual([1, 2, 4])
    const { unconfirmed, pending } = await status()
    expect(unconfirmed).toBeLessThanOrEqual(50)
    expect(pending + unconfirmed).toBe(100)
  })

  test("is probed by the package's check, at most 30 s apart, and spends no item", async () => {
    const { receiver, run, status } = await given('batcher', 100)
    const times = []
    receiver.batch = () => notTaken('retryable')
    receiver.check = () => times.push(world.time) && { ok: false, code: 'http_503' }
    await run(3 * minute)
    expect(times.slice(1).map((time, index) => (time - times[index]) / second)).toEqual([2, 4, 8, 16, 30, 30, 30, 30])
    expect(receiver.offered).toHaveLength(16)
    expect(await status()).toMatchObject({ pending: 100, condition: 'probing', problem: 'http_503' })
  })

  test('sends nothing for as long as a 429 asks', async () => {
    const { receiver, run, status } = await given('batcher', 3)
    receiver.batch = () => notTaken('retryable', { retryAfterMs: minute })
    await run(minute - 1)
    expect(receiver.offered).toHaveLength(3)
    receiver.batch = () => accepted
    await run(1)
    expect(await status()).toMatchObject({ accepted: 3 })
  })
})

test('a 401 pauses until credentials are saved, and then everything resumes', async () => {
  const { receiver, run, status, post } = await given('keyed', 40, { credentials: { token: 'old' } })
  receiver.deliver = () => notTaken('needs_correction', { code: 'http_401' })
  await run(day)
  expect(await status()).toMatchObject({ condition: 'paused', problem: 'http_401', rejected: 16, pending: 24 })
  receiver.deliver = () => accepted
  expect(await post('credentials', { credentials: { token: ' new\n' } })).toEqual({ resumed: 16 })
  await run()
  expect(await status()).toMatchObject({ condition: 'delivering', accepted: 40 })
  expect(receiver.calls.at(-1).context.credentials).toEqual({ token: 'new' })
})

test('a 401 for the old credentials does not hold back items once new ones are saved', async () => {
  const { receiver, run, status, post } = await given('keyed', 1, { credentials: { token: 'old' } })
  const held = gate()
  receiver.deliver = held.wait
  const running = run()
  await held.reached
  await post('credentials', { credentials: { token: 'new' } })
  receiver.deliver = () => accepted
  held.open(notTaken('needs_correction'))
  await running
  expect(await status()).toMatchObject({ accepted: 1, condition: 'delivering' })
})

test('one poison item does not condemn its batch', async () => {
  const { receiver, run, status } = await given('batcher', 200)
  const stored = []
  receiver.batch = (items) => {
    if (items.some((it) => tokensOf(it) === 137)) return notTaken('permanent')
    stored.push(...items.map(tokensOf))
    return accepted
  }
  await run()
  expect(await status()).toMatchObject({ accepted: 199, rejected: 1 })
  expect(stored.sort((a, b) => a - b)).toEqual(range(200).filter((tokens) => tokens !== 137))
})

test('Langfuse gets each span once through a proxy with a low limit, and only the span that it refuses is rejected', async () => {
  const langfuse = await givenLangfuse({ lagMs: 0, maxBytes: 10_000 })
  const answer = { status: 400, body: { error: 'Invalid OTel trace' } }
  langfuse.chooseFault = ({ body }) => (body.includes('poison') ? { answer } : undefined)
  const { id, credentials } = langfuse.project
  const project = await world.project([...numbered(20), usage(99, { model: 'poison' }), ...numbered(10, 21)])
  const address = { endpoint: langfuse.url, externalProject: id, credentials }
  const { run, status } = await world.destination('langfuse', [project], address)
  await run()
  expect(langfuse.project.spans.map(({ usageDetails }) => usageDetails.input).sort((a, b) => a - b)).toEqual(range(30))
  expect(await status()).toMatchObject({
    accepted: 30,
    rejected: 1,
    concerns: [{ kind: 'rejected', code: 'http_400' }],
  })
})

test('an item that is always put off holds up no other', async () => {
  const { receiver, run, status } = await given('stock', 50)
  receiver.deliver = (it) => (tokensOf(it) === 1 ? notTaken('retryable') : accepted)
  await run(10 * second)
  expect(await status()).toMatchObject({ accepted: 49, pending: 1 })
})

describe('reading back', () => {
  test.each(['reader', 'batcher'])('by a %s goes on for hours, and never resends', async (exporter) => {
    const { receiver, run, status } = await given(exporter, 3)
    const [sentAt, found] = [world.time, ['present', 'mismatch', 'not_found_yet']]
    receiver.deliver = (it) => (tokensOf(it) === 1 ? uncertain : accepted)
    receiver.confirm = (it) => ({ status: world.time < sentAt + 20 * hour ? 'not_found_yet' : found[tokensOf(it) - 1] })
    await run(3 * day)
    expect(await status()).toMatchObject({ confirmed: 1, accepted: 2, mismatched: 1 })
    expect(receiver.tokens()).toEqual([1, 2, 3])
    const calls = receiver.calls.length
    await run(day)
    expect(receiver.calls).toHaveLength(calls)
  })

  test("keeps within the package's read limit", async () => {
    await world.install(
      relayPackage('frugal', ['deliver', 'confirmBatch'], [], { confirmBatch: 10, readsPerMinute: 6 }),
    )
    const { receiver, run, status } = await given('frugal', 100)
    receiver.confirm = () => ({ status: 'present' })
    await run(minute)
    expect(await status()).toMatchObject({ confirmed: 60, accepted: 40 })
  })

  test('comes before a resend, which sends only what a good read does not find', async () => {
    const { receiver, run, status, post } = await given('batcher', 3)
    receiver.deliver = () => uncertain
    await run()
    receiver.deliver = () => accepted
    receiver.confirm = () => ({ status: 'not_found_yet', lookupFailed: true })
    expect(await post('resend')).toEqual({ resending: 3 })
    await run(minute)
    expect(receiver.tokens()).toEqual([1, 2, 3])
    receiver.confirm = (it) => ({ status: ['present', 'mismatch', 'not_found_yet'][tokensOf(it) - 1] })
    await run(minute)
    expect(receiver.tokens()).toEqual([1, 2, 3, 3])
    expect(await status()).toMatchObject({ confirmed: 1, unconfirmed: 1, accepted: 1, resendable: 0 })
  })
})

describe('several sidecars', () => {
  test('send each item once', async () => {
    const { id, receiver, run, status } = await given('stock', 400)
    await Promise.all([run(), driverOf(world, id).run(), driverOf(world, id).run()])
    expect(receiver.tokens()).toEqual(range(400))
    expect(await status()).toMatchObject({ accepted: 400 })
  })

  test("leave a lost one's items unconfirmed within a minute, and go on with the rest", async () => {
    const { id, receiver, worker, status } = await given('stock', 20)
    const held = gate()
    receiver.deliver = held.wait
    const lost = worker.step().then(() => worker.step())
    await expect.poll(() => receiver.offered.length).toBe(16)
    receiver.deliver = () => accepted
    await driverOf(world, id).run(minute)
    held.open(notTaken('retryable'))
    await lost
    expect(await status()).toMatchObject({ unconfirmed: 16, accepted: 4 })
    expect(receiver.tokens()).toEqual(range(20))
  })
})

test('whatever a destination answers, an item is offered again only after a certain "not taken"', async () => {
  const answers = [accepted, uncertain, notTaken('retryable'), notTaken('needs_correction'), notTaken('permanent'), {}]
  const stateAfter = ['accepted', 'unconfirmed', undefined, undefined, 'rejected', 'unconfirmed']
  const scripts = fc.array(fc.oneof(fc.constant(0), fc.nat(5)), { minLength: 20, maxLength: 60 })
  const property = fc.asyncProperty(fc.constantFrom('stock', 'batcher'), scripts, async (exporter, script) => {
    const { receiver, run, status, post, worker } = await given(exporter, 40)
    const [left, final, twice] = [[...script], new Map(), []]
    receiver.deliver = (it) => {
      const answer = left.shift() ?? 0
      if (final.has(it.observationId)) twice.push(it)
      if (stateAfter[answer]) final.set(it.observationId, stateAfter[answer])
      return answers[answer]
    }
    while (final.size < 40) {
      await run(5 * second)
      await post('resume')
    }
    const count = (state) => [...final.values()].filter((it) => it === state).length
    const [sent, unsure, refused] = ['accepted', 'unconfirmed', 'rejected'].map(count)
    expect(await status()).toMatchObject({ pending: 0, accepted: sent, unconfirmed: unsure, rejected: refused })
    expect(twice).toEqual([])
    await worker.close()
  })
  await fc.assert(property, { numRuns: 6 })
}, 180_000)

test("a block's payload goes once its items are settled everywhere, and a later destination gets the same", async () => {
  const project = await world.project(numbered(2))
  const kept = async () => {
    await prunePayloads(world.sql)
    return (await world.sql`select from export_payloads join projects using (generation) where id = ${project.id}`)
      .length
  }
  const [first, second] = [await world.destination('stock', [project]), await world.destination('reader', [project])]
  await second.queue()
  await first.run()
  expect(await kept()).toBe(1)
  await second.run(minute)
  expect(await kept()).toBe(1)
  second.receiver.confirm = () => ({ status: 'present' })
  await second.run(hour)
  expect(await kept()).toBe(0)

  const later = await world.destination('stock', [project])
  await later.queue()
  // Pruning can come between another destination's look for a payload and its adding of the entries.
  await world.sql`delete from export_payloads where generation = (select generation from projects where id = ${project.id})`
  await Promise.all([later.run(), first.run()])
  expect(later.receiver.offered).toEqual(first.receiver.offered)
  expect(first.receiver.tokens()).toEqual([1, 2])
})
