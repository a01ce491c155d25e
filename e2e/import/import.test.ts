import { randomUUID } from 'node:crypto'
import { readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { gzipSync } from 'node:zlib'
import { expect, test } from 'vitest'
import { newSpace, outcomeOf, replay, share } from '../api/support/requests.ts'
import { serve } from '../support/processes.ts'
import { around, oldDatabase } from './given.ts'
import { longAgo, OldDatabase } from './old-database.ts'

const server = await serve()
const { sql, owner, reviewer, maintainer } = around(server)
const later = '2026-09-02T08:30:00.000Z'

const replayOf = ({ replayKey, id, ...request }) => replay(server, replayKey, newSpace(request))
const folderOf = (path) =>
  readdirSync(dirname(path), { withFileTypes: true }).map(({ name }) => {
    const status = statSync(join(dirname(path), name))
    return [name, status.mtimeMs, status.isFile() && readFileSync(join(dirname(path), name), 'base64')]
  })

async function expectStorageToAddUp() {
  const [{ counted, held }] = await sql`
    select bytes as counted,
      (select coalesce(sum(stored_bytes), 0)::bigint from spaces) + 512 * (select count(*) from share_attempts) as held
    from plan_storage`
  expect(counted).toBe(held)
}

test.each([2, 3])('schema %i keeps its ids, times, states and both links', async (schema) => {
  const old = oldDatabase(schema)
  const open = old.share({ expires_at: '2099-01-01T00:00:00.000Z' })
  const pushed = old.push(open, later)
  const comment = old.comment(open, { revision: 2, resolved: 1, updated_at: later })
  const closed = old.share({ status: 'closed', closed_at: later, updated_at: later })

  const { stdout, code } = await owner.run('import', old.close())
  expect(code).toBe(0)
  expect(stdout).toContain('2 new spaces, 3 revisions, 1 comment')
  expect(stdout).toContain('that URL must keep answering')
  expect(stdout).toContain('Retention is off, so the server removes the expiry of 1 space')
  expect((await reviewer(open).get()).body).toEqual({
    spaceId: open.id,
    planId: open.planId,
    status: 'open',
    latestRevision: 2,
    createdAt: longAgo,
    updatedAt: later,
    expiresAt: '2099-01-01T00:00:00.000Z',
    revisions: [longAgo, later].map((createdAt, index) => ({ spaceId: open.id, revision: index + 1, createdAt })),
  })
  expect((await reviewer(open).get('/revisions/2')).body.revision.payloadCiphertext).toBe(pushed)
  const { id, ciphertext } = comment
  expect(await reviewer(open).comments(2)).toEqual([
    { id, spaceId: open.id, revision: 2, ciphertext, resolved: true, createdAt: longAgo, updatedAt: later },
  ])
  expect((await reviewer(open).get('/changes')).body.comments).toHaveLength(1)
  expect(await outcomeOf(reviewer(open).post('/revisions', { payloadCiphertext: 'x' }))).toBe('403 forbidden')
  expect((await maintainer(open).push()).revision).toBe(3)
  expect((await reviewer(closed).get()).body).toMatchObject({ status: 'closed', closedAt: later })
  await expectStorageToAddUp()
})

test('a share that wld sends again finds its old space, or learns that it is gone', async () => {
  const old = oldDatabase()
  const [kept, unshared] = [old.share(), old.share()]
  old.sql.run('delete from shared_spaces where id = ?', unshared.id)
  await owner.json('import', old.close())
  expect((await replayOf(kept)).body.spaceId).toBe(kept.id)
  expect(await outcomeOf(replayOf(unshared))).toBe('410 shared_space_gone')
})

test('an imported space is charged like one that was made here', async () => {
  const old = oldDatabase()
  const imported = old.share()
  const { ciphertext } = old.comment(imported)
  await owner.json('import', old.close())
  const native = await share(server, { payloadCiphertext: imported.payloadCiphertext })
  await native.reviewer.comment({ ciphertext })
  const costOf = (id) => sql`select stored_bytes, comment_count from spaces where id = ${id}`
  expect([...(await costOf(imported.id))]).toEqual([...(await costOf(native.space.spaceId))])
})

test('rows that are only in the -wal file arrive, and the source stays as it was', async () => {
  const old = oldDatabase()
  const first = old.share()
  old.checkpoint()
  const second = old.share()
  old.push(first)
  const before = folderOf(old.path)
  await owner.json('import', old.path)
  expect(folderOf(old.path)).toEqual(before)
  expect((await reviewer(first).get()).body.latestRevision).toBe(2)
  expect(await outcomeOf(reviewer(second).get())).toBe('200')
  old.close()
})

test('a repeat changes no space, and brings back no deleted space or comment', async () => {
  const old = oldDatabase()
  const [quiet, busy, deleted] = [old.share(), old.share(), old.share()]
  const { id } = old.comment(busy)
  await owner.json('import', old.close())
  await maintainer(busy).push()
  expect(await outcomeOf(maintainer(busy).post(`/comments/${id}/delete`))).toBe('200')
  await maintainer(deleted).post('/lifecycle', { action: 'delete' })
  const state = async () =>
    [await reviewer(quiet).get('/changes'), await reviewer(busy).get('/changes')].map((it) => it.body)
  const before = await state()

  expect(await owner.json('import', old.path)).toMatchObject({
    spaces: { added: 0, updated: 0, present: 2 },
    skipped: { deleted: [deleted.id] },
  })
  expect(await state()).toEqual(before)
  expect(await outcomeOf(reviewer(deleted).get())).toBe('404 not_found')
  expect(await outcomeOf(replayOf(deleted))).toBe('410 shared_space_gone')
  await expectStorageToAddUp()
})

test('what the old server took after a first import follows, unless the space has changed here too', async () => {
  const first = oldDatabase()
  const [there, both, unshared] = [first.share(), first.share(), first.share()]
  const { id } = first.comment(there)
  await owner.json('import', first.close())
  const ours = await maintainer(both).push()
  const stream = await reviewer(there).follow()
  await reviewer(there).comments()

  const old = new OldDatabase(first.path)
  const added = old.share()
  for (const space of [there, both]) old.push(space, later)
  old.comment(there, { created_at: later })
  old.sql.run('update space_comments set resolved = 1, updated_at = ? where id = ?', [later, id])
  old.sql.run('delete from shared_spaces where id = ?', unshared.id)
  expect(await owner.json('import', old.close())).toMatchObject({
    spaces: { added: 1, updated: 1 },
    skipped: { diverged: [both.id] },
    noLongerInFile: [unshared.id],
  })
  await stream.reaches(2)
  expect((await reviewer(there).get()).body).toMatchObject({ latestRevision: 2, updatedAt: later })
  expect(await reviewer(there).comments()).toMatchObject([{ id, resolved: true }, { resolved: false }])
  expect((await reviewer(both).get('/revisions/2')).body.revision).toEqual(ours)
  for (const space of [added, unshared]) expect(await outcomeOf(reviewer(space).get())).toBe('200')
  await expectStorageToAddUp()
})

test('with retention off, a space that the old server had yet to delete is taken without its expiry', async () => {
  const old = oldDatabase()
  const expired = old.share({ expires_at: later })
  expect((await owner.run('import', old.close())).stdout).toContain('Past their expiry, and taken without it: 1 space')
  const { status, body } = await reviewer(expired).get()
  expect([status, body.expiresAt]).toEqual([200, undefined])
})

test('with retention on, an expired space is named and left out, until the owner asks for it', async () => {
  const retaining = around({ env: { ...server.env, PLANHOUSE_RETENTION_DAYS: '30' } }).owner
  const old = oldDatabase()
  const expired = old.share({ expires_at: later })
  expect((await retaining.run('import', old.close())).stdout).toMatch(
    new RegExp(`Expired.*${expired.id}.*--keep-expired`),
  )
  // A shell that lacks the server's setting must not undo that.
  await owner.json('import', old.path)
  expect(await outcomeOf(replayOf(expired))).toBe('410 shared_space_gone')
  await owner.json('import', old.path, '--keep-expired')
  expect((await reviewer(expired).get()).body).not.toHaveProperty('expiresAt')
  expect((await replayOf(expired)).body.spaceId).toBe(expired.id)
  await expectStorageToAddUp()
})

test('no quota keeps a Plan out, and the owner hears which to raise', async () => {
  const old = oldDatabase()
  const large = old.share({}, 'x'.repeat(6_000_000))
  const limits = { PLANHOUSE_MAX_SPACE_BYTES: '1024', PLANHOUSE_MAX_TOTAL_BYTES: '1024' }
  const { stdout } = await around({ env: { ...server.env, ...limits } }).owner.run('import', old.close())
  for (const name of Object.keys(limits)) expect(stdout).toContain(name)
  expect((await reviewer(large).get('/revisions/1')).body.revision.payloadCiphertext).toHaveLength(6_000_000)
})

test('odd rows that the old server could serve lose no Plan', async () => {
  const old = oldDatabase()
  const odd = old.share({
    id: randomUUID().toUpperCase(),
    plan_id: Buffer.from('tab\there \\N é\n\0 end'),
    status: 'closed',
    created_at: '2026-08-01 10:00:00',
    updated_at: '2026-08-01T12:00:01.5+02:00',
  })
  old.comment(odd, { id: 'first' })
  old.sql.exec('pragma foreign_keys = off')
  old.comment({ id: randomUUID() })
  old.sql.run('delete from shared_spaces where id = ?', old.share().id)
  expect(await owner.json('import', old.close())).toMatchObject({ comments: 1 })
  expect((await reviewer(odd).get()).body).toMatchObject({
    planId: 'tab\there \\N é\n\ufffd end',
    createdAt: '2026-08-01T10:00:00.000Z',
    closedAt: '2026-08-01T10:00:01.500Z',
  })
  expect(await reviewer(odd).comments()).toHaveLength(1)
})

test('a long text arrives as it was, whatever it holds', async () => {
  const old = oldDatabase()
  const texts = ['', '\\.', '\t', '\n', '\r', 'é'].map((odd) => `${'x'.repeat(9000)}${odd}x`)
  const spaces = texts.map((text) => old.share({}, text))
  await owner.json('import', old.close())
  const replies = await Promise.all(spaces.map((space) => reviewer(space).get('/revisions/1')))
  expect(replies.map(({ body }) => body.revision.payloadCiphertext)).toEqual(texts)
})

const edited = (statement) => (old) => {
  old.sql.exec(statement)
  old.close()
}
const rewritten = (change) => (old) => writeFileSync(old.close(), change(readFileSync(old.path)))

test.each([
  ['a newer schema', edited("insert into schema_migrations values (4, '')"), 'has schema 4'],
  ["another program's database", edited('drop table schema_migrations'), 'not one of RunWield'],
  ['a missing table', edited('drop table share_attempts'), 'no table share_attempts'],
  ['a missing revision', edited('update shared_spaces set latest_revision = 2 where rowid = 2'), 'are not 1 to 2'],
  ['a time that is none', edited("update space_comments set updated_at = '2026-02-30'"), 'updated_at is not a time'],
  [
    "a revision's time that is none",
    edited("update space_revisions set created_at = 'soon'"),
    'created_at is not a time',
  ],
  ['a file that is cut short', rewritten((bytes) => bytes.subarray(0, -100)), 'cut short'],
  ['an unfinished write', (old) => writeFileSync(`${old.close()}-journal`, 'pages'), 'unfinished write'],
  ['a compressed file', rewritten(gzipSync), 'unpack it first'],
  ['an empty file', rewritten(() => ''), 'is not a SQLite database'],
])('%s is refused by name, and nothing is imported', async (_, spoil, message) => {
  const old = oldDatabase()
  const sound = old.share()
  old.comment(old.share())
  spoil(old)
  const { code, stderr } = await owner.run('import', old.path)
  expect({ code, stderr }).toEqual({ code: 1, stderr: expect.stringContaining(message) })
  expect(await outcomeOf(reviewer(sound).get())).toBe('404 not_found')
})
