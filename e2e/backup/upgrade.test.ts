import { randomUUID } from 'node:crypto'
import { cpSync, mkdirSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { levelOf, Migrations } from '../../db/levels.ts'
import { migrate } from '../../db/migrate.ts'
import { outcomeOf, share } from '../api/support/requests.ts'
import { tempFolder } from '../support/cleanup.ts'
import { serve } from '../support/processes.ts'
import { givenServer, outsiderOn, shellOnEmptyDatabase } from './given.ts'

const migrations = new Migrations('db/migrations')
const journal = JSON.parse(readFileSync('db/migrations/meta/_journal.json', 'utf8'))
const oldLevel = journal.entries[2].when

async function givenOldDatabase() {
  const shell = await shellOnEmptyDatabase()
  const sql = outsiderOn(shell.env)
  await sql.begin((tx) => migrations.apply(tx, oldLevel))
  await sql`insert into people (name, created_at) values ('Ada', now())`
  return { shell, sql, folder: join(shell.env.PLANHOUSE_HOME, 'backups') }
}

test('servers that upgrade a database together leave one backup of it, which restores', async () => {
  const { shell, sql, folder } = await givenOldDatabase()
  const earlier = ['1', '2', '3'].map((day) => `before-upgrade-2020-01-0${day}T00-00-00.000Z.backup`)
  mkdirSync(folder)
  for (const name of [...earlier, 'mine.backup']) writeFileSync(join(folder, name), '')
  // Each server needs a home of its own. These two keep their backups in one folder.
  const otherHome = tempFolder()
  symlinkSync(folder, join(otherHome, 'backups'))
  const servers = await Promise.all([serve(shell.env), serve({ ...shell.env, PLANHOUSE_HOME: otherHome })])
  expect(await levelOf(sql)).toBe(migrations.latest)
  const files = readdirSync(folder).sort()
  expect(files).toEqual([...earlier.slice(1), expect.stringMatching(/^before-upgrade-/), 'mine.backup'])
  expect(servers.map(({ output }) => output.stdout).join('')).toContain(files[2])

  const elsewhere = await shellOnEmptyDatabase()
  await elsewhere.json('restore', join(folder, files[2]))
  expect(await elsewhere.json('people', 'list')).toMatchObject([{ name: 'Ada' }])
})

test('nothing is migrated if the backup cannot be written', async () => {
  const { shell, sql, folder } = await givenOldDatabase()
  writeFileSync(folder, 'a file is in the way')
  await expect(serve(shell.env)).rejects.toThrow(`cannot be written to ${folder}`)
  expect(await levelOf(sql)).toBe(oldLevel)
})

test('a sidecar and a command leave the upgrade of a shared database to the server', async () => {
  const { shell, sql } = await givenOldDatabase()
  const sidecar = shell.start('exporters', 'run')
  expect((await shell.run('people', 'list')).stderr).toContain('Start "planhouse serve" of this version first')
  await shell.json('backup', 'as-it-is')
  await expect.poll(() => sidecar.output.stdout).toContain('of an older Planhouse')
  expect(await levelOf(sql)).toBe(oldLevel)
  await serve(shell.env)
  await expect.poll(() => sidecar.output.stdout).toContain('sidecar is running')
})

/** Does to the database what a later version with one more migration would. */
async function upgradeBeyond({ DATABASE_URL }, statement) {
  const folder = tempFolder()
  cpSync('db/migrations', folder, { recursive: true })
  const next = { ...journal.entries.at(-1), tag: randomUUID(), when: migrations.latest + 1 }
  writeFileSync(join(folder, 'meta/_journal.json'), JSON.stringify({ entries: [...journal.entries, next] }))
  writeFileSync(join(folder, `${next.tag}.sql`), statement)
  expect(await migrate(DATABASE_URL, folder)).toBe(1)
}

test.each([
  { change: 'CREATE TABLE "later" ("space_id" uuid references spaces)', isContinuous: true, outcome: '404 not_found' },
  { change: 'ALTER TABLE "decisions" RENAME TO "later"', isContinuous: false, outcome: '200' },
])('a restore is the way back from a newer schema: $change', async ({ change, isContinuous, outcome }) => {
  const team = await givenServer()
  const [plan, deleted] = [await share(team.server), await share(team.server)]
  const file = await team.backUp()
  await deleted.maintainer.post('/lifecycle', { action: 'delete' })
  await upgradeBeyond(team.server.env, change)

  expect(await team.restore(file)).toMatchObject({ isContinuous })
  expect([await outcomeOf(plan.reviewer.get()), await outcomeOf(deleted.reviewer.get())]).toEqual(['200', outcome])
  // It left nothing that would stop a second try.
  await upgradeBeyond(team.server.env, change)
})
