import { expect, test } from 'vitest'
import { button } from '../console/console.ts'
import { expectAccessible, newPage } from '../support/browser.ts'
import { createLaptop } from '../support/processes.ts'
import { call, startTeam } from '../usage/team.ts'
import { logInAtProvider } from './provider.ts'
import { givenTeamWithProvider, verified } from './team.ts'

test("a new colleague goes from the provider's login to a connected laptop, with no help from the owner", async () => {
  const team = await givenTeamWithProvider({ PLANHOUSE_OIDC_DOMAINS: 'example.com' })
  team.provider.accounts.ada = verified('Ada', 'ada@example.com')
  const connecting = createLaptop().start('connect', team.url, '--device', 'ada-laptop', '--json')
  await expect.poll(() => connecting.output.stderr).toContain('Waiting')
  const [, url, code] = /Open (\S+)[\s\S]*(\w{4}-\w{4})/.exec(connecting.output.stderr)

  const page = await newPage()
  await page.goto(url)
  await page.getByRole('button', { name: /^Sign in with/ }).click()
  await logInAtProvider(page, 'ada')
  await page.getByLabel('The code').fill(` ${code.toLowerCase()}`)
  await expectAccessible(page)
  await button(page, 'Continue').click()
  await page.getByRole('heading', { name: 'Connect ada-laptop?' }).waitFor()
  await button(page, 'Connect').click()
  expect(JSON.parse((await connecting.done).stdout)).toMatchObject({ server: team.url, person: { name: 'Ada' } })
  expect(await team.owner.json('devices', 'list')).toMatchObject([{ name: 'ada-laptop', person: { name: 'Ada' } }])
})

const request = (team) => call(`${team.url}/api/collector/connect-requests`, {}, { deviceName: 'laptop' })
const confirm = (browser, { code }) => browser.post('/connect-requests/confirm', { code })

test('a code connects one laptop, once, to the person who confirms it in time', async () => {
  const team = await startTeam()
  const [ada, ben] = [await team.signIn('person', 'Ada'), await team.signIn('person', 'Ben')]
  const [asked, late] = [await request(team), await request(team)]
  await expect(team.redeem(asked.invite)).rejects.toMatchObject({ code: 'conflict' })
  await expect(confirm(team.owner, asked)).rejects.toMatchObject({ code: 'forbidden' })
  await confirm(ada, asked)
  await expect(confirm(ben, asked)).rejects.toMatchObject({ code: 'not_found' })
  expect((await team.redeem(asked.invite, 'Ben')).person).toEqual(ada.signIn.person)
  await expect(team.redeem(asked.invite)).rejects.toMatchObject({ code: 'unauthorized' })

  team.time += 15 * 60_000
  await expect(confirm(ada, late)).rejects.toMatchObject({ code: 'not_found' })
  await expect(team.redeem(late.invite)).rejects.toMatchObject({ code: 'unauthorized' })
})

test('a code that was confirmed just before a removal brings nobody back', async () => {
  const team = await startTeam()
  const [ada, asked] = [await team.signIn('person', 'Ada'), await request(team)]
  await confirm(ada, asked)
  await team.owner.post(`/people/${ada.signIn.person.id}/remove`, { keepHistory: true })
  await expect(team.redeem(asked.invite)).rejects.toMatchObject({ code: 'unauthorized' })
})

test('one address cannot keep more than 100 codes waiting', async () => {
  const team = await startTeam()
  for (let count = 0; count < 100; count++) await request(team)
  await expect(request(team)).rejects.toMatchObject({ code: 'rate_limited' })
})
