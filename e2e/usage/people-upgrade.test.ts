import { readFileSync } from 'node:fs'
import { expect, test } from 'vitest'
import { Migrations } from '../../db/levels.ts'
import { outsiderOn, shellOnEmptyDatabase } from '../backup/given.ts'
import { serve } from '../support/processes.ts'

const { entries } = JSON.parse(readFileSync('db/migrations/meta/_journal.json', 'utf8'))
const day = (number) => number && new Date(Date.UTC(2026, 0, number))

test('an upgrade from 0.1.0 joins the rows of a person who was invited again, and keeps a namesake apart', async () => {
  const shell = await shellOnEmptyDatabase()
  const sql = outsiderOn(shell.env)
  await sql.begin((tx) => new Migrations('db/migrations').apply(tx, entries[3].when))
  async function givenPerson(name, project, { added, removed = null, isInvitedByName = true }) {
    const [{ id }] = await sql`
      insert into people (name, created_at, removed_at) values (${name}, ${day(added)}, ${day(removed)}) returning id`
    await sql`insert into projects (person_id, name, created_at) values (${id}, ${project}, ${day(added)})`
    await sql`
      insert into audit_entries (at, action, subject, channel, name)
      values (${day(added)}, 'invited', ${isInvitedByName ? `for a laptop of ${name}` : 'for a laptop'}, 'command', 'root')`
    return id
  }
  const ada = await givenPerson('Ada', 'ada-first', { added: 1, removed: 2 })
  await givenPerson('ada', 'ada-second', { added: 3, removed: 4 })
  await givenPerson('Ada', 'ada-third', { added: 5 })
  const ben = await givenPerson('Ben', 'ben-first', { added: 1, removed: 2 })
  const namesake = await givenPerson('Ben', 'ben-namesake', { added: 3, isInvitedByName: false })

  await serve(shell.env)
  const projects = await shell.json('projects', 'list')
  expect(Object.fromEntries(projects.map(({ name, person }) => [name, [person.id, person.isRemoved]]))).toEqual({
    'ada-first': [ada, false],
    'ada-second': [ada, false],
    'ada-third': [ada, false],
    'ben-first': [ben, true],
    'ben-namesake': [namesake, false],
  })
})
