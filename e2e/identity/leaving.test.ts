import { expect, test } from 'vitest'
import { accountOf } from '../../server/team/account.ts'
import { signInByAccount } from '../../server/team/admission.ts'
import { startTeam } from '../usage/team.ts'

const idOf = async (team, name) => (await team.owner.get('/people')).people.find((it) => it.name === name).id

test('someone who was removed without an email stays out, until an owner adds their address', async () => {
  const team = await startTeam({ PLANHOUSE_OIDC_DOMAINS: 'example.com' })
  const signIn = async (name, email) => {
    const account = accountOf({ iss: 'https://id.example', sub: email, name, email, email_verified: true }, {}, '')
    return (await signInByAccount(team.context, account, { userAgent: '', address: null })).person.name
  }
  await team.connect('ada')
  await team.owner.post('/people', { name: 'Ben', email: 'ben@example.com' })
  for (const name of ['ada', 'Ben']) {
    await team.owner.post(`/people/${await idOf(team, name)}/remove`, { keepHistory: true })
  }

  await expect(signIn('Ada Lovelace', 'al@example.com')).rejects.toMatchObject({ code: 'forbidden' })
  await expect(signIn('Countess', 'ada.l@example.com')).rejects.toMatchObject({ code: 'forbidden' })
  expect(await signIn('Adam', 'adam@example.com')).toBe('Adam')
  expect(await signIn('Ben Other', 'ben.other@example.com')).toBe('Ben Other')
  await team.owner.post('/people', { name: 'Ada Byron', email: 'byron@example.com' })
  expect(await signIn('Ada Byron', 'byron@example.com')).toBe('Ada Byron')
})

test('an invite can be withdrawn although something else refers to its person, who then stays', async () => {
  const team = await startTeam()
  for (const name of ['Ada', 'Typo']) await team.link('device', name)
  await team.owner.post('/subscriptions', { source: 'claude', personId: await idOf(team, 'Ada'), isOn: true })
  for (const { id } of (await team.owner.get('/links')).links) await team.owner.post(`/links/${id}/withdraw`)
  expect((await team.owner.get('/links')).links).toEqual([])
  expect((await team.owner.get('/people')).people.map(({ name }) => name)).toEqual(['Ada'])
})
