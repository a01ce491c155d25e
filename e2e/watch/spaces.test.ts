import { expect, test } from 'vitest'
import { revokeLinks } from '../../server/team/spaces.ts'
import { clockedServer, day } from '../api/support/clocked-server.ts'
import { noise, outcomeOf, secret, share, tally, times } from '../api/support/requests.ts'
import { sqlOn } from '../api/support/wires.ts'
import { createLaptop, serve } from '../support/processes.ts'
import { capabilityHash } from '../support/wld-rules.ts'

const server = await serve()
const owner = createLaptop(server.env)

test('a frozen space can be read and shows as closed, and no link can change it until it is unfrozen', async () => {
  const { space, maintainer, reviewer, replay } = await share(server)
  const authorSecret = secret()
  const [comment, { link }] = [await reviewer.comment({ authorSecret }), await maintainer.invite()]
  const [events, before] = [await reviewer.follow(), (await reviewer.get('/changes')).body]
  await owner.json('spaces', 'freeze', space.spaceId)
  await events.reaches(before.version + 1)

  const { body: frozen } = await maintainer.get()
  expect(frozen).toMatchObject({ status: 'closed', closedAt: frozen.frozenAt, updatedAt: before.space.updatedAt })
  const writes = await Promise.all([
    maintainer.post('/revisions', { payloadCiphertext: noise(60) }),
    maintainer.post('/lifecycle', { action: 'delete' }),
    maintainer.post('/lifecycle', { action: 'close' }),
    maintainer.post('/reopen'),
    maintainer.post('/links', { scope: 'maintainer', capabilityHash: capabilityHash('x'), labelCiphertext: noise(40) }),
    maintainer.post(`/links/${link.id}/revoke`),
    maintainer.post(`/comments/${comment.id}/delete`),
    reviewer.post(`/comments/${comment.id}/state`, { action: 'resolve' }),
    reviewer.post(`/comments/${comment.id}/edit`, { authorSecret, ciphertext: noise(40) }),
    reviewer.post('/comments', { ciphertext: noise(40) }),
  ])
  expect(tally(writes)).toEqual({ '409 conflict': 10 })
  for (const { body } of writes) expect(body.message).toContain('frozen')
  expect(await maintainer.comments()).toEqual([comment])
  expect(await outcomeOf(replay())).toBe('201')

  await owner.json('spaces', 'unfreeze', space.spaceId)
  expect((await maintainer.get()).body).toEqual(before.space)
  await maintainer.push()
})

test('a space that its maintainer closed is still closed after a freeze', async () => {
  const { space, maintainer } = await share(server)
  const { closedAt } = (await maintainer.post('/lifecycle', { action: 'close' })).body
  for (const verb of ['freeze', 'unfreeze']) await owner.json('spaces', verb, space.spaceId)
  expect((await maintainer.get()).body).toMatchObject({ status: 'closed', closedAt })
})

test('retention spares a frozen space and starts anew afterwards, but an expiry that the sharer chose holds', async () => {
  const clocked = await clockedServer({ PLANHOUSE_RETENTION_DAYS: '2' })
  const { json, run } = createLaptop({ DATABASE_URL: clocked.databaseUrl })
  const [kept, promised] = [await share(clocked), await share(clocked, { fixedExpiresAt: clocked.in(5 * day) })]
  await json('spaces', 'freeze', kept.space.spaceId)
  expect((await run('spaces', 'freeze', promised.space.spaceId)).stdout).toContain('It still expires')
  for (const _ of [1, 2]) {
    clocked.pass(3 * day)
    await clocked.restart()
  }
  expect((await kept.reviewer.get()).body).toMatchObject({ frozenAt: expect.any(String) })
  expect(await outcomeOf(promised.reviewer.get())).toBe('404 not_found')
  await json('spaces', 'unfreeze', kept.space.spaceId)
  await clocked.restart()
  expect((await kept.reviewer.get()).body.expiresAt).toBe(clocked.in(2 * day))
})

test("the owner revokes one link, the maintainers' or all, and their holders get 403, never 404", async () => {
  const { space, maintainer, reviewer } = await share(server)
  const guest = await maintainer.invite()
  const revoke = (...flags) => owner.json('spaces', 'revoke-links', space.spaceId, '--yes', ...flags)
  const statuses = () => Promise.all([guest, maintainer, reviewer].map(async (it) => (await it.get()).status))
  const events = await guest.follow()
  await guest.comment()
  expect((await owner.json('spaces', 'show', space.spaceId)).links).toMatchObject([
    { scope: 'maintainer', isOriginal: true },
    { scope: 'reviewer', isOriginal: true },
    { id: guest.link.id, isOriginal: false, comments: 1 },
  ])

  expect(await revoke('--link', guest.link.id)).toMatchObject({ revoked: 1, left: 2 })
  await events.ended
  expect(await statuses()).toEqual([403, 200, 200])
  await revoke('--maintainers')
  expect(await statuses()).toEqual([403, 403, 200])
  expect(await outcomeOf(maintainer.post('/lifecycle', { action: 'delete' }))).toBe('403 forbidden')
  expect((await owner.run('spaces', 'revoke-links', space.spaceId, '--all')).stderr).toContain('nobody can open')
  expect(await revoke('--all')).toMatchObject({ revoked: 1, left: 0 })
  expect(await statuses()).toEqual([403, 403, 403])
})

test('a maintainer who makes links while they are being revoked is left with none', async () => {
  const store = { sql: sqlOn(server.env.DATABASE_URL), now: () => new Date() }
  await store.sql`select`
  const { space, maintainer } = await share(server)
  const link = () => ({ scope: 'maintainer', capabilityHash: capabilityHash(secret()), labelCiphertext: noise(40) })
  const minting = Array.from({ length: 30 }, () => maintainer.post('/links', link()))
  await Promise.race(minting)
  await revokeLinks(store, space.spaceId, { scope: 'maintainer' })
  await Promise.all(minting)
  expect((await owner.json('spaces', 'show', space.spaceId)).space.links).toBe(1)
})

test('a link selects its space, and no message repeats it', async () => {
  const [{ space }, other] = await times(2, () => share(server))
  const secrets = `#key=${secret()}&cap=${secret()}&role=reviewer`
  const link = ` ${server.url}/p/${space.spaceId.toUpperCase()}${secrets}\r`
  expect((await owner.json('spaces', 'show', link)).space.id).toBe(space.spaceId)
  const foreignLinkId = (await other.maintainer.invite()).link.id
  for (const [args, cause] of [
    [['freeze', `${server.url}/p/${secrets}`], 'Give the id of a space'],
    [['freeze', `${server.url}/p/${crypto.randomUUID()}${secrets}`], 'no such space'],
    [['revoke-links', link, '--yes'], 'Say which links'],
    [['revoke-links', link, '--yes', '--link', foreignLinkId], 'no such link'],
  ]) {
    const { code, stderr } = await owner.run('spaces', ...args)
    expect([code, stderr]).toEqual([1, expect.stringContaining(cause)])
    expect(stderr).not.toContain('key=')
  }
})

test('the list comes a page at a time, and can be narrowed to frozen spaces', async () => {
  const crowded = await serve()
  await sqlOn(crowded.env.DATABASE_URL)`
    insert into spaces (id, plan_id, latest_revision, version, comment_count, stored_bytes, created_at, updated_at, frozen_at)
    select gen_random_uuid(), 'plan', 1, 1, 0, size, now(), now(), case when size = 7 then now() end
    from generate_series(1, 52) as size`
  const { json, run } = createLaptop(crowded.env)
  expect((await run('spaces', 'list')).stdout).toContain('Page 1 of 2, of 52 spaces. --page 2 shows the next.')
  expect((await json('spaces', 'list', '--page', '2')).spaces).toMatchObject([{ bytes: 2 }, { bytes: 1 }])
  expect(await json('spaces', 'list', '--frozen')).toMatchObject({ count: 52, matching: 1, spaces: [{ bytes: 7 }] })
})
