import { randomUUID } from 'node:crypto'
import { describe, expect, test } from 'vitest'
import { serve } from '../support/processes.ts'
import {
  create,
  holder,
  newSpace,
  noise,
  outcomeOf,
  replay,
  request,
  secret,
  share,
  tally,
  times,
} from './support/requests.ts'
import { startPost } from './support/wires.ts'

const server = await serve({ PLANHOUSE_MAX_REQUEST_BYTES: '4096', PLANHOUSE_WRITES_PER_MINUTE: '100000' })
const replica = await serve({ DATABASE_URL: server.env.DATABASE_URL })
const either = (index) => (index % 2 ? server : replica)

describe('the routes of stock wld', () => {
  test('a new space has one revision, and no key that is null', async () => {
    const sent = newSpace()
    const { status, body } = await create(server, sent)
    const { spaceId, createdAt } = body
    expect(status).toBe(201)
    expect(body).toEqual({
      spaceId,
      planId: sent.planId,
      status: 'open',
      latestRevision: 1,
      createdAt,
      updatedAt: createdAt,
      revisions: [{ spaceId, revision: 1, createdAt }],
    })
  })

  test('strings are trimmed, unknown keys ignored, and a planId may be shared twice', async () => {
    const first = await share(server, { planId: ' 計画 "one", {a}\\ ', payloadCiphertext: '\n abc ', colour: 'red' })
    const second = await share(server, { planId: first.sent.planId })
    expect(second.space.spaceId).not.toBe(first.space.spaceId)
    expect((await first.reviewer.get()).body.planId).toBe('計画 "one", {a}\\')
    expect((await first.reviewer.get('/revisions/1')).body.revision.payloadCiphertext).toBe('abc')
  })

  test('a comment comes back exactly, whatever it means to SQL', async () => {
    const { reviewer } = await share(server)
    const texts = ['NULL', '{a,"b"}', "'); --", '\\', '👩‍💻𠮷']
    for (const ciphertext of texts) await reviewer.comment({ ciphertext })
    expect((await reviewer.comments()).map(({ ciphertext }) => ciphertext)).toEqual(texts)
  })

  test('every write moves updatedAt, and no read does', async () => {
    const { reviewer, maintainer } = await share(server)
    const { id } = await reviewer.comment()
    const updatedAt = async () => (await reviewer.get()).body.updatedAt
    for (const [path, body] of [
      ['/revisions', { payloadCiphertext: 'x' }],
      ['/revisions/1/comments', { ciphertext: 'x' }],
      [`/comments/${id}/state`, { action: 'resolve' }],
      [`/comments/${id}/state`, { action: 'resolve' }],
      ['/lifecycle', { action: 'close' }],
    ]) {
      const before = await updatedAt()
      await reviewer.comments()
      expect(await updatedAt()).toBe(before)
      await maintainer.post(path, body)
      expect((await updatedAt()) > before, path).toBe(true)
    }
  })

  test('comments that arrive together are all kept, by time and then id', async () => {
    const { reviewer } = await share(server)
    const added = await times(60, (index) => reviewer.via(either(index)).comment())
    const sorted = added.toSorted((a, b) => (a.createdAt + a.id < b.createdAt + b.id ? -1 : 1))
    expect(await reviewer.comments()).toEqual(sorted)
  })

  test('a replica never serves what it read before a write elsewhere', async () => {
    const { reviewer, maintainer } = await share(server)
    const elsewhere = reviewer.via(replica)
    await Promise.all([elsewhere.get(), elsewhere.comments(), elsewhere.get('/latest')])
    const [comment, revision] = [await reviewer.comment(), await maintainer.push()]
    expect(await elsewhere.comments()).toEqual([comment])
    expect((await elsewhere.get()).body.latestRevision).toBe(2)
    expect((await elsewhere.get('/latest')).body).toEqual({ revision })
    await maintainer.post('/lifecycle', { action: 'delete' })
    expect(await outcomeOf(elsewhere.get('/revisions/2'))).toBe('404 not_found')
  })

  test('of pushes that expect the same revision, one wins', async () => {
    const { maintainer } = await share(server)
    const push = (index) =>
      maintainer.via(either(index)).post('/revisions', { payloadCiphertext: noise(9), expectedRevision: 2 })
    const replies = await times(12, push)
    expect(tally(replies)).toEqual({ 201: 1, '409 conflict': 11 })
    expect((await maintainer.get('/latest')).body).toEqual(replies.find(({ status }) => status === 201).body)
  })

  test('pushes that expect nothing each get their own number', async () => {
    const { maintainer } = await share(server)
    const pushed = await times(6, (index) => maintainer.via(either(index)).push())
    expect(pushed.map(({ revision }) => revision).sort()).toEqual([2, 3, 4, 5, 6, 7])
  })

  test('a write whose space is deleted while its body is on the way gets 404', async () => {
    const { reviewer, maintainer } = await share(server)
    const finish = await startPost(server, reviewer, '/comments', { ciphertext: 'late' })
    await maintainer.post('/lifecycle', { action: 'delete' })
    expect(await finish()).toBe(404)
  })
})

describe('a replayed share', () => {
  test('makes one space, however many arrive at once', async () => {
    const [key, body] = [randomUUID(), newSpace()]
    const replies = await times(12, (index) => replay(either(index), key, body))
    expect(tally(replies)).toEqual({ 201: 12 })
    for (const reply of replies) expect(reply.body).toEqual(replies[0].body)
  })

  test('has one winner when different requests race for a key', async () => {
    const key = randomUUID()
    expect(tally(await times(8, (index) => replay(either(index), key, newSpace())))).toEqual({
      201: 1,
      '409 conflict': 7,
    })
  })

  test('answers with the space as created, after a push, a new link and a close', async () => {
    const plan = await share(server)
    await Promise.all([plan.maintainer.push(), plan.maintainer.invite()])
    await plan.maintainer.post('/lifecycle', { action: 'close' })
    expect((await plan.replay({ capabilities: plan.sent.capabilities.toReversed() })).body).toEqual(plan.space)
  })

  test('is a conflict if anything differs', async () => {
    const plan = await share(server)
    const [[reviewer, maintainer], other] = [plan.sent.capabilities, newSpace()]
    for (const changes of [
      { planId: other.planId },
      { initialRevision: other.initialRevision },
      { capabilities: [other.capabilities[0], maintainer] },
      { capabilities: [reviewer, other.capabilities[1]] },
      {
        capabilities: [
          { ...reviewer, scope: 'maintainer' },
          { ...maintainer, scope: 'reviewer' },
        ],
      },
      { fixedExpiresAt: '2999-01-01T00:00:00Z' },
    ]) {
      expect(await outcomeOf(plan.replay(changes)), JSON.stringify(changes)).toBe('409 conflict')
    }
  })

  test('is gone for ever once its space is deleted', async () => {
    const plan = await share(server)
    await plan.maintainer.post('/lifecycle', { action: 'delete' })
    expect(tally([await plan.replay(), await plan.replay()])).toEqual({ '410 shared_space_gone': 2 })
  })

  test.each([undefined, 'abc', 'A7C2F1D0-4B3E-4C5D-8E9F-0A1B2C3D4E5F', 'a7c2f1d0-4b3e-1c5d-8e9f-0a1b2c3d4e5f'])(
    'is refused with the key %s',
    async (key) => expect(await outcomeOf(replay(server, key, newSpace()))).toBe('400 invalid_share_request_id'),
  )

  test('takes exactly one capability of each scope, and a refusal does not spend its key', async () => {
    const [key, body] = [randomUUID(), newSpace()]
    const [reviewer, maintainer] = body.capabilities
    for (const capabilities of [[], [reviewer], [reviewer, reviewer], [reviewer, maintainer, reviewer], {}]) {
      expect(await outcomeOf(replay(server, key, { ...body, capabilities }))).toBe('400 bad_request')
    }
    expect(await outcomeOf(replay(server, key, body))).toBe('201')
  })
})

describe('errors', () => {
  test('of several faults, the one that the protocol lists first is named', async () => {
    const [open, closed] = [await share(server), await share(server)]
    await closed.maintainer.post('/lifecycle', { action: 'close' })
    // A link that has written before must be judged like any other.
    await open.reviewer.comment()
    const faulty = { space: randomUUID(), revision: 0, route: 'remarks', capability: undefined, body: 'x'.repeat(5000) }
    for (const [repair, outcome] of [
      [{}, '404 not_found'],
      [{ route: 'comments' }, '400 bad_request'],
      [{ revision: 9 }, '401 unauthorized'],
      [{ capability: secret() }, '404 not_found'],
      [{ space: closed.space.spaceId }, '403 forbidden'],
      [{ capability: closed.reviewer.capability }, '413 request_too_large'],
      [{ body: '{' }, '400 invalid_json'],
      [{ body: {} }, '400 bad_request'],
      [{ body: { ciphertext: 'x' } }, '409 conflict'],
      [{ space: open.space.spaceId, capability: open.reviewer.capability }, '404 not_found'],
      [{ revision: 1 }, '201'],
    ]) {
      const { space, revision, route, ...sent } = Object.assign(faulty, repair)
      const reply = await request(`${server.url}/api/spaces/${space}/revisions/${revision}/${route}`, sent)
      expect(reply.outcome, JSON.stringify(repair)).toBe(outcome)
    }
  })

  test.each(['/revisions', '/lifecycle', '/links', `/links/${randomUUID()}/revoke`, '/reopen'])(
    'a reviewer gets 403 on %s before its body is looked at',
    async (path) => {
      const { reviewer } = await share(server)
      await reviewer.comment()
      expect(await outcomeOf(reviewer.post(path, '{'))).toBe('403 forbidden')
    },
  )

  test("another space's capability, or the stored hash of this one's, opens nothing", async () => {
    const [plan, other] = [await share(server), await share(server)]
    for (const capability of [other.maintainer.capability, plan.sent.capabilities[1].capabilityHash]) {
      const stranger = holder(server, plan.space.spaceId, capability)
      const reads = ['', '/revisions/1', '/revisions/1/comments', '/latest', '/changes', '/events'].map(stranger.get)
      const replies = await Promise.all([...reads, stranger.post('/lifecycle', { action: 'delete' })])
      expect(tally(replies)).toEqual({ '403 forbidden': 7 })
    }
  })

  test('Bearer and a space id may be in any case, and an id that is no UUID is unknown', async () => {
    const { space, reviewer } = await share(server)
    const headers = { authorization: `bEARER ${reviewer.capability}` }
    const get = (id) => outcomeOf(request(`${server.url}/api/spaces/${id}`, { headers }))
    expect(await get(space.spaceId.toUpperCase())).toBe('200')
    for (const id of ['plan', '%00', '%E0%A4%A']) expect(await get(id)).toBe('404 not_found')
  })

  test.each([
    ['-1', '400 bad_request'],
    ['1.5', '400 bad_request'],
    ['1e0', '400 bad_request'],
    ['9'.repeat(400), '404 not_found'],
  ])('revision %.9s is %s', async (revision, outcome) => {
    const { reviewer } = await share(server)
    expect(await outcomeOf(reviewer.get(`/revisions/${revision}`))).toBe(outcome)
  })

  test.each([
    ['', 'invalid_json', 'empty'],
    ['null', 'bad_request', 'must be an object'],
    [{}, 'bad_request', '"payloadCiphertext" is missing'],
    [{ payloadCiphertext: ' ' }, 'bad_request', 'must not be blank'],
    [{ payloadCiphertext: 7 }, 'bad_request', 'must be a string'],
    [{ payloadCiphertext: 'a\0' }, 'bad_request', 'NUL'],
    [{ payloadCiphertext: '\ud83c' }, 'bad_request', 'half a character'],
    [{ payloadCiphertext: 'x', expectedRevision: '2' }, 'bad_request', '"expectedRevision" must be a number'],
    [{ payloadCiphertext: 'x', expectedRevision: 1 }, 'conflict', 'The next revision is 2'],
    [{ payloadCiphertext: 'x', expectedRevision: 1e21 }, 'conflict', 'The next revision is 2'],
  ])('a push of %j is refused with its cause', async (body, error, cause) => {
    const { maintainer } = await share(server)
    expect((await maintainer.post('/revisions', body)).body).toMatchObject({
      error,
      message: expect.stringContaining(cause),
    })
  })

  test.each(['body', 'author', 'authorName', 'displayName', 'originalText', 'context', 'anchor', 'anchors'])(
    'the plain-text key %s is refused wherever ciphertext belongs, and not repeated',
    async (key) => {
      const { maintainer } = await share(server)
      const leak = { [key]: 'confidential' }
      const replies = await Promise.all([
        create(server, newSpace(leak)),
        create(server, newSpace({ initialRevision: { payloadCiphertext: 'x', ...leak } })),
        maintainer.post('/revisions', { payloadCiphertext: 'x', ...leak }),
        maintainer.post('/revisions/1/comments', { ciphertext: 'x', [key]: null }),
      ])
      expect(tally(replies)).toEqual({ '400 bad_request': 4 })
      expect(JSON.stringify(replies)).not.toContain('confidential')
    },
  )

  test("a comment of another space is not this space's to change", async () => {
    const [plan, other] = [await share(server), await share(server)]
    const { id } = await other.reviewer.comment()
    expect(await outcomeOf(plan.maintainer.post(`/comments/${id}/state`, { action: 'resolve' }))).toBe('404 not_found')
    expect(await outcomeOf(plan.maintainer.post(`/comments/${id}/delete`))).toBe('404 not_found')
    expect(await outcomeOf(plan.maintainer.post('/comments/first/delete'))).toBe('404 not_found')
  })
})
