import { gzipSync } from 'node:zlib'
import { LangfuseOtelSpanAttributes as Names } from '@langfuse/core'
import { createObservationAttributes } from '@langfuse/tracing'
import { describe, expect, test } from 'vitest'
import { allFields, givenLangfuse, officialApi } from './given.ts'

const noRetries = { maxRetries: 0 }
const start = Date.parse('2026-09-21T14:13:21.000Z')

function span(id, attributes = {}, at = start) {
  return {
    traceId: 'a'.repeat(32),
    spanId: id,
    name: 'step',
    startTimeUnixNano: `${at}999999`,
    attributes: Object.entries(attributes).map(([key, stringValue]) => ({ key, value: { stringValue } })),
  }
}

function generation(id, given) {
  return span(id, createObservationAttributes('generation', given))
}

function batch(...spans) {
  return JSON.stringify({ resourceSpans: [{ scopeSpans: [{ scope: { name: 'test' }, spans }] }] })
}

function post(langfuse, body, { headers, secretKey = langfuse.project.secretKey, signal } = {}) {
  return fetch(`${langfuse.url}/api/public/otel/v1/traces`, {
    method: 'POST',
    redirect: 'manual',
    headers: { authorization: `Basic ${btoa(`any:${secretKey}`)}`, 'content-type': 'application/json', ...headers },
    body,
    signal,
  })
}

async function read(langfuse, query) {
  return (await officialApi(langfuse).observations.getMany({ fields: allFields, ...query }, noRetries)).data
}

const ids = (rows) => rows.map(({ id }) => id)
const idFilter = (value) => JSON.stringify([{ type: 'stringOptions', column: 'id', operator: 'any of', value }])

test('each version serves its own read route, under a base path', async () => {
  const v4 = officialApi(await givenLangfuse({ basePath: '/lf' }))
  const v3 = officialApi(await givenLangfuse({ version: 3 }))
  expect(await v4.health.health()).toEqual({ status: 'OK', version: '4.16.0' })
  expect(await v4.observations.getMany()).toEqual({ data: [], meta: {} })
  expect(await v3.legacy.observationsV1.getMany()).toMatchObject({ data: [], meta: { page: 1, totalPages: 0 } })
  const jsonNotFound = { statusCode: 404, body: { message: expect.any(String) } }
  await expect(v4.legacy.observationsV1.getMany()).rejects.toMatchObject(jsonNotFound)
  await expect(v3.observations.getMany()).rejects.toMatchObject(jsonNotFound)
})

test('the secret alone selects the project', async () => {
  const langfuse = await givenLangfuse({ lagMs: 0 })
  const other = langfuse.addProject('Other')
  await post(langfuse, batch(span('1')), other)
  const api = officialApi(langfuse, { publicKey: 'wrong', secretKey: other.secretKey })
  expect((await api.projects.get()).data).toMatchObject([{ id: other.id, name: 'Other' }])
  expect(ids((await api.observations.getMany()).data)).toEqual(['1'])
  expect(await read(langfuse)).toEqual([])
  const stranger = officialApi(langfuse, { publicKey: other.publicKey, secretKey: 'wrong' })
  await expect(stranger.projects.get()).rejects.toMatchObject({ statusCode: 401 })
})

test('a send is checked for its key, the rate limit, suspension, its body and its version, in that order', async () => {
  const langfuse = await givenLangfuse()
  const headers = { 'x-langfuse-ingestion-version': '5' }
  langfuse.suspended = true
  langfuse.failNext('send', { answer: 'rateLimited' }, { answer: 'rateLimited' })
  expect((await post(langfuse, '{', { headers, secretKey: 'wrong' })).status).toBe(401)
  const limited = await post(langfuse, '{', { headers })
  expect([limited.status, limited.headers.get('retry-after')]).toEqual([429, '1'])
  expect(await (await post(langfuse, '{', { headers })).json()).toMatchObject({ error: 'ForbiddenError' })
  expect(await read(langfuse)).toEqual([])
  langfuse.suspended = false
  expect(await (await post(langfuse, '{', { headers })).json()).toEqual({ error: expect.stringMatching(/parse/) })
  expect(await (await post(langfuse, batch(span('1')), { headers })).json()).toEqual({ error: 'Unsupported version' })
  expect(await (await post(langfuse, '{"resource_spans":[{}]}')).json()).toEqual({})
  expect(langfuse.project.spans).toEqual([])
})

test('a span without an id is refused by v4 and swallowed by v3', async () => {
  expect((await post(await givenLangfuse(), batch(span('')))).status).toBe(400)
  expect((await post(await givenLangfuse({ version: 3 }), batch(span('')))).status).toBe(200)
})

test('a batch can be read only once the clock has moved, and then perhaps in parts', async () => {
  const langfuse = await givenLangfuse()
  const body = gzipSync(batch(span('1'), span('2')))
  const reply = await post(langfuse, body, { headers: { 'content-encoding': 'gzip' } })
  expect(await reply.json()).toMatchObject({ name: 'otel-ingestion-job' })
  expect(langfuse.requests).toMatchObject([{ kind: 'send', body }])
  langfuse.advance({ ms: 4999 })
  expect(await read(langfuse)).toHaveLength(0)
  langfuse.advance({ atMost: 1 })
  expect(await read(langfuse)).toHaveLength(1)
  langfuse.advance()
  expect(await read(langfuse)).toHaveLength(2)
})

test('a batch can be accepted and lost, and always is for an attribute without a value', async () => {
  const langfuse = await givenLangfuse()
  langfuse.failNext('send', { answer: 'lose' })
  const valueless = { ...span('3'), attributes: [{ key: 'a' }] }
  for (const body of [batch(span('1')), batch(span('2'), valueless)]) {
    expect(await (await post(langfuse, body)).json()).toMatchObject({ name: 'otel-ingestion-job' })
  }
  expect(langfuse.project.spans).toEqual([])
})

describe.each([true, false])('a fault, after storing: %s', (afterStoring) => {
  test.each([
    ['serverError', 500],
    ['gatewayTimeout', 504],
    ['reset', 'ECONNRESET'],
  ])('%s', async (answer, seen) => {
    const langfuse = await givenLangfuse()
    langfuse.failNext('send', { answer, afterStoring })
    const reply = await post(langfuse, batch(span('1'))).catch((error) => ({ status: error.cause.code }))
    expect([reply.status, langfuse.project.spans.length]).toEqual([seen, Number(afterStoring)])
  })

  test('hang', async () => {
    const langfuse = await givenLangfuse()
    langfuse.failNext('send', { answer: 'hang', afterStoring })
    const outcome = post(langfuse, batch(span('1'))).catch(() => 'never answered')
    await expect.poll(() => langfuse.requests).toHaveLength(1)
    await langfuse.close()
    expect([await outcome, langfuse.project.spans.length]).toEqual(['never answered', Number(afterStoring)])
  })
})

test('a proxy can refuse a large body, redirect, show a login page or be down', async () => {
  const langfuse = await givenLangfuse({ maxBytes: 500 })
  expect((await post(langfuse, batch(span('1', { long: 'x'.repeat(500) })))).status).toBe(413)
  langfuse.failNext('send', { answer: 'redirect' }, { answer: 'loginPage' })
  expect((await post(langfuse, batch(span('1')))).status).toBe(307)
  expect(await (await post(langfuse, batch(span('1')))).text()).toMatch(/^<!doctype html>/)
  await langfuse.close()
  await expect(post(langfuse, batch(span('1')))).rejects.toThrow()
  await langfuse.listen()
  await expect.poll(async () => (await read(langfuse)).length).toBe(0)
})

test.each([
  [4, 2],
  [3, 1],
])('on v%i a span sent twice is held %i times', async (version, copies) => {
  const langfuse = await givenLangfuse({ version, lagMs: 0 })
  await post(langfuse, batch(span('1')))
  await post(langfuse, batch(span('1')))
  expect(langfuse.project.spans).toHaveLength(copies)
})

test("attributes as Langfuse's own library writes them become an observation", async () => {
  const langfuse = await givenLangfuse({ lagMs: 0 })
  const attributes = createObservationAttributes('generation', {
    model: 'claude-sonnet-4-6',
    level: 'WARNING',
    statusMessage: 'slow',
    usageDetails: { input: 200, input_cached_tokens: 800, output: 50, negative: -1, fraction: 0.5 },
    costDetails: { total: 0.00159 },
    metadata: { digits: '123', word: 'w', long: 'x'.repeat(300), shared: 'span' },
  })
  const context = {
    [Names.TRACE_COMPAT_SESSION_ID]: 's_1',
    [Names.TRACE_COMPAT_USER_ID]: 'u_1',
    [Names.ENVIRONMENT]: 'Production',
    [`${Names.TRACE_METADATA}.shared`]: 'trace',
  }
  await post(langfuse, batch(span('1', { ...attributes, ...context, other: 'o' })))
  const [row] = await read(langfuse)
  expect(row).toMatchObject({
    type: 'GENERATION',
    level: 'WARNING',
    statusMessage: 'slow',
    model: 'claude-sonnet-4-6',
    totalCost: 0.00159,
    sessionId: 's_1',
    userId: 'u_1',
    environment: 'production',
    parentObservationId: null,
    startTime: '2026-09-21T14:13:21.000Z',
    endTime: '2026-09-21T14:13:21.000Z',
    metadata: { digits: 123, word: 'w', long: 'x'.repeat(200), shared: 'trace', 'attributes.other': 'o' },
  })
  expect(row.usageDetails).toEqual({ input: 200, input_cached_tokens: 800, output: 50, total: 1050 })
  expect((await read(langfuse, { fields: undefined }))[0]).not.toHaveProperty('usageDetails')
})

test.each([
  ['a known model without a cost gets an estimate', 'claude-sonnet-4-6', undefined, { input: 0.003, total: 0.003 }],
  ['so it does with a total of null', 'claude-sonnet-4-6', { total: null }, { input: 0.003, total: 0.003 }],
  ['a cost of zero stays', 'claude-sonnet-4-6', { total: 0 }, { total: 0 }],
  ['a prefix defeats the estimate', 'unpriced:claude-sonnet-4-6', undefined, {}],
  ['input and output are summed', 'm', { input: 1, output: 2 }, { input: 1, output: 2, total: 3 }],
  ['other parts are not', 'm', { input: 1, cache: 2 }, { input: 1, cache: 2 }],
  ['a million is clamped', 'm', { total: 1e6 }, { total: 999999.999999 }],
])('cost: %s', async (_, model, costDetails, held) => {
  const langfuse = await givenLangfuse({ lagMs: 0 })
  await post(langfuse, batch(generation('1', { model, costDetails, usageDetails: { input: 1000 } })))
  const [row] = await read(langfuse)
  expect([row.costDetails, row.totalCost]).toEqual([held, held.total ?? 0])
})

test('v4 reads by id and time, newest first, a page at a time', async () => {
  const langfuse = await givenLangfuse({ lagMs: 0 })
  await post(langfuse, batch(...[0, 1, 2].map((n) => span(`${n}`, {}, start + n))))
  const [fromStartTime, toStartTime] = [start + 1, start + 2].map((time) => new Date(time).toISOString())
  expect(ids(await read(langfuse, { filter: idFilter(['0', '2']) }))).toEqual(['2', '0'])
  expect(ids(await read(langfuse, { fromStartTime, toStartTime }))).toEqual(['1'])
  const { observations } = officialApi(langfuse)
  const { cursor } = (await observations.getMany({ limit: 2 })).meta
  const last = await observations.getMany({ limit: 2, cursor })
  expect([ids(last.data), last.meta]).toEqual([['0'], {}])
  await expect(read(langfuse, { limit: 1001 })).rejects.toMatchObject({ statusCode: 400 })
})

test('v3 numbers its pages, nests what it adds to metadata, and may ignore the filter', async () => {
  const langfuse = await givenLangfuse({ version: 3, lagMs: 0, ignoresFilter: true })
  await post(langfuse, batch(...[0, 1, 2].map((n) => span(`${n}`, { other: 'o' }, start + n))))
  const { observationsV1 } = officialApi(langfuse).legacy
  const { data, meta } = await observationsV1.getMany({ limit: 2, page: 2, filter: idFilter(['1']) })
  expect(meta).toEqual({ page: 2, limit: 2, totalItems: 3, totalPages: 2 })
  expect(data).toMatchObject([{ id: '0', calculatedTotalCost: 0, metadata: { attributes: { other: 'o' } } }])
  expect(data[0]).not.toHaveProperty('sessionId')
  await expect(observationsV1.getMany({ limit: 101 })).rejects.toMatchObject({ statusCode: 400 })
})

test('a plan with a window hides older spans', async () => {
  const langfuse = await givenLangfuse({ lagMs: 0, hidesAfterDays: 30 })
  await post(langfuse, batch(span('old', {}, Date.now() - 31 * 86_400_000), span('new', {}, Date.now())))
  expect(ids(await read(langfuse))).toEqual(['new'])
})
