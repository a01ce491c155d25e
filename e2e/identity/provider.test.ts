import { afterEach, describe, expect, test } from 'vitest'
import { csrfHeader } from '../../protocol/team/console.ts'
import { button } from '../console/console.ts'
import { expectAccessible, newPage } from '../support/browser.ts'
import { call } from '../usage/team.ts'
import { logInAtProvider, newKey } from './provider.ts'
import { givenTeamWithProvider, outcomeOn, verified } from './team.ts'

const team = await givenTeamWithProvider({
  PLANHOUSE_OIDC_DOMAINS: 'example.com',
  PLANHOUSE_OIDC_GROUPS: 'Plan Readers',
})
afterEach(() => Object.assign(team.provider, { forge: undefined, forgingKey: undefined, isDown: false }))

const outcome = async (...account) => (await team.signIn(...account)).outcome
const names = async () => (await team.owner.json('people', 'list')).map(({ name }) => name)

describe('who gets in', () => {
  test('someone of a listed domain becomes a member for a day, and is the same person next time', async () => {
    const page = await team.signIn('ada', verified('Ada', 'Ada@Example.com'))
    expect(page.outcome).toBe('Ada · member')
    expect(page.url()).toBe(`${team.url}/console`)
    const { signIn } = await page.evaluate(() => fetch('api/console/me').then((reply) => reply.json()))
    expect(Date.parse(signIn.expiresAt) - Date.parse(signIn.createdAt)).toBe(24 * 3_600_000)
    expect(await outcome('ada', verified('Ada Renamed', 'other@example.com'))).toBe('Ada · member')
    expect(page.problems).toEqual([])
  })

  test('a stranger and an unverified email stay out, and no person is added', async () => {
    const before = await names()
    const page = await team.signIn('stranger', verified('Stranger', 'stranger@elsewhere.example'))
    expect(page.outcome).toContain('stranger@elsewhere.example is not on this team')
    await expectAccessible(page)
    expect(await outcome('liar', { name: 'Liar', email: 'liar@example.com' })).toContain('has not verified its email')
    expect(await names()).toEqual(before)
    // The provider still knows the stranger, and yet asks again.
    await button(page, 'Try again').click()
    await page.getByLabel('Account').waitFor()
  })

  test('a group lets someone in only while they are in it', async () => {
    expect(await outcome('ben', { name: 'Ben', groups: ['Plan Readers'] })).toBe('Ben · member')
    expect(await outcome('ben', { name: 'Ben', groups: ['Alumni'] })).toContain("none of this team's groups")
  })

  test('someone who joins under the name of a coming colleague does not get their role', async () => {
    await outcome('squatter', { name: 'Boss', groups: ['Plan Readers'] })
    const adding = await team.owner.run('people', 'add', 'Boss', '--email', 'boss@example.com', '--role', 'owner')
    expect(adding.stderr).toContain('has joined under the name Boss')
    expect(await team.owner.json('people', 'list')).toContainEqual(
      expect.objectContaining({ name: 'Boss', role: 'member', email: null }),
    )
  })

  test('only a verified email joins a person whom an owner added, and only its first account does', async () => {
    await team.owner.json('people', 'add', 'Cleo', '--email', 'cleo@agency.example', '--role', 'owner')
    const claimed = { name: 'Cleo', email: 'cleo@agency.example', email_verified: false, groups: ['Plan Readers'] }
    expect(await outcome('impostor', claimed)).toBe('Cleo (2) · member')
    expect(await outcome('cleo', verified('C.', 'cleo@agency.example'))).toBe('Cleo · owner')
    expect(await outcome('successor', verified('Cleo', 'cleo@agency.example'))).toContain('is not on this team')
  })

  test('a removed person stays out, also with a new account, until an owner adds them again as a member', async () => {
    const page = await team.signIn('dana', verified('Dana', 'dana@example.com'))
    await team.owner.json('people', 'role', 'dana@example.com', 'owner')
    await team.owner.json('people', 'remove', 'Dana')
    await page.reload()
    await page.getByRole('heading', { name: 'You are not signed in' }).waitFor()
    expect(await outcome('dana')).toContain('You were removed')
    expect(await outcome('dana-again', verified('D.', 'dana@example.com'))).toContain('You were removed')
    await team.owner.json('people', 'add', 'Dana')
    expect(await outcome('dana')).toBe('Dana · member')
  })
})

describe("the provider's answer", () => {
  const emil = ['emil', verified('Emil', 'emil@example.com')]

  test.each([{ aud: 'another-client' }, { iss: 'https://elsewhere.example' }, { nonce: 'other' }, { exp: 1 }])(
    'is refused with %o',
    async (claims) => {
      team.provider.forge = claims
      expect(await outcome(...emil)).toMatch(new RegExp(`cannot be trusted.*"${Object.keys(claims)[0]}"`))
    },
  )

  test('is refused if another key signed it, and accepted at once after the provider rotates its own', async () => {
    team.provider.forgingKey = await newKey()
    expect(await outcome(...emil)).toContain('signature verification failed')
    team.provider.forgingKey = undefined
    expect(await outcome(...emil)).toBe('Emil · member')
    await team.provider.rotateKeys()
    expect(await outcome(...emil)).toBe('Emil · member')
  })

  test('works once, and only in the tab that asked for it', async () => {
    team.provider.accounts.emil = emil[1]
    const page = await newPage()
    await page.goto(`${team.url}/sign-in`)
    const finishing = page.waitForRequest(/provider\/finish$/)
    await logInAtProvider(page, 'emil')
    expect(await outcomeOn(page)).toBe('Emil · member')
    const sent = (await finishing).postDataJSON()
    const finish = (body) => call(`${team.url}/api/console/provider/finish`, { [csrfHeader]: '1' }, body)
    await expect(finish(sent)).rejects.toMatchObject({ status: 401, message: expect.stringContaining('used already') })
    await expect(finish({ ...sent, verifier: 'x'.repeat(43) })).rejects.toThrow('"state"')

    const victim = await newPage()
    await victim.goto(`${team.url}/sign-in${sent.query}`)
    expect(await outcomeOn(victim)).toContain('not started in this tab')
    const logs = team.servers.map(({ output }) => output.stdout).join('')
    const secrets = [new URLSearchParams(sent.query).get('code'), team.provider.env.PLANHOUSE_OIDC_CLIENT_SECRET]
    expect(secrets.filter((secret) => logs.includes(secret))).toEqual([])
  })

  test('a provider that is down is named, a sign-in link still works, and trying again succeeds', async () => {
    team.provider.isDown = true
    const page = await newPage()
    await page.goto(`${team.url}/sign-in`)
    expect(await outcomeOn(page)).toContain('is not answering')
    const owner = await newPage()
    await owner.goto((await team.owner.json('login')).url)
    await button(owner, 'Sign in').click()
    expect(await outcomeOn(owner)).toMatch(/^Owner /)

    team.provider.isDown = false
    await button(page, 'Try again').click()
    await logInAtProvider(page, '')
    expect(await outcomeOn(page)).toContain('It was cancelled')
  })
})

test('signing in returns to the address that it left, whose fragment neither side has seen', async () => {
  const [page, address] = [await newPage(), `${team.url}/console?range=7#key=never-sent`]
  team.provider.accounts.ada = verified('Ada', 'ada@example.com')
  await page.goto(address)
  await page.getByRole('button', { name: /^Sign in with/ }).click()
  await page.getByLabel('Account').waitFor()
  expect(page.url()).not.toContain('never-sent')
  await logInAtProvider(page, 'ada')
  await outcomeOn(page)
  expect(page.url()).toBe(address)
  expect([...team.requests, ...team.provider.requests].join()).not.toContain('never-sent')
})
