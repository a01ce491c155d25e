import { randomUUID } from 'node:crypto'
import { readFileSync } from 'node:fs'
import { expect, test } from 'vitest'
import { Migrations } from '../../db/levels.ts'
import { outsiderOn, shellOnEmptyDatabase } from '../backup/given.ts'
import { serve } from '../support/processes.ts'
import { compress, journalOf, uploadOf, usage } from '../usage/team.ts'

const { entries } = JSON.parse(readFileSync('db/migrations/meta/_journal.json', 'utf8'))

test("an upgrade from 0.1.0 gives a second person's rows a Project of their own, and exports no more of them", async () => {
  const shell = await shellOnEmptyDatabase()
  const sql = outsiderOn(shell.env)
  const migrateThrough = (number) => sql.begin((tx) => new Migrations('db/migrations').apply(tx, entries[number].when))
  await migrateThrough(3)
  const [ada, ben, cleo, project] = Array.from({ length: 4 }, () => randomUUID())
  // Each person has one device, with the same id. Cleo has only sent a copy.
  for (const [name, id] of Object.entries({ Ada: ada, Ben: ben, Cleo: cleo })) {
    await sql`insert into people (id, name, created_at) values (${id}, ${name}, now())`
    await sql`
      insert into devices (id, person_id, name, is_local, connected_at, last_seen_at)
      values (${id}, ${id}, 'laptop', false, now(), now())`
  }
  await sql`
    insert into projects (id, person_id, name, created_at, rows, recorded_through)
    values (${project}, ${ada}, 'shop', now(), 4, '2026-11-01T12:00:00Z')`
  await sql`insert into histories values ('history', ${project})`
  await sql`insert into history_cursors select 'history', id, 4 from devices`
  await sql`
    insert into journals (device_id, folder, project_id, name, reported_at)
    select id, 'folder', ${project}, 'shop', now() from devices`
  await sql`insert into export_targets (endpoint, external_project) values ('https://example.com', '')`
  const journal = journalOf('shop', usage(1000), usage(50_000), usage(7))
  for (const [device, afterLine, throughLine, state] of [
    [ada, 0, 2, 'pending'],
    [ben, 2, 3, 'confirmed'],
    [ben, 3, 4, 'pending'],
  ]) {
    const { layouts, rows } = uploadOf(journal, afterLine, throughLine)
    const block = compress(JSON.stringify({ layouts, rows }))
    const [{ id }] = await sql`
      insert into usage_blocks (ledger, device_id, rows) values (1, ${device}, ${block}) returning id`
    await sql`insert into export_payloads values (1, ${id}, '')`
    await sql`
      insert into export_parcels (
        target_id, project_id, ledger, block, state, queued_at, changed_at, reads, was_sent, is_suspect, places
      ) values (1, ${project}, 1, ${id}, ${state}, now(), now(), 0, ${state === 'confirmed'}, false, '{0}')`
  }

  await migrateThrough(7)
  const ownersOf = (table, column) =>
    sql`
    select ${sql(column)} as item, projects.person_id as owner
    from ${sql(table)} left join projects on projects.id = project_id order by 1`.values()
  expect(await ownersOf('export_parcels', 'state')).toEqual([
    ['confirmed', ben],
    ['pending', ada],
  ])
  expect(await sql`select from export_payloads join export_parcels using (generation, block)`).toHaveLength(2)
  expect(await sql`select from export_payloads`).toHaveLength(2)
  expect(Object.fromEntries(await ownersOf('journals', 'device_id'))).toEqual({ [ada]: ada, [ben]: ben, [cleo]: null })
  expect((await ownersOf('histories', 'hash')).map(([, owner]) => owner).sort()).toEqual([ada, ben].sort())

  await serve(shell.env)
  const { people } = await shell.json('report', '--start', '2026-10-28', '--end', '2026-11-06')
  expect(people.map(({ name, tokens }) => [name, tokens.value])).toEqual([
    ['Ben', 50_007],
    ['Ada', 1000],
  ])
  const rowsByPerson = async () => (await shell.json('projects', 'list')).map(({ person, rows }) => [person.name, rows])
  await expect.poll(async () => Object.fromEntries(await rowsByPerson())).toEqual({ Ada: 2, Ben: 2 })
})
