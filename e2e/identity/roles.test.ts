import { readFileSync } from 'node:fs'
import { expect, test } from 'vitest'
import { Migrations } from '../../db/levels.ts'
import { listSignIns } from '../../db/team/sign-ins.ts'
import { signInByAccount } from '../../server/team/admission.ts'
import { givenServer, outsiderOn, shellOnEmptyDatabase } from '../backup/given.ts'
import { serve } from '../support/processes.ts'
import { browserOf, startTeam, tokenOf } from '../usage/team.ts'

const roleOf = async (browser) => (await browser.get('/me')).signIn.role
const giveRole = (team, { signIn }, role) => team.owner.post(`/people/${signIn.person.id}/role`, { role })

test("a sign-in has its person's role, which an owner can change at once", async () => {
  const team = await startTeam()
  const ada = await team.signIn('person', 'Ada')
  expect(await roleOf(ada)).toBe('member')
  await giveRole(team, ada, 'owner')
  const spare = tokenOf(await ada.post('/links/login', { role: 'owner' }))
  await giveRole(team, ada, 'viewer')
  await expect(ada.get('/people')).rejects.toMatchObject({ code: 'forbidden' })
  await expect(browserOf(team, spare)).rejects.toMatchObject({ code: 'unauthorized' })
})

test("a viewer's link signs in as a viewer, whether its person is a member or an owner", async () => {
  const team = await startTeam()
  const [member, owner] = [await team.signIn('person', 'Ada'), await team.signIn('owner', 'Ben')]
  const viewers = [await team.signIn('viewer', 'Ada'), await team.signIn('viewer', 'Ben')]
  expect(await Promise.all([member, owner, ...viewers].map(roleOf))).toEqual(['viewer', 'owner', 'viewer', 'viewer'])
})

test('an upgrade gives people the highest role of their live sign-ins, and each sign-in keeps its own', async () => {
  const { entries } = JSON.parse(readFileSync('db/migrations/meta/_journal.json', 'utf8'))
  const shell = await shellOnEmptyDatabase()
  const sql = outsiderOn(shell.env)
  await sql.begin((tx) => new Migrations('db/migrations').apply(tx, entries[3].when))
  await sql`insert into people (name, created_at) select unnest(array['Ada', 'Ben', 'Cleo']), now()`
  await sql`
    insert into sign_ins (role, person_id, user_agent, created_at, last_seen_at, expires_at)
    select role, id, '', now(), now(), now() + days * interval '1 day' from people join (
      values ('Ada', 'owner', 1), ('Ada', 'viewer', 1), ('Ben', 'owner', -1), ('Ben', 'viewer', 1)
    ) as given (name, role, days) using (name)`
  await serve(shell.env)
  expect((await shell.json('people', 'list')).map(({ role }) => role)).toEqual(['owner', 'viewer', 'member'])
  const signIns = (await listSignIns(sql, new Date())).map(({ person, role }) => `${person.name} ${role}`)
  expect(signIns.sort()).toEqual(['Ada owner', 'Ada viewer', 'Ben viewer'])
})

test('a removal and a lowered role survive a restore; without their record, signing in waits for the owner', async () => {
  const team = await givenServer()
  const signIn = async (name) => {
    const policy = () => ({ oidcDomains: ['example.com'], oidcGroups: [] })
    const context = { sql: outsiderOn(team.owner.env), now: () => new Date(), policy }
    const account = { issuer: 'https://id.example', subject: name, name, domain: 'example.com', groups: [] }
    return (await signInByAccount(context, account, { userAgent: '', address: null })).role
  }
  await signIn('Ada')
  await team.owner.json('people', 'role', 'Ada', 'owner')
  const file = await team.backUp()
  await signIn('Ben')
  await team.owner.json('people', 'remove', 'Ben')
  await team.owner.json('people', 'role', 'Ada', 'viewer')

  await team.restore(file)
  expect(await signIn('Ada')).toBe('viewer')
  await expect(signIn('Ben')).rejects.toThrow('You were removed')

  await team.loseEverything()
  await team.restore(file)
  await expect(signIn('Ada')).rejects.toThrow('planhouse devices confirm')
  await team.owner.json('devices', 'confirm', '--yes')
  expect(await signIn('Ada')).toBe('owner')
})
