import { once } from 'node:events'
import { createServer } from 'node:net'
import { describe, expect, test, vi } from 'vitest'
import { check, deliver, deliverBatch } from '../../langfuse-exporter/exporter.ts'
import { atEnd } from '../support/cleanup.ts'
import { givenLangfuse } from './given.ts'
import { contextFor, usage, usages } from './observations.ts'

const accepted = { outcome: 'accepted', code: 'langfuse_queued' }
const uncertain = (code) => ({ outcome: 'uncertain', code })
const refused = (retry, code, retryAfterMs) => ({ outcome: 'not_accepted', retry, code, retryAfterMs })
const sends = (langfuse) => langfuse.requests.filter(({ kind }) => kind === 'send')

/** A double that has taken one item, so that the next request is a send and not the check of the keys. */
async function givenWorkingLangfuse(options) {
  const langfuse = await givenLangfuse(options)
  expect(await deliver(usage(), contextFor(langfuse))).toEqual(accepted)
  return langfuse
}

describe('a reply', () => {
  test.each([
    ['empty', uncertain('ambiguous_response')],
    ['loginPage', uncertain('ambiguous_response')],
    [{ status: 400, body: { error: 'Invalid OTel trace' } }, refused('permanent', 'http_400')],
    [{ status: 400, body: 'Plain HTTP was sent to an HTTPS port' }, refused('needs_correction', 'http_400')],
    ['unreadBody', refused('retryable', 'http_400')],
    ['slowBody', refused('retryable', 'http_408')],
    [{ status: 408, body: 'Request Timeout' }, uncertain('http_408')],
    ['badKey', refused('needs_correction', 'http_401')],
    ['wrongKindOfKey', refused('needs_correction', 'http_403')],
    ['suspended', refused('retryable', 'ingestion_suspended', 300_000)],
    ['noPage', refused('needs_correction', 'http_404')],
    [{ status: 405, body: 'Not Allowed' }, refused('needs_correction', 'http_405')],
    ['tooLarge', refused('permanent', 'http_413')],
    ['rateLimited', refused('retryable', 'http_429', 1000)],
    ['keyLookupDown', refused('retryable', 'http_503')],
    ['workerBusy', refused('retryable', 'http_503', 1000)],
    ['proxyUnavailable', uncertain('http_503')],
    ['serverError', uncertain('http_500')],
    ['badGateway', uncertain('http_502')],
    ['gatewayTimeout', uncertain('http_504')],
    ['redirect', refused('needs_correction', 'http_307')],
    [{ status: 303, body: '' }, uncertain('http_303')],
    ['reset', uncertain('transport_or_response_failure')],
  ])('%j gives %j, after one request', async (answer, result) => {
    const langfuse = await givenWorkingLangfuse()
    langfuse.requests.length = 0
    langfuse.failNext('send', { answer })
    expect(await deliver(usage(), contextFor(langfuse))).toEqual(result)
    expect(langfuse.requests).toHaveLength(1)
  })

  test('that never comes is uncertain, and the host hears so before its deadline', async () => {
    const langfuse = await givenWorkingLangfuse()
    langfuse.failNext('send', { answer: 'hang', afterStoring: true })
    const context = contextFor(langfuse, { deadline: Date.now() + 2500 })
    expect(await deliver(usage(), context)).toEqual(uncertain('transport_or_response_failure'))
  })
})

describe('it is certainly not taken', () => {
  test('when the connection is refused', async () => {
    const langfuse = await givenWorkingLangfuse()
    await langfuse.close()
    expect(await deliver(usage(), contextFor(langfuse))).toEqual(refused('retryable', 'connection_refused'))
    await langfuse.listen()
  })

  test('when the TLS handshake fails', async () => {
    const langfuse = await givenLangfuse()
    const hangsUp = createServer((socket) => socket.resume().end()).listen(0, '127.0.0.1')
    await once(hangsUp, 'listening')
    atEnd(() => hangsUp.close())
    for (const endpoint of [langfuse.url.replace('http', 'https'), `https://127.0.0.1:${hangsUp.address().port}`]) {
      expect(await deliver(usage(), contextFor(langfuse, { endpoint }))).toEqual(refused('retryable', 'tls_failure'))
    }
  })

  test.each([
    [{ code: 'ENOTFOUND' }, 'dns_failure'],
    [{ code: 'DEPTH_ZERO_SELF_SIGNED_CERT' }, 'tls_untrusted'],
    [{ code: 'EHOSTUNREACH', syscall: 'connect' }, 'connection_failed'],
  ])('when fetch fails with %j', async (cause, code) => {
    const langfuse = await givenWorkingLangfuse()
    vi.spyOn(globalThis, 'fetch').mockRejectedValueOnce(new TypeError('fetch failed', { cause }))
    expect(await deliver(usage(), contextFor(langfuse))).toEqual(refused('retryable', code))
  })

  test('when no time is left', async () => {
    const langfuse = await givenWorkingLangfuse()
    const context = contextFor(langfuse, { deadline: Date.now() + 500 })
    expect(await deliver(usage(), context)).toEqual(refused('retryable', 'deadline_before_send'))
    expect(sends(langfuse)).toHaveLength(1)
  })

  test('when the keys open another project', async () => {
    const langfuse = await givenWorkingLangfuse()
    const other = langfuse.addProject('Other')
    const context = contextFor(langfuse, { credentials: other.credentials })
    expect(await deliver(usage(), context)).toEqual(refused('needs_correction', 'wrong_project'))
    expect(other.spans).toEqual([])
    expect(await deliver(usage(), { ...context, externalProject: 'Other' })).toMatchObject({ code: 'wrong_project' })
    expect(await deliver(usage(), { ...context, externalProject: other.id })).toEqual(accepted)
  })

  test('when a key is missing, or the endpoint has a query', async () => {
    const langfuse = await givenLangfuse()
    for (const changes of [{ credentials: {} }, { endpoint: `${langfuse.url}/?a=1` }]) {
      const result = await deliver(usage(), contextFor(langfuse, changes))
      expect(result).toEqual(refused('needs_correction', 'invalid_configuration'))
    }
    expect(langfuse.requests).toEqual([])
  })
})

test.each(['', '/', '/api/public', '/api/public/otel', '/api/public/otel/', '/api/public/otel/v1/traces'])(
  'an endpoint that ends in "%s" leads to the right URL, under its base path',
  async (ending) => {
    const langfuse = await givenLangfuse({ basePath: '/lf' })
    expect(await deliver(usage(), contextFor(langfuse, { endpoint: langfuse.url + ending }))).toEqual(accepted)
    expect(sends(langfuse).map(({ url }) => url.pathname)).toEqual(['/lf/api/public/otel/v1/traces'])
  },
)

describe('a batch', () => {
  test('goes in requests of under 1 MB', async () => {
    const langfuse = await givenLangfuse()
    expect(await deliverBatch(usages(2000), contextFor(langfuse))).toEqual(Array(2000).fill(accepted))
    expect(Math.max(...sends(langfuse).map(({ body }) => body.length))).toBeLessThan(1_000_000)
    expect(langfuse.project.tokens).toBe(2000 * 15)
  })

  test('that Langfuse refuses is reported as one group, without an item that makes no span', async () => {
    const langfuse = await givenLangfuse()
    langfuse.failNext('send', { answer: { status: 400, body: { error: 'Invalid OTel trace' } } })
    const asGroup = { ...refused('permanent', 'http_400'), asGroup: true }
    const batch = [usage(), usage({}, { occurredAt: 'never' }), usage()]
    expect(await deliverBatch(batch, contextFor(langfuse))).toEqual([
      asGroup,
      refused('permanent', 'invalid_observation'),
      asGroup,
    ])
  })

  test('stops at the first uncertain request', async () => {
    const langfuse = await givenLangfuse()
    langfuse.failNext('send', { answer: 'serverError' })
    const results = await deliverBatch(usages(301), contextFor(langfuse))
    expect(results).toEqual([...Array(300).fill(uncertain('http_500')), refused('retryable', 'held_back')])
  })
})

describe('the connection test', () => {
  const opened = ({ id, name }) => ({ id, name })

  test.each([3, 4])('names the project on v%i, stores nothing, and repeated spends no read', async (version) => {
    const langfuse = await givenLangfuse({ version })
    expect(await check(contextFor(langfuse))).toEqual({ ok: true, project: opened(langfuse.project) })
    expect(langfuse.project.spans).toEqual([])
    langfuse.requests.length = 0
    await check(contextFor(langfuse))
    expect(langfuse.requests.map(({ kind }) => kind)).toEqual(['other', 'other', 'send'])
  })

  test('tells apart bad keys, another project, a wrong path, a sign-in page, ill health and suspension', async () => {
    const langfuse = await givenLangfuse()
    const other = langfuse.addProject('Other')
    const failure = async (changes) => (await check(contextFor(langfuse, changes))).code
    expect(await failure({ credentials: { secretKey: 'wrong' } })).toBe('http_401')
    expect(await check(contextFor(langfuse, { credentials: other.credentials }))).toEqual({
      ok: false,
      code: 'wrong_project',
      project: opened(other),
    })
    expect(await failure({ endpoint: `${langfuse.url}/elsewhere` })).toBe('http_404')
    langfuse.failNext('other', { answer: 'loginPage' }, { answer: 'loginPage' })
    expect(await failure()).toBe('not_langfuse')
    langfuse.failNext('other', { answer: 'proxyUnavailable' })
    expect(await failure()).toBe('http_503')
    langfuse.suspended = true
    expect(await failure()).toBe('ingestion_suspended')
  })
})
