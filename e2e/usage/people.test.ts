import { expect, test } from 'vitest'
import { csrfHeader } from '../../protocol/team/console.ts'
import { call, journalOf, startTeam, usage } from './team.ts'

const people = async ({ owner }) => (await owner.get('/people')).people
const names = async (team) => (await people(team)).map(({ name }) => name)
const remove = ({ owner }, { person }, keepHistory) => owner.post(`/people/${person.id}/remove`, { keepHistory })
const audited = async ({ owner }, action) =>
  (await owner.get('/audit')).entries.filter((entry) => entry.action === action)

test('a person who is invited again is the same person, so clearing their history clears all of it', async () => {
  const team = await startTeam()
  const before = await team.connect('Ada')
  await before.send(journalOf('old', usage(1000)))
  await remove(team, before, true)

  expect(await team.owner.post('/links/invite', { personName: 'ada' })).toMatchObject({ isForRemovedPerson: true })
  expect(await names(team)).toEqual([])
  const after = await team.connect('ada')
  await after.send(journalOf('new', usage(20)))
  expect(after.person).toEqual(before.person)
  expect((await team.owner.report()).people.map(({ name, tokens }) => [name, tokens.value])).toEqual([['Ada', 1020]])
  await expect(before.status()).rejects.toMatchObject({ code: 'unauthorized' })

  await remove(team, after, false)
  expect((await team.owner.get('/projects')).projects).toMatchObject([
    { name: 'new', rows: 0, person: { isRemoved: true } },
    { name: 'old', rows: 0, person: { isRemoved: true } },
  ])
})

test('the history that was kept for a removed person can be cleared later', async () => {
  const team = await startTeam()
  const ada = await team.connect('Ada')
  await ada.send(journalOf('old', usage(1000)))
  await remove(team, ada, true)
  expect((await remove(team, ada, false)).results).toMatchObject([{ name: 'old', result: 'cleared' }])
})

test("neither a newcomer nor a rename takes a removed person's name", async () => {
  const team = await startTeam()
  await remove(team, await team.connect('Ada'), true)
  const newcomer = await team.redeem(await team.link('device'), 'Ada')
  expect(newcomer.person.name).toBe('Ada (2)')
  await expect(team.owner.post(`/people/${newcomer.person.id}/rename`, { name: 'ADA' })).rejects.toMatchObject({
    code: 'conflict',
  })
})

test.each([
  ['its device is revoked', (team, local) => team.owner.post(`/devices/${local.device.id}/revoke`)],
  ['its person is removed', (team, local) => remove(team, local, true)],
])("the server's own machine stays out once %s, until it is invited", async (_, shutOut) => {
  const team = await startTeam()
  const local = await team.redeem(team.localInvite, 'root')
  await shutOut(team, local)
  for (const user of ['root', 'another user']) {
    await expect(team.redeem(team.localInvite, user)).rejects.toMatchObject({ code: 'unauthorized' })
  }
  expect((await team.connect('root')).person).toEqual(local.person)
})

test("a removed person does not come back by being the user of the server's machine", async () => {
  const team = await startTeam()
  await remove(team, await team.connect('ada'), true)
  await expect(team.redeem(team.localInvite, 'ada')).rejects.toMatchObject({ code: 'unauthorized' })
})

test('a laptop that connects again leaves one live device', async () => {
  const team = await startTeam()
  const first = await team.connect('Ada')
  const request = { personName: 'ada', deviceName: 'laptop', previousToken: first.token }
  const connect = (invite) => call(`${team.url}/api/collector/connect`, {}, { ...request, invite })
  await expect(connect('not an invite')).rejects.toMatchObject({ code: 'unauthorized' })
  await first.status()

  const second = await connect(await team.link('device', 'Ada'))
  const [{ devices }] = await people(team)
  expect(devices.filter(({ revokedAt }) => !revokedAt).map(({ id }) => id)).toEqual([second.device.id])
})

test('withdrawing the only invite of a new person removes them, and leaves everyone else', async () => {
  const team = await startTeam()
  await team.connect('Ada')
  for (const name of ['Ada', 'Ben', 'Ben']) await team.link('device', name)
  const { links } = await team.owner.get('/links')
  const withdraw = ({ id }) => team.owner.post(`/links/${id}/withdraw`)
  const [firstOfBen, secondOfBen] = links.filter(({ person }) => person.name === 'Ben')
  await withdraw(firstOfBen)
  await withdraw(links.find(({ person }) => person.name === 'Ada'))
  expect(await names(team)).toEqual(['Ada', 'Ben'])
  await withdraw(secondOfBen)
  expect(await names(team)).toEqual(['Ada'])
})

test('revoking a laptop twice is audited once', async () => {
  const team = await startTeam()
  const { device } = await team.connect('Ada')
  await Promise.all([1, 2].map(() => team.owner.post(`/devices/${device.id}/revoke`)))
  expect(await audited(team, 'device_revoked')).toHaveLength(1)
})

test('a sign-in link ends the sign-in that it replaces in that browser', async () => {
  const team = await startTeam()
  const replaced = await team.signIn('owner', 'Ada')
  const signIn = (token) =>
    call(`${team.url}/api/console/sign-in`, { ...replaced.headers, [csrfHeader]: '1' }, { token })
  await expect(signIn('not a link')).rejects.toMatchObject({ code: 'unauthorized' })
  await replaced.get('/me')

  await signIn(await team.link('viewer', 'Vera'))
  const { signIns } = await team.owner.get('/sign-ins')
  expect(signIns.flatMap(({ person }) => person?.name ?? [])).toEqual(['Vera'])
})
