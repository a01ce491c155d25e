import { describe, expect, test } from 'vitest'
import { clockedServer } from './support/clocked-server.ts'
import { create, newSpace, noise, outcomeOf, request, share, tally, times } from './support/requests.ts'
import { rawConnection, sqlOn } from './support/wires.ts'

// Only the header holds these addresses, which are reserved for documentation. Every request goes to loopback.
const from = (hops) => ({ 'x-forwarded-for': hops })
const refusal = (error, ...named) => ({ error, message: expect.stringMatching(named.join('.*')) })

const standard = await clockedServer()

describe('the creation guard', () => {
  test.each([
    ['192.168.1.20', '201'],
    ['100.101.102.103', '201'],
    ['fd00::7', '201'],
    ['::ffff:10.0.0.7', '201'],
    ['10.0.0.7:4711', '201'],
    ['203.0.113.7', '403 creation_refused'],
    ['[2001:db8::7]:4711', '403 creation_refused'],
    ['203.0.113.7, 10.0.0.1', '403 creation_refused'],
    ['10.0.0.7, 203.0.113.7', '403 creation_refused'],
    ['unknown', '403 creation_refused'],
    ['10.7', '403 creation_refused'],
  ])('by default, a caller forwarded as "%s" gets %s', async (hops, outcome) => {
    expect(await outcomeOf(create(standard, newSpace(), from(hops)))).toBe(outcome)
  })

  test('names the address seen and the fix, on both routes', async () => {
    for (const path of ['/api/spaces', '/api/spaces/replay']) {
      const { body } = await request(standard.url + path, { body: newSpace(), headers: from('203.0.113.7') })
      expect(body).toMatchObject(refusal('creation_refused', '203.0.113.7', 'PLANHOUSE_CREATE_FROM'))
    }
  })

  test('does not stand between a link and its Plan', async () => {
    const { url, capability } = (await share(standard)).reviewer
    const sent = { capability, body: { ciphertext: 'x' }, headers: from('203.0.113.7') }
    expect(await outcomeOf(request(`${url}/comments`, sent))).toBe('201')
  })

  test("refuses a form on another site's page", async () => {
    const headers = { origin: 'https://site.example', 'content-type': 'text/plain' }
    expect(await outcomeOf(create(standard, newSpace(), headers))).toBe('403 creation_refused')
  })

  test('takes listed networks, or anywhere', async () => {
    const server = await clockedServer({ PLANHOUSE_CREATE_FROM: '203.0.113.0/24, 2001:db8::7' })
    const status = async (hops) => (await create(server, newSpace(), from(hops))).status
    expect(await Promise.all(['203.0.113.7', '2001:db8::7', '2001:db8::8', '10.0.0.7'].map(status))).toEqual([
      201, 201, 403, 403,
    ])
    await server.restart({ PLANHOUSE_CREATE_FROM: 'anywhere' })
    expect(await status('198.51.100.7')).toBe(201)
  })

  test('believes X-Forwarded-For only from a trusted proxy', async () => {
    const server = await clockedServer({ PLANHOUSE_CREATE_FROM: '10.0.0.0/8', PLANHOUSE_TRUSTED_PROXIES: 'none' })
    expect((await create(server, newSpace(), from('10.0.0.7'))).body).toMatchObject(
      refusal('creation_refused', '127.0.0.1'),
    )
  })
})

describe('the write rate', () => {
  test('stops one address for the rest of its minute, and never a read', async () => {
    const server = await clockedServer({ PLANHOUSE_WRITES_PER_MINUTE: '3' })
    const { url, capability } = (await share(server)).reviewer
    const write = (hops) => request(`${url}/comments`, { capability, body: { ciphertext: 'x' }, headers: from(hops) })
    // What a caller claims to the left of its own address buys it nothing.
    expect(tally(await times(5, (n) => write(`198.51.100.${n}, 203.0.113.7`)))).toEqual({
      201: 3,
      '429 rate_limited': 2,
    })
    server.pass(45_000)
    const { body, headers } = await write('203.0.113.7')
    expect(body).toMatchObject(refusal('rate_limited', '203.0.113.7', '3 writes', 'PLANHOUSE_WRITES_PER_MINUTE'))
    expect(headers.get('retry-after')).toBe('15')
    expect(await outcomeOf(request(url, { capability, headers: from('203.0.113.7') }))).toBe('200')
    expect(await outcomeOf(write('203.0.113.8'))).toBe('201')
    server.pass(15_000)
    expect(await outcomeOf(write('203.0.113.7'))).toBe('201')
    expect(tally(await times(4, (n) => write(`2001:db8::${n}`)))).toEqual({ 201: 3, '429 rate_limited': 1 })
  })

  test('counts new spaces too', async () => {
    const server = await clockedServer({ PLANHOUSE_WRITES_PER_MINUTE: '2' })
    expect(tally(await times(3, () => create(server)))).toEqual({ 201: 2, '429 rate_limited': 1 })
  })
})

describe('quotas', async () => {
  const server = await clockedServer({
    PLANHOUSE_MAX_REVISIONS_PER_SPACE: '3',
    PLANHOUSE_MAX_COMMENTS_PER_SPACE: '4',
    PLANHOUSE_MAX_SPACE_BYTES: '16384',
  })

  test('revisions a space', async () => {
    const { maintainer } = await share(server)
    const push = () => maintainer.post('/revisions', { payloadCiphertext: 'x' })
    expect(tally(await times(5, push))).toEqual({ 201: 2, '409 quota_exceeded': 3 })
    expect((await push()).body).toMatchObject(
      refusal('quota_exceeded', '3 revisions', 'PLANHOUSE_MAX_REVISIONS_PER_SPACE'),
    )
  })

  test('comments a space, of which a deleted one frees its place', async () => {
    const { maintainer } = await share(server)
    const post = () => maintainer.post('/comments', { ciphertext: 'x' })
    expect(tally(await times(9, post))).toEqual({ 201: 4, '409 quota_exceeded': 5 })
    expect((await post()).body).toMatchObject(
      refusal('quota_exceeded', '4 comments', 'PLANHOUSE_MAX_COMMENTS_PER_SPACE'),
    )
    await maintainer.post(`/comments/${(await maintainer.comments())[0].id}/delete`)
    expect(await outcomeOf(post())).toBe('201')
  })

  test('bytes a space, by every way in', async () => {
    const { maintainer } = await share(server, { payloadCiphertext: noise(10_000) })
    const { id } = await maintainer.comment({ authorSecret: 'mine' })
    const text = noise(5000)
    for (const reply of await Promise.all([
      create(server, newSpace({ payloadCiphertext: noise(16_384) })),
      create(server, newSpace({ planId: noise(8000), payloadCiphertext: noise(8000) })),
      maintainer.post('/revisions', { payloadCiphertext: text }),
      maintainer.post('/comments', { ciphertext: text }),
      maintainer.post(`/comments/${id}/edit`, { ciphertext: text, authorSecret: 'mine' }),
      maintainer.post('/links', { scope: 'reviewer', capabilityHash: 'x', labelCiphertext: text }),
    ])) {
      expect(reply.body).toMatchObject(refusal('quota_exceeded', '16 KiB', 'PLANHOUSE_MAX_SPACE_BYTES'))
    }
  })

  test('links a space', async () => {
    const { maintainer } = await share(await clockedServer())
    const add = (n) => maintainer.post('/links', { scope: 'reviewer', capabilityHash: `${n}`, labelCiphertext: 'x' })
    for (let n = 2; n < 500; n++) await add(n)
    expect((await add(500)).body).toMatchObject(refusal('quota_exceeded', '500 links'))
    expect((await maintainer.get('/changes')).body.links).toHaveLength(500)
  })

  test('bytes in all hold against writers at once, and unsharing makes room', async () => {
    const small = await clockedServer({ PLANHOUSE_MAX_TOTAL_BYTES: '51200' })
    const { maintainer } = await share(small, { payloadCiphertext: noise(10_000) })
    const add = () => create(small, newSpace({ payloadCiphertext: noise(10_000) }))
    expect(tally(await times(8, add))).toEqual({ 201: 3, '507 storage_full': 5 })
    const { body } = await maintainer.post('/revisions', { payloadCiphertext: noise(10_000) })
    expect(body).toMatchObject(refusal('storage_full', '50 KiB', 'PLANHOUSE_MAX_TOTAL_BYTES'))
    expect((await maintainer.get()).body.latestRevision).toBe(1)

    const comments = await times(6, (n) => maintainer.post('/comments', { ciphertext: noise(n % 3 ? 10_000 : 10) }))
    expect(tally(comments)).toEqual({ 201: 2, '507 storage_full': 4 })
    expect(await maintainer.comments()).toHaveLength(2)

    await small.restart({ PLANHOUSE_MAX_TOTAL_BYTES: '50000' })
    expect(await outcomeOf(maintainer.post('/lifecycle', { action: 'close' }))).toBe('200')
    expect(await outcomeOf(maintainer.post('/lifecycle', { action: 'delete' }))).toBe('200')
    expect(await outcomeOf(add())).toBe('201')
    const [{ unowned }] = await sqlOn(
      small.databaseUrl,
    )`select bytes - (select sum(stored_bytes)::bigint from spaces) as unowned from plan_storage`
    expect(unowned, 'the idempotency key that is kept').toBe(512)
  })
})

describe('the size of a request', async () => {
  const server = await clockedServer({ PLANHOUSE_MAX_REQUEST_BYTES: '2048' })
  const head = 'POST /api/spaces HTTP/1.1\r\nHost: test\r\n'

  test('may be the limit exactly, and no more', async () => {
    const padded = (length) => JSON.stringify(newSpace()).padEnd(length)
    expect(await outcomeOf(create(server, padded(2048)))).toBe('201')
    expect((await create(server, padded(2049))).body).toMatchObject(
      refusal('request_too_large', '2 KiB', 'PLANHOUSE_MAX_REQUEST_BYTES'),
    )
  })

  test.each([
    ['that is declared too long, before it is sent', 'Content-Length: 2049\r\n\r\n'],
    [
      'of unknown length, before it ends',
      `Transfer-Encoding: chunked\r\n\r\n${`400\r\n${'x'.repeat(1024)}\r\n`.repeat(3)}`,
    ],
  ])('refuses a body %s', async (_, rest) => {
    const connection = await rawConnection(server)
    connection.write(head + rest)
    await expect.poll(connection.received).toMatch(/^HTTP\/1.1 413 .*request_too_large/s)
  })

  test('is 5 MiB by default, and a sender far over it still gets the reason', async () => {
    const payloadCiphertext = noise(5_200_000)
    const { reviewer } = await share(standard, { payloadCiphertext })
    expect((await reviewer.get('/latest')).body.revision.payloadCiphertext === payloadCiphertext).toBe(true)
    const { body } = await create(standard, newSpace({ payloadCiphertext: 'x'.repeat(30_000_000) }))
    expect(body).toMatchObject(refusal('request_too_large', '5 MiB'))
  })
})
