import { cpSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { JsonTraceSerializer } from '@opentelemetry/otlp-transformer'
import { describe, expect, test, vi } from 'vitest'
import { encodeJson } from '../../langfuse-exporter/otlp/json.ts'
import { check, deliver, deliverBatch } from '../../otlp-exporter/exporter.ts'
import { toSdkSpans } from '../../otlp-exporter/protobuf.ts'
import { toSpan } from '../../otlp-exporter/span.ts'
import { callAsWld } from '../langfuse/given.ts'
import { newRef, observed, samples, usage, usages } from '../langfuse/observations.ts'
import { tempFolder } from '../support/cleanup.ts'
import { partly, protobuf, startOtlpReceiver } from './receiver.ts'

const contextFor = ({ url }, changes) => ({
  endpoint: url,
  externalProject: 'agents',
  credentials: {},
  deadline: Date.now() + 30_000,
  ...changes,
})
const accepted = { outcome: 'accepted', code: 'otlp_success' }
const uncertain = (code) => ({ outcome: 'uncertain', code })
const refused = (retry, code, extra) => ({ outcome: 'not_accepted', retry, code, ...extra })

async function spansOf(...observations) {
  const receiver = await startOtlpReceiver()
  expect(await deliverBatch(observations, contextFor(receiver))).toEqual(observations.map(() => accepted))
  return receiver.spans
}

describe('a span', () => {
  test("of a request has the conventions' names, and its input includes the cache", async () => {
    const times = { startedAt: '2026-09-21T14:13:21.001Z', endedAt: '2026-09-21T14:13:24.500Z' }
    const counts = { cacheReadTokens: 800, cacheWriteTokens: 90, reasoningTokens: 2, costAmount: 0.00159 }
    const request = usage({ provider: 'amazon-bedrock', costSource: 'reported', ...times, ...counts })
    const [span] = await spansOf(request)
    expect(span).toMatchObject({
      name: 'chat claude-sonnet-4-6',
      kind: 3,
      startTimeUnixNano: '1790000001001000000',
      endTimeUnixNano: '1790000004500000000',
      resource: { 'service.name': 'agents' },
    })
    expect(span.attributes).toEqual({
      'gen_ai.operation.name': 'chat',
      'gen_ai.provider.name': 'aws.bedrock',
      'gen_ai.request.model': 'claude-sonnet-4-6',
      'gen_ai.conversation.id': request.sessionRef,
      'gen_ai.usage.input_tokens': 900,
      'gen_ai.usage.cache_read.input_tokens': 800,
      'gen_ai.usage.cache_creation.input_tokens': 90,
      'gen_ai.usage.output_tokens': 5,
      'gen_ai.usage.reasoning.output_tokens': 2,
      'user.hash': request.ownerRef,
      'planhouse.cost_usd': 0.00159,
      'planhouse.cost_source': 'reported',
      'planhouse.project_ref': request.projectRef,
      'planhouse.execution_ref': request.executionRef,
    })
  })

  test.each(['includes_cache', 'unknown'])('adds no cache to an input whose basis is %s', async (inputCacheBasis) => {
    const [span] = await spansOf(usage({ inputTokens: 1000, cacheReadTokens: 800, inputCacheBasis }))
    expect(span.attributes['gen_ai.usage.input_tokens']).toBe(1000)
  })

  test('leaves out what was not measured, and keeps a true zero', async () => {
    const nothing = usage({ inputTokens: null, outputTokens: null, costAmount: 0, costSource: 'unavailable' })
    const [unmeasured, free] = await spansOf(nothing, usage({ outputTokens: 0, costAmount: 0 }))
    expect(Object.keys(unmeasured.attributes).filter((name) => /tokens|usd/.test(name))).toEqual([])
    expect(free.attributes).toMatchObject({ 'gen_ai.usage.output_tokens': 0, 'planhouse.cost_usd': 0 })
  })

  test('is in the trace of its execution, beneath it', async () => {
    const [request, tool, execution, other] = await spansOf(
      usage(),
      observed('tool_call_finished', { toolName: 'bash', outcome: 'error', reason: 'returned_error', durationMs: 5 }),
      observed('execution_finished', { outcome: 'succeeded', elapsedMs: 1000, coverage: { usage: 'partial' } }),
      usage({}, { executionRef: newRef() }),
    )
    const beneath = { traceId: execution.traceId, parentSpanId: execution.spanId }
    expect(execution).toMatchObject({ name: 'invoke_agent', parentSpanId: '', status: { code: 0 } })
    expect(execution.attributes['planhouse.coverage_usage']).toBe('partial')
    expect(request).toMatchObject(beneath)
    expect(tool).toMatchObject({ ...beneath, name: 'execute_tool bash', status: { code: 2 } })
    expect(tool.attributes).toMatchObject({ 'gen_ai.tool.name': 'bash', 'error.type': 'returned_error' })
    expect(other.traceId).not.toBe(execution.traceId)
  })

  test('is made for each sample of the contract, with an id of its own', async () => {
    expect(new Set((await spansOf(...samples)).map(({ spanId }) => spanId)).size).toBe(samples.length)
  })

  test("is written as JSON, for Langfuse, just as OpenTelemetry's serializer writes it", () => {
    const spans = samples.map(toSpan)
    spans[0].attributes.push(['tags', ['a', 'a "b"\n']])
    const withoutDefaults = (key, value) => {
      const isDefault = key === 'status' ? !value.code : key === 'flags' || /^(dropped|events|links)/.test(key)
      return isDefault ? undefined : value
    }
    const official = Buffer.from(JsonTraceSerializer.serializeRequest(toSdkSpans(spans, 'agents')))
    expect(JSON.parse(encodeJson(spans, 'agents'))).toEqual(JSON.parse(official, withoutDefaults))
  })
})

describe('a request', () => {
  test.each([
    ['', '/v1/traces'],
    ['otlp/', '/otlp/v1/traces'],
    ['v1/traces', '/v1/traces'],
    ['otlp/v1/traces/?tenant=a', '/otlp/v1/traces?tenant=a'],
  ])('for the endpoint /%s goes to %s as protobuf', async (path, url) => {
    const receiver = await startOtlpReceiver()
    await deliver(usage(), contextFor(receiver, { endpoint: receiver.url + path }))
    expect(receiver.requests).toMatchObject([{ url, headers: protobuf }])
  })

  test.each([
    ['Authorization=Basic%20YTpi==, x-team = a%2Cb,', { authorization: 'Basic YTpi==', 'x-team': 'a,b' }],
    ['Authorization: Bearer a=b', { authorization: 'Bearer a=b' }],
    ['Content-Type=text/plain', protobuf],
  ])('carries the headers %s', async (headers, sent) => {
    const receiver = await startOtlpReceiver()
    await deliver(usage(), contextFor(receiver, { credentials: { headers } }))
    expect(receiver.requests).toMatchObject([{ headers: sent }])
  })

  test.each(['only-a-key', 'a b=c', 'a=%0Ab', 'a=100%', 'a=é', 'Transfer-Encoding=chunked'])(
    'is not made with the headers %s',
    async (headers) => {
      const receiver = await startOtlpReceiver()
      const result = await deliver(usage(), contextFor(receiver, { credentials: { headers } }))
      expect([result, receiver.requests]).toEqual([refused('needs_correction', 'invalid_headers'), []])
    },
  )

  test('stays under 1 MB, and none follows one that may have been stored', async () => {
    const receiver = await startOtlpReceiver()
    receiver.answer = () => (receiver.requests.length === 2 ? { status: 500 } : undefined)
    const large = usages(700).map((it) => ({ ...it, projectName: 'x'.repeat(5000) }))
    const results = await deliverBatch(large, contextFor(receiver))
    const [first, second, ...later] = receiver.requests
    expect([first.size < 1e6, later]).toEqual([true, []])
    expect(results).toEqual([
      ...first.spans.map(() => accepted),
      ...second.spans.map(() => uncertain('http_500')),
      ...large.slice(first.spans.length + second.spans.length).map(() => refused('retryable', 'held_back')),
    ])
  })
})

test('no request starts in the second half of a call, where the deadline could cut it off', async () => {
  const receiver = await startOtlpReceiver()
  const context = contextFor(receiver)
  receiver.answer = () => void vi.spyOn(Date, 'now').mockReturnValue(context.deadline - 10_000)
  const results = await deliverBatch(usages(301), context).finally(() => vi.restoreAllMocks())
  expect(results).toEqual([...Array(300).fill(accepted), refused('retryable', 'deadline_before_send')])
})

describe('a reply', () => {
  const json = { 'content-type': 'application/json' }
  test.each([
    ['without a body', { status: 202 }, accepted],
    ['with an empty partial success', partly({}), accepted],
    ['with a warning', partly({ errorMessage: 'Deprecated' }), { outcome: 'accepted', code: 'otlp_warning' }],
    ['that rejects some spans', partly({ rejectedSpans: 1 }), uncertain('otlp_partial')],
    ['that rejects all', partly({ rejectedSpans: 2 }), refused('permanent', 'otlp_rejected')],
    ['in JSON', { headers: json, body: '{"partialSuccess":{"rejectedSpans":"1"}}' }, uncertain('otlp_partial')],
    ['in other JSON', { headers: json, body: '{"signIn":true}' }, uncertain('ambiguous_response')],
    ['that is a page', { headers: { 'content-type': 'text/html' }, body: '<p>' }, uncertain('ambiguous_response')],
    ['that is cut short', { headers: protobuf, body: Buffer.of(10, 9, 8) }, uncertain('ambiguous_response')],
    ['308', { status: 308, headers: { location: '/else' } }, refused('needs_correction', 'http_308')],
    ['400', { status: 400, headers: protobuf }, refused('permanent', 'http_400', { asGroup: true })],
    [
      "400 of a proxy's",
      { status: 400, headers: { 'content-type': 'text/html' } },
      refused('needs_correction', 'http_400'),
    ],
    ['401', { status: 401 }, refused('needs_correction', 'http_401')],
    ['413', { status: 413 }, refused('permanent', 'http_413', { asGroup: true })],
    ['429', { status: 429, headers: { 'retry-after': '7' } }, refused('retryable', 'http_429', { retryAfterMs: 7000 })],
    [
      '503 with a wait',
      { status: 503, headers: { 'retry-after': '7' } },
      refused('retryable', 'http_503', { retryAfterMs: 7000 }),
    ],
    ["503 of a collector's", { status: 503, headers: protobuf }, refused('retryable', 'http_503')],
    ["503 that may be a proxy's", { status: 503 }, uncertain('http_503')],
    ['502', { status: 502 }, uncertain('http_502')],
    ['504', { status: 504, headers: { 'retry-after': '7' } }, uncertain('http_504')],
    ['that never comes', 'reset', uncertain('transport_or_response_failure')],
  ])('%s has its result, after one request', async (_what, answer, result) => {
    const receiver = await startOtlpReceiver()
    receiver.answer = () => answer
    expect(await deliverBatch(usages(2), contextFor(receiver))).toEqual([result, result])
    expect(receiver.requests).toHaveLength(1)
  })

  test('may give its wait as a date', async () => {
    const receiver = await startOtlpReceiver()
    receiver.answer = () => ({ status: 429, headers: { 'retry-after': new Date(Date.now() + 600_000).toUTCString() } })
    expect((await deliver(usage(), contextFor(receiver))).retryAfterMs / 60_000).toBeCloseTo(10, 0)
  })

  test.each([
    [undefined, { ok: true }],
    [{ status: 400, headers: protobuf }, { ok: true }],
    [{ status: 401 }, { ok: false, code: 'http_401' }],
    [
      { status: 429, headers: { 'retry-after': '7' } },
      { ok: false, code: 'http_429', retryAfterMs: 7000 },
    ],
    [{ headers: { 'content-type': 'text/html' } }, { ok: false, code: 'not_otlp' }],
  ])('%j to a check, which sends no span, gives %j', async (answer, result) => {
    const receiver = await startOtlpReceiver()
    receiver.answer = () => answer
    expect(await check(contextFor(receiver))).toEqual(result)
    expect(receiver.requests).toMatchObject([{ spans: [] }])
  })
})

test('the built package works as wld calls it, far from Planhouse and its dependencies', async () => {
  const folder = tempFolder()
  cpSync(new URL('../../dist/otlp-exporter', import.meta.url), folder, { recursive: true })
  const { wld, dependencies } = JSON.parse(readFileSync(join(folder, 'package.json'), 'utf8'))
  expect([wld.metricsExporter.contract, wld.metricsExporter.id, dependencies]).toEqual([1, 'otlp', undefined])
  const receiver = await startOtlpReceiver()
  const entry = join(folder, wld.metricsExporter.entry)
  expect(await callAsWld(entry, 'deliver', usage(), contextFor(receiver))).toEqual(accepted)
  expect(receiver.tokens()).toBe(15)
})
