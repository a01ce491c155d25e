import { readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { outcomeOf, share } from '../api/support/requests.ts'
import { tempFolder } from '../support/cleanup.ts'
import { createLaptop } from '../support/processes.ts'
import { forged, givenServer, outsiderOn, shellOnEmptyDatabase } from './given.ts'

const team = await givenServer()
const plan = await share(team.server)
await plan.reviewer.comment()
const file = await team.backUp()

const failure = (words) => ({ code: 1, stderr: expect.stringContaining(words) })
const tablesOf = async ({ env }) =>
  (await outsiderOn(env)`select tablename from pg_tables where schemaname = 'public'`).map((it) => it.tablename)

test('a backup is private, and replaces a file only when told', async () => {
  expect(statSync(file).mode & 0o777).toBe(0o600)
  const [folder, { run }] = [tempFolder(), team.owner]
  const path = join(folder, 'mine')
  writeFileSync(path, 'precious')
  expect(await run('backup', path)).toMatchObject(failure('--overwrite'))
  expect(readFileSync(path, 'utf8')).toBe('precious')
  expect(await run('backup', folder, '--overwrite')).toMatchObject(failure('not a plain file'))
  expect(await run('backup', join(folder, 'no', 'such'))).toMatchObject(failure('Name a folder that exists'))
  await team.owner.json('backup', path, '--overwrite')
  expect([readdirSync(folder), statSync(path).mode & 0o777]).toEqual([['mine'], 0o600])
  expect((await run('restore', path, '--check')).stdout).toContain('The backup is whole')
})

test('a backup of the wrong home or database fails, instead of holding nothing', async () => {
  for (const shell of [createLaptop(), await shellOnEmptyDatabase()]) {
    expect(await shell.run('backup', 'file')).toMatchObject(failure('has never had a Planhouse server'))
    expect(readdirSync(shell.cwd)).toEqual([])
  }
})

test('a backup can be piped into a restore, and one whose pipe closes fails', async () => {
  const target = await shellOnEmptyDatabase()
  const [backup, restore] = [team.owner.start('backup', '-'), target.start('restore', '-')]
  backup.child.stdout.setEncoding('latin1').on('data', (text) => restore.child.stdin.write(text, 'latin1'))
  expect((await backup.done).code).toBe(0)
  restore.child.stdin.end()
  expect((await restore.done).stdout).toContain('Restored 1 Plan space')

  const unheard = team.owner.start('backup', '-')
  unheard.child.stdout.destroy()
  expect((await unheard.done).code).toBe(1)
})

test('a backup taken amid writes is of one moment', async () => {
  const busy = await givenServer()
  const { reviewer } = await share(busy.server)
  let taken = ''
  const writing = async () => {
    while (!taken) await reviewer.comment()
  }
  await Promise.all([writing(), writing(), busy.backUp().then((path) => (taken = path))])
  const target = await shellOnEmptyDatabase()
  await target.json('restore', taken)
  const [space] = await outsiderOn(target.env)`select comment_count, (select count(*) from comments) from spaces`
  expect(space.count).toBeGreaterThan(0)
  expect(space.commentCount).toBe(space.count)
})

test('a restore refuses beside a running server, however idle, and overwrites data only when told', async () => {
  const sql = outsiderOn(team.server.env)
  // As when the pool has closed its idle connections.
  await sql`
    select pg_terminate_backend(pid) from pg_stat_activity
    where datname = current_database() and application_name = 'planhouse' and query not ilike 'listen %'`
  expect(await team.owner.run('restore', file, '--overwrite')).toMatchObject(failure('Stop every one of them'))
  const later = await share(team.server)
  await team.stop()
  expect(await team.owner.run('restore', file)).toMatchObject(failure('add --overwrite'))
  await team.start()
  expect(await outcomeOf(later.reviewer.get())).toBe('200')
})

test('a bad backup is refused with its cause, and the database is as it was', async () => {
  const cut = join(tempFolder(), 'cut')
  writeFileSync(cut, readFileSync(file).subarray(0, -1))
  const bad = [
    ['cut short', cut],
    ['There is no file', `${cut}-missing`],
    [
      'Planhouse 9.0.0 or later',
      await forged(file, (head) => Object.assign(head, { level: 2 ** 50, version: '9.0.0' })),
    ],
    [
      'its tables are not',
      await forged(file, (head) => head.tables.push({ name: 'x"; drop table y; --', columns: [] })),
    ],
    ['its tables are not', await forged(file, (head) => head.sequences.push({ name: 'not_ours', value: 1 }))],
    ['a bad value', await forged(file, (_head, rows) => (rows.spaces = 'drop table spaces;\n'))],
    ['comments_space_id', await forged(file, (_head, rows) => (rows.spaces = ''))],
  ]
  const comments = [...(await plan.reviewer.comments()), await plan.reviewer.comment()]
  await team.stop()
  for (const [cause, path] of bad) {
    expect(await team.owner.run('restore', path, '--overwrite')).toMatchObject(failure(cause))
  }
  await team.start()
  expect(await plan.reviewer.comments()).toEqual(comments)
})

test("another program's tables are neither taken nor dropped, and another team's database keeps nothing", async () => {
  const other = await givenServer()
  await other.connectLaptop('Stranger')
  await outsiderOn(other.server.env)`create table invoices as select 1 as amount`
  const target = await shellOnEmptyDatabase()
  await target.json('restore', await other.backUp())
  expect(await tablesOf(target)).not.toContain('invoices')

  expect(await other.restore(file)).toMatchObject({ kept: null, isContinuous: false, replaced: expect.any(String) })
  expect(await other.owner.json('people', 'list')).toEqual([])
  expect((await tablesOf(other.owner)).sort()).toEqual([...(await tablesOf(target)), 'invoices'].sort())
})

test('a server that has only been started counts as empty', async () => {
  const fresh = await givenServer()
  await fresh.owner.json('login')
  await fresh.stop()
  expect(await fresh.owner.json('restore', file)).toMatchObject({ spaces: 1, replaced: null })
})
