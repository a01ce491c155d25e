import { LangfuseOtelSpanAttributes } from '@langfuse/core'
import fc from 'fast-check'
import { expect, test } from 'vitest'
import { confirmBatch, deliverBatch } from '../../langfuse-exporter/exporter.ts'
import { allFields, givenLangfuse, officialApi } from './given.ts'
import { contextFor, observed, samples, usage } from './observations.ts'

const langfuse = await givenLangfuse({ lagMs: 0 })

/** What Langfuse's own client reads for each observation, once it is delivered and confirmed. */
async function exported(...observations) {
  const { id, credentials } = langfuse.addProject('Fresh')
  const context = contextFor(langfuse, { externalProject: id, credentials })
  expect(await deliverBatch(observations, context)).toMatchObject(observations.map(() => ({ outcome: 'accepted' })))
  expect(await confirmBatch(observations, context)).toEqual(observations.map(() => ({ status: 'present' })))
  const { data } = await officialApi(langfuse, credentials).observations.getMany({ fields: allFields, limit: 1000 })
  return observations.map(({ observationId }) => data.find((row) => row.metadata.record_ref === `r_${observationId}`))
}

const lasted = (row) => Date.parse(row.endTime) - Date.parse(row.startTime)
const cache = { inputTokens: 1000, cacheReadTokens: 600, cacheWriteTokens: 300, outputTokens: 50 }

test('input that includes the cache is split, so that no token counts twice', async () => {
  const [row] = await exported(usage({ ...cache, inputCacheBasis: 'includes_cache' }))
  const buckets = { input: 100, input_cached_tokens: 600, input_cache_creation: 300, output: 50 }
  expect(row.usageDetails).toEqual({ ...buckets, total: 1050 })
  expect(row.metadata).not.toHaveProperty('missing_buckets')
})

test('input that excludes the cache stays whole, and a missing bucket is named', async () => {
  const fields = { inputTokens: 5, cacheReadTokens: 9000, cacheWriteTokens: 120, outputTokens: null }
  const [row] = await exported(usage(fields))
  expect(row.usageDetails).toEqual({ input: 5, input_cached_tokens: 9000, input_cache_creation: 120, total: 9125 })
  expect(row.metadata.missing_buckets).toBe('output')
})

test('with an unknown cache basis, the cache counts go as metadata', async () => {
  const [row] = await exported(usage({ ...cache, inputCacheBasis: 'unknown' }))
  expect(row.usageDetails).toEqual({ input: 1000, output: 50, total: 1050 })
  expect(row.metadata).toMatchObject({ cache_read_tokens: 600, cache_write_tokens: 300 })
})

test('reasoning is taken out of the output', async () => {
  const [row] = await exported(usage({ outputTokens: 412, reasoningTokens: 120 }))
  expect(row.usageDetails).toEqual({ input: 10, output: 292, output_reasoning_tokens: 120, total: 422 })
})

test("whatever the counts, Langfuse's total is the report's", async () => {
  const tokens = fc.option(fc.nat(1000), { freq: 3 })
  const fields = fc.record({
    inputTokens: tokens,
    outputTokens: tokens,
    reasoningTokens: tokens,
    cacheReadTokens: tokens,
    cacheWriteTokens: tokens,
    inputCacheBasis: fc.constantFrom('includes_cache', 'excludes_cache', 'unknown', null),
    costAmount: fc.option(fc.double({ min: 0, max: 1e7, noNaN: true })),
  })
  const cases = fc.sample(fields, 300)
  const rows = await exported(...cases.map((it) => usage(it)))
  const reported = (it) =>
    it.inputTokens +
    it.outputTokens +
    (it.inputCacheBasis === 'excludes_cache' ? it.cacheReadTokens + it.cacheWriteTokens : 0)
  expect(rows.map((row) => row.usageDetails.total ?? 0)).toEqual(cases.map(reported))
})

test('a cost of zero is a cost', async () => {
  const [row] = await exported(usage({ costAmount: 0 }))
  expect([row.costDetails, row.model]).toEqual([{ total: 0 }, 'claude-sonnet-4-6'])
})

test.each([
  ['is null', { costAmount: null }],
  ['is in another currency', { costAmount: 2, costCurrency: 'EUR' }],
  ['has no source', { costAmount: 0, costSource: 'unavailable' }],
])('where the cost %s, Langfuse holds the tokens and guesses no price', async (_, fields) => {
  const [row] = await exported(usage(fields))
  expect([row.costDetails, row.usageDetails.total]).toEqual([{}, 15])
  expect(row).toMatchObject({ model: 'unpriced:claude-sonnet-4-6', metadata: { model: 'claude-sonnet-4-6' } })
})

test('what was not measured is not zero', async () => {
  const [row] = await exported(usage({ inputTokens: null, outputTokens: null, costAmount: null }))
  expect([row.usageDetails, row.costDetails]).toEqual([{}, {}])
})

test('an execution costs the sum of its calls, and has no usage of its own', async () => {
  const finish = observed('execution_finished', { outcome: 'succeeded', elapsedMs: 60_000 })
  const rows = await exported(finish, usage({ costAmount: 0.01 }), usage({ costAmount: 0.02 }))
  expect(new Set(rows.map((row) => row.traceId)).size).toBe(1)
  expect(rows.reduce((sum, row) => sum + row.totalCost, 0)).toBeCloseTo(0.03, 12)
  expect([rows[0].usageDetails, rows[0].costDetails]).toEqual([{}, {}])
})

test('a failed tool call has the level ERROR and a fixed code', async () => {
  const [worked, failed] = await exported(samples[1], samples[2])
  expect(worked).toMatchObject({ type: 'TOOL', level: 'DEFAULT', statusMessage: '' })
  expect(failed).toMatchObject({ level: 'ERROR', statusMessage: 'tool_call_failed', metadata: { tool_name: 'bash' } })
})

test('each execution is a trace with real durations, its generations and tools beneath it', async () => {
  const [call, read, bash, delegatedCall, delegated, root, ...events] = await exported(...samples)
  expect([call, read, bash, delegated, root].map(lasted)).toEqual([4150, 14, 8420, 41_000, 150_000])
  expect(root).toMatchObject({ type: 'SPAN', parentObservationId: null, endTime: samples[5].occurredAt })
  const { traceId, sessionId, userId, traceName, tags } = root
  for (const row of [call, read, bash]) {
    expect(row).toMatchObject({ parentObservationId: root.id, traceId, sessionId, userId, traceName, tags })
  }
  expect(delegated.traceId).not.toBe(traceId)
  expect(delegated.metadata.parent_execution_ref).toBe(root.metadata.execution_ref)
  expect(delegatedCall.parentObservationId).toBe(delegated.id)
  expect(events.map((row) => [row.type, lasted(row)])).toEqual(Array(5).fill(['EVENT', 0]))
})

test('a span never ends before it starts', async () => {
  const rows = await exported(
    usage({ startedAt: '2026-11-03T10:00:00.000Z', endedAt: '2026-11-03T09:00:00.000Z' }),
    observed('execution_finished', { elapsedMs: Number.MAX_SAFE_INTEGER }),
  )
  expect(rows.map(lasted)).toEqual([0, 0])
})

test('names go along where the host adds them, even one that reads as JSON', async () => {
  const [plain, named] = await exported(usage(), usage({}, { personName: 'Zoë "Z"', projectName: '1.50' }))
  expect([plain.userId, plain.tags]).toEqual([`u_${samples[0].ownerRef}`, ['planhouse']])
  expect([named.userId, named.tags]).toEqual(['Zoë "Z"', ['planhouse', 'project:1.50']])
})

test('a field that contract 1 gains later goes as metadata', async () => {
  const [row] = await exported(observed('validation_attempt', { newCount: 3, outcome: 'novel', gone: null }))
  expect(row).toMatchObject({ level: 'DEFAULT', metadata: { new_count: 3, outcome: 'novel' } })
  expect(row.metadata).not.toHaveProperty('gone')
})

test('a request has only attributes that Langfuse maps, no content, and no mark of an official SDK', async () => {
  await exported(...samples)
  const { headers, body } = langfuse.requests.findLast(({ kind }) => kind === 'send')
  const [{ scope, spans }] = JSON.parse(body).resourceSpans[0].scopeSpans
  expect(scope.name).toBe('planhouse')
  expect(Object.entries(headers).filter(([name]) => name.includes('langfuse'))).toEqual([
    ['x-langfuse-ingestion-version', '4'],
  ])
  const mapped = Object.values(LangfuseOtelSpanAttributes).filter((name) => !/input|output/.test(name))
  for (const { traceId, spanId, attributes, events } of spans) {
    expect([`${traceId} ${spanId}`, events]).toEqual([expect.stringMatching(/^[\da-f]{32} [\da-f]{16}$/), undefined])
    for (const { key } of attributes) expect(mapped).toContain(key.replace(/(?<=metadata)\.\w+$/, ''))
  }
})
