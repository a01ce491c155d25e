import { randomUUID } from 'node:crypto'
import { describe, expect, test } from 'vitest'
import { lifetimesMs } from '../../protocol/team/links.ts'
import { dayMs } from '../../protocol/usage/dates.ts'
import { consoleRoutes } from '../../server/team/console-routes.ts'
import { browserOf, call, journalOf, startTeam, statusOf, tokenOf, usage } from './team.ts'

const unauthorized = { code: 'unauthorized' }
const statusOfCall = (promise) =>
  promise.then(
    () => 200,
    ({ status }) => status,
  )

test("the OpenAPI document says which of the collector's routes take a device's token", async () => {
  const { url } = await startTeam()
  const { paths } = await call(`${url}/openapi.json`)
  const routes = Object.entries(paths).filter(([path]) => path.startsWith('/api/collector/'))
  expect(routes).toHaveLength(5)
  for (const [path, { post }] of routes) {
    expect(await statusOfCall(call(url + path, {}, {})), path).toBe(post.security[0]?.device ? 401 : 400)
    expect(post.responses[200].content['application/json'].schema.required).not.toEqual([])
  }
})

test('the report counts the projects that connected laptops keep to themselves', async () => {
  const team = await startTeam()
  const [ada, ben] = [await team.connect('Ada'), await team.connect('Ben')]
  await Promise.all([ada.status(), ben.status(), ada.send(journalOf('shop', usage(1)))])
  const count = async (query) => (await team.owner.report(query)).unselectedProjects
  expect([await count(), await count({ person: 'Ben' }), await count({ project: 'shop' })]).toEqual([4, 2, 0])
  await team.owner.post(`/devices/${ben.device.id}/revoke`)
  expect(await count()).toBe(2)
})

describe('a one-time link', () => {
  test('works for one of many who try it at once on two servers, and not for a preview', async () => {
    const team = await startTeam()
    const servers = [team, await startTeam({ databaseUrl: team.databaseUrl })]
    for (const [route, body, use] of [
      ['/links/login', { role: 'owner' }, browserOf],
      ['/links/invite', {}, (server, token) => server.redeem(token)],
    ]) {
      const link = await team.owner.post(route, body)
      expect((await fetch(link.url)).status).toBe(200)
      const statuses = await Promise.all([...servers, ...servers].map((it) => statusOfCall(use(it, tokenOf(link)))))
      expect(statuses.sort()).toEqual([200, 401, 401, 401])
    }
  })

  test('expires, and can be withdrawn before that', async () => {
    const team = await startTeam()
    const withdrawn = await team.link('device')
    await team.owner.post(`/links/${(await team.owner.get('/links')).links[0].id}/withdraw`)
    await expect(team.redeem(withdrawn)).rejects.toMatchObject(unauthorized)
    const [login, early, late] = [await team.link('owner'), await team.link('device'), await team.link('device')]
    team.time += lifetimesMs.login
    await expect(browserOf(team, login)).rejects.toMatchObject(unauthorized)
    await team.redeem(early)
    team.time += lifetimesMs.invite - lifetimesMs.login
    await expect(team.redeem(late)).rejects.toMatchObject(unauthorized)
  })

  test('is good for its own purpose and server only', async () => {
    const [team, other] = [await startTeam(), await startTeam()]
    const [invite, login] = [await team.link('device'), await team.link('owner')]
    await expect(browserOf(team, invite)).rejects.toMatchObject(unauthorized)
    await expect(team.redeem(login)).rejects.toMatchObject(unauthorized)
    await expect(other.redeem(invite)).rejects.toMatchObject(unauthorized)
    await expect(
      call(`${team.url}/api/collector/status`, { authorization: `Bearer ${invite}` }, {}),
    ).rejects.toMatchObject(unauthorized)
    await Promise.all([team.redeem(invite), browserOf(team, login)])
  })
})

describe('the console', () => {
  const routes = consoleRoutes({}, {}).filter(({ path }) => !path.endsWith('/sign-in'))
  const tryAll = (team, headers, some) =>
    Promise.all(
      some.map(async ({ method, path }) => {
        const url = team.url + path.replace(':id', randomUUID())
        return [
          path.replace('/api/console', ''),
          await statusOfCall(call(url, headers, method === 'POST' ? {} : undefined)),
        ]
      }),
    )
  const pathsWithout = (status, results) => results.filter((result) => result[1] !== status).map(([path]) => path)

  test('takes no change from another site, though the browser sends the cookie', async () => {
    const team = await startTeam()
    const changes = routes.filter(({ method }) => method === 'POST')
    for (const headers of [
      { cookie: team.owner.headers.cookie },
      { ...team.owner.headers, 'sec-fetch-site': 'same-site' },
    ]) {
      expect(pathsWithout(403, await tryAll(team, headers, changes))).toEqual([])
    }
  })

  test('keeps its cookie from scripts and other sites, and from plain HTTP if it is served over HTTPS', async () => {
    const [plain, secure] = [await startTeam(), await startTeam({ PLANHOUSE_PUBLIC_URL: 'https://plans.example' })]
    const attributes = ({ owner }) => owner.setCookie.split('; ').slice(1).sort()
    expect(attributes(plain)).toEqual(['HttpOnly', 'Max-Age=2592000', 'Path=/api', 'SameSite=Strict'])
    expect(attributes(secure)).toEqual([...attributes(plain), 'Secure'])
  })

  test('ends a sign-in for whoever kept the cookie: on sign-out, when an owner ends it, and when its time is up', async () => {
    const team = await startTeam()
    const [left, ended] = [await team.signIn(), await team.signIn('viewer')]
    await left.post('/sign-out')
    await team.owner.post(`/sign-ins/${ended.signIn.id}/end`)
    for (const browser of [left, ended]) await expect(browser.get('/me')).rejects.toMatchObject(unauthorized)
    team.time += lifetimesMs.signIn - 1000
    expect((await team.owner.get('/sign-ins')).signIns).toMatchObject([{ id: team.owner.signIn.id }])
    team.time += 1000
    await expect(team.owner.get('/me')).rejects.toMatchObject(unauthorized)
  })
})

describe('people and devices', () => {
  test('a laptop cannot become an existing person by giving their name', async () => {
    const team = await startTeam()
    await team.connect('Ada')
    expect((await team.redeem(await team.link('device'), 'ada')).person.name).toBe('ada (2)')
    expect((await team.redeem(await team.link('device', 'Ben'), 'Ada')).person.name).toBe('Ben')
  })

  test('two people cannot be given one name', async () => {
    const team = await startTeam()
    const [{ person }] = [await team.connect('Ada'), await team.connect('Ben')]
    await expect(team.owner.post(`/people/${person.id}/rename`, { name: 'ben' })).rejects.toMatchObject({
      code: 'conflict',
    })
    await team.owner.post(`/people/${person.id}/rename`, { name: ' Zoë ' })
    expect((await team.owner.get('/people')).people.map(({ name }) => name)).toEqual(['Ben', 'Zoë'])
  })

  test("the server's own machine is one device, however often it connects", async () => {
    const team = await startTeam()
    const devices = await Promise.all([1, 2, 3].map(() => team.redeem(team.localInvite)))
    expect(new Set(devices.map(({ device }) => device.id)).size).toBe(1)
    await expect(team.redeem(randomUUID())).rejects.toMatchObject(unauthorized)
  })

  test('the owner sees what a device last said, and revoking it stops it at once but keeps its rows', async () => {
    const team = await startTeam()
    const [laptop, journal] = [await team.connect('Ada'), journalOf('shop', usage(1))]
    await laptop.send(journal)
    await laptop.status([statusOf(journal, { recording: false })])
    expect((await team.owner.get('/people')).people[0].devices).toMatchObject([
      {
        lastRowAt: journal.lines[1].ts,
        collectorVersion: '1.2.3',
        unselectedProjects: 2,
        revokedAt: null,
        journals: [{ name: 'shop', state: 'readable', recording: false }],
      },
    ])
    await team.owner.post(`/devices/${laptop.device.id}/revoke`)
    await expect(laptop.send(journal)).rejects.toMatchObject(unauthorized)
    expect(await team.owner.tokens()).toBe(1)
  })

  test.each([true, false])(
    'removing a person ends all that lets them in (keeping history: %s)',
    async (keepHistory) => {
      const team = await startTeam()
      const [laptop, browser, invite] = [
        await team.connect('Ada'),
        await team.signIn('owner', 'Ada'),
        await team.link('device', 'Ada'),
      ]
      const spareKey = tokenOf(await browser.post('/links/login', { role: 'owner' }))
      await laptop.send(journalOf('shop', usage(1)))
      await (await team.connect('Ben')).send(journalOf('shop', usage(10)))
      await team.owner.post(`/people/${laptop.person.id}/remove`, { keepHistory })
      for (const attempt of [
        () => laptop.status(),
        () => browser.get('/me'),
        () => team.redeem(invite),
        () => browserOf(team, spareKey),
      ]) {
        await expect(attempt()).rejects.toMatchObject(unauthorized)
      }
      expect(await team.owner.tokens()).toBe(keepHistory ? 11 : 10)
    },
  )
})

describe('Plan spaces', () => {
  const newSpace = (size) => ({
    planId: 'plan',
    initialRevision: { payloadCiphertext: 'x'.repeat(size) },
    capabilities: ['reviewer', 'maintainer'].map((scope) => ({ scope, capabilityHash: `sha256:${scope}` })),
  })

  test('a connected laptop may create one from anywhere, and so may its address for a day, until it is revoked', async () => {
    const team = await startTeam()
    const [cafe, elsewhere] = ['203.0.113.7', '203.0.113.8'].map((address) => ({ 'x-forwarded-for': address }))
    const create = (headers) => statusOfCall(call(`${team.url}/api/spaces`, headers, newSpace(10)))
    const laptop = await team.connect('Ada')
    expect([await create(cafe), await create({ ...cafe, ...laptop.headers })]).toEqual([403, 200])
    await laptop.status([], cafe)
    team.time += dayMs - 1
    expect([await create(cafe), await create(elsewhere)]).toEqual([200, 403])
    team.time += 1
    expect(await create(cafe)).toBe(403)
    await laptop.status([], cafe)
    await team.owner.post(`/devices/${laptop.device.id}/revoke`)
    expect([await create(cafe), await create({ ...cafe, ...laptop.headers })]).toEqual([403, 403])
  })

  test('the owner sees their sizes and no content, and deleting one frees its room', async () => {
    const team = await startTeam({ PLANHOUSE_MAX_TOTAL_BYTES: '100000' })
    const create = (size) => call(`${team.url}/api/spaces`, {}, newSpace(size))
    const [small, large] = [await create(100), await create(60_000)]
    const overview = await team.owner.get('/spaces')
    expect(overview).toMatchObject({
      count: 2,
      maxBytes: 100_000,
      spaces: [{ id: large.spaceId }, { id: small.spaceId }],
    })
    expect(JSON.stringify(overview)).not.toContain('xxx')
    await expect(create(60_000)).rejects.toMatchObject({ code: 'storage_full' })
    await team.owner.post(`/spaces/${large.spaceId}/delete`)
    await expect(team.owner.post(`/spaces/${large.spaceId}/delete`)).rejects.toMatchObject({ code: 'not_found' })
    await create(60_000)
  })
})
