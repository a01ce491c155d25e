// The first release kept no decision record, so a migration fills it from the state of that release's tables.
import { readFileSync } from 'node:fs'
import { expect, test } from 'vitest'
import { Migrations } from '../../db/levels.ts'
import { migrate } from '../../db/migrate.ts'
import { outsiderOn, shellOnEmptyDatabase } from './given.ts'

const firstRelease = JSON.parse(readFileSync('db/migrations/meta/_journal.json', 'utf8')).entries[3].when
const id = (number) => `00000000-0000-4000-8000-${String(number).padStart(12, '0')}`

async function givenFirstRelease() {
  const shell = await shellOnEmptyDatabase()
  const sql = outsiderOn(shell.env)
  await sql.begin((tx) => new Migrations('db/migrations').apply(tx, firstRelease))
  // In a statement, #1 stands for the UUID that ends in 1.
  const run = (statements) => sql.unsafe(statements.replace(/#(\d+)/g, (_all, number) => `'${id(number)}'`))
  await run(`
    insert into people values (#1, 'Ada', now(), null), (#2, 'Ben', now(), null);
    insert into devices (id, person_id, name, is_local, connected_at, last_seen_at) values
      (#11, #1, 'kept', false, now(), now()), (#12, #1, 'stolen', false, now(), now()), (#13, #2, 'left', false, now(), now());
    insert into projects (id, person_id, name, created_at, rows) values (#21, #1, 'shop', now(), 5);
    insert into spaces (id, plan_id, latest_revision, version, comment_count, stored_bytes, created_at, updated_at)
      values (#31, 'a', 1, 1, 3, 100, now(), now()), (#32, 'b', 1, 1, 0, 100, now(), now());
    insert into links (id, space_id, scope, capability_hash, created_at)
      values (#41, #31, 'maintainer', 'm', now()), (#42, #31, 'reviewer', 'r', now()), (#43, #31, 'reviewer', 'g', now());
    insert into comments (id, space_id, revision, ciphertext, resolved, version, created_at, updated_at, edited_at) values
      (#51, #31, 1, 'secret', false, 1, now(), now(), null), (#52, #31, 1, 'pasted', false, 1, now(), now(), null),
      (#53, #31, 1, 'edited before', false, 1, now(), now(), now());
    update plan_storage set bytes = 200`)
  return { shell, sql, run }
}

test("what was decided under the first release stays so when that release's backup is restored", async () => {
  const { shell, sql, run } = await givenFirstRelease()
  await shell.json('backup', 'old.backup')
  await run(`
    update people set removed_at = now() where id = #2;
    update devices set revoked_at = now() where id in (#12, #13);
    insert into people values (#3, 'Cy', now(), null);
    insert into devices (id, person_id, name, is_local, connected_at, last_seen_at) values (#14, #3, 'new', false, now(), now());
    update projects set cleared_at = now(), rows = 0;
    delete from spaces where id = #32;
    insert into deleted_spaces values (#32);
    update spaces set frozen_at = now(), closed_at = now();
    update links set revoked_at = now() where id = #42;
    delete from links where id = #43;
    insert into absent_decisions values (#43, now());
    update comments set ciphertext = 'new', edited_at = now() where id = #51;
    update comments set ciphertext = null where id = #52`)

  expect(await shell.json('restore', 'old.backup', '--overwrite')).toMatchObject({
    isContinuous: true,
    waitingDevices: 0,
    kept: {
      deletedSpaces: 1,
      deletedComments: 1,
      editedComments: 1,
      revokedLinks: 2,
      revokedDevices: 2,
      removedPeople: 1,
      clearedProjects: 1,
    },
  })
  const column = async (query) => (await query.values()).flat()
  expect(await column(sql`select name from devices where revoked_at is null order by id`)).toEqual(['kept', 'new'])
  expect(await column(sql`select id from links where revoked_at is null`)).toEqual([id(41)])
  expect(await column(sql`select ciphertext from comments order by id`)).toEqual(['new', null, 'edited before'])
  const spaces = sql`select id, frozen_at is not null, closed_at is not null, comment_count, stored_bytes, bytes from spaces, plan_storage`
  expect(await column(spaces)).toEqual([id(31), true, true, 2, 91, 91])
})

test('a clear from before the backup is not made again on the rows that came after it', async () => {
  const { shell, sql, run } = await givenFirstRelease()
  await run(`update projects set cleared_at = now() - interval '1 day'`)
  await shell.json('backup', 'old.backup')
  await migrate(shell.env.DATABASE_URL, 'db/migrations')
  expect((await shell.json('restore', 'old.backup', '--overwrite')).kept.clearedProjects).toBe(0)
  expect(await sql`select rows from projects`).toEqual([{ rows: 5 }])
})

test('over an upgraded snapshot that never saw the backup, devices wait for the owner', async () => {
  const { shell, run } = await givenFirstRelease()
  await shell.json('backup', 'old.backup')
  await run('delete from audit_entries')
  await migrate(shell.env.DATABASE_URL, 'db/migrations')
  expect(await shell.json('restore', 'old.backup', '--overwrite')).toMatchObject({
    isContinuous: false,
    waitingDevices: 3,
  })
})
