// What the server vouches for, and whom it lets in, over plain HTTP calls.
import { expect, test } from 'vitest'
import { csrfHeader, deviceHeader } from '../../protocol/team/headers.ts'
import { create, noise, outcomeOf, request, secret, share, times } from '../api/support/requests.ts'
import { backUpInProcess } from '../backup/in-process.ts'
import { createLaptop } from '../support/processes.ts'
import { startTeam } from '../usage/team.ts'

async function given(env) {
  const team = await startTeam(env)
  const [ada, ben, plan] = [await team.signIn('person', 'Ada'), await team.signIn('person', 'Ben'), await share(team)]
  const remove = ({ signIn }, choices) =>
    team.owner.post(`/people/${signIn.person.id}/remove`, { keepHistory: true, ...choices })
  const participants = async () => (await plan.maintainer.get('/changes')).body.participants
  const standing = async () =>
    (await participants()).flatMap(({ name, verdict }) => (verdict ? `${name} ${verdict.decision}` : []))
  const backUp = () => backUpInProcess(team.databaseUrl, () => new Date(team.time))
  const [asAda, asBen] = [ada, ben].map(({ headers }) => plan.reviewer.with(headers))
  return { team, ada, ben, asAda, asBen, ...plan, remove, participants, standing, backUp }
}

const approval = (verdictOn = 1) => ({ verdictOn, decision: 'approve' })
const objection = (verdictOn = 1) => ({ verdictOn, decision: 'request_changes' })
const onLaptop = ({ token }) => ({ [deviceHeader]: token })

test("a comment carries its person only with their cookie, sent by the server's own page", async () => {
  const { team, ada, asAda, reviewer, standing } = await given()
  const { person } = ada.signIn
  expect((await asAda.comment()).person).toEqual(person)
  const forgeries = [
    {},
    { cookie: ada.headers.cookie },
    { ...ada.headers, 'sec-fetch-site': 'cross-site' },
    { ...ada.headers, 'sec-fetch-site': 'same-site' },
    { ...ada.headers, origin: 'http://other.example' },
    { [csrfHeader]: '1', ...onLaptop(await team.connect('Ada')) },
    team.owner.headers,
  ]
  for (const headers of forgeries) {
    expect(await reviewer.with(headers).comment({ ...approval(), person })).not.toHaveProperty('person')
    const claiming = reviewer.with(headers).post('/comments', { ciphertext: noise(40), personId: person.id })
    expect(await outcomeOf(claiming)).toBe('401 sign_in_required')
  }
  expect(await standing()).toEqual([])
})

test("an owner's cookie opens nothing that the link does not", async () => {
  const { team, reviewer, maintainer } = await given()
  const { headers } = await team.signIn('owner', 'Olga')
  const readOnly = (await maintainer.invite('readonly')).with(headers)
  expect(await outcomeOf(request(reviewer.url, { headers }))).toBe('401 unauthorized')
  expect(await outcomeOf(reviewer.with(headers).post('/revisions', { payloadCiphertext: 'a' }))).toBe('403 forbidden')
  expect(await outcomeOf(readOnly.get('/latest'))).toBe('200')
  expect(await outcomeOf(readOnly.post('/comments', { ciphertext: 'a' }))).toBe('403 forbidden')
})

test("only its person edits a verified comment, from any browser, and the browser's secret alone does not", async () => {
  const { team, asAda, asBen, reviewer, maintainer } = await given()
  const authorSecret = secret()
  const { id } = await asAda.comment({ authorSecret })
  const edit = { ciphertext: noise(40), authorSecret }
  for (const other of [reviewer, asBen, maintainer]) {
    expect(await outcomeOf(other.post(`/comments/${id}/edit`, edit))).toBe('403 forbidden')
  }
  expect(await outcomeOf(asBen.post(`/comments/${id}/delete`, { authorSecret }))).toBe('403 forbidden')
  const elsewhere = reviewer.with((await team.signIn('person', 'Ada')).headers)
  expect(await outcomeOf(elsewhere.post(`/comments/${id}/edit`, { ...edit, authorSecret: secret() }))).toBe('200')

  const typed = await reviewer.comment({ authorSecret })
  const { body } = await asAda.post(`/comments/${typed.id}/edit`, { ...edit, ...approval() })
  expect(body.comment).not.toHaveProperty('person')
})

test('a request for changes stands until its person approves, withdraws it or is removed', async () => {
  const { team, ada, asAda, asBen, maintainer, reviewer, standing, remove } = await given()
  await maintainer.push()
  const own = await maintainer.invite()
  const { id } = await own.with(ada.headers).comment(objection(2))
  await maintainer.push()
  await maintainer.post(`/comments/${id}/state`, { action: 'resolve' })
  await maintainer.post(`/comments/${id}/delete`)
  await maintainer.post(`/links/${own.link.id}/revoke`)
  await asBen.post('/verdict/withdraw')
  await reviewer.with(onLaptop(await team.connect('Ada'))).post('/verdict/withdraw')
  await asAda.comment(approval(1))
  expect(await standing()).toEqual(['Ada request_changes'])

  const endings = [
    () => asAda.post('/verdict/withdraw'),
    ({ id }) => asAda.post(`/comments/${id}/delete`),
    () => asAda.comment(approval(3)),
    () => remove(ada),
  ]
  for (const end of endings) {
    const comment = await asAda.comment(objection(3))
    expect(await standing()).toEqual(['Ada request_changes'])
    await end(comment)
    expect(await standing()).not.toContain('Ada request_changes')
  }
})

test('verdicts that arrive together leave one standing for each person', async () => {
  const { asAda, asBen, standing } = await given()
  await times(12, (index) => (index % 2 ? asAda.comment(objection()) : asBen.comment(approval())))
  expect(await standing()).toEqual(['Ada request_changes', 'Ben approve'])
  expect((await asAda.comments()).filter(({ resolved }) => !resolved)).toHaveLength(2)
  expect(await outcomeOf(asAda.post('/comments', { ciphertext: 'a', ...approval(2) }))).toBe('404 not_found')
  expect(await outcomeOf(asAda.post('/comments', { ciphertext: 'a', verdictOn: 1 }))).toBe('400 bad_request')
})

test('a restore ends every approval, and keeps the requests for changes that stood', async () => {
  const { team, asAda, asBen, reviewer, maintainer, standing, backUp } = await given()
  const { id } = await asAda.comment(approval())
  await asBen.comment(objection())
  const restore = await backUp()
  await asBen.post('/verdict/withdraw')
  await maintainer.push()
  await reviewer.with((await team.signIn('person', 'Cleo')).headers).comment(objection(2))
  await restore({ over: true })
  await reviewer.post(`/comments/${id}/state`, { action: 'reopen' })
  expect(await standing()).toEqual(['Cleo request_changes'])
  await reviewer.with((await team.signIn('person', 'Cleo')).headers).comment(approval())
  expect(await standing()).toEqual(['Cleo approve'])
})

test('with sign-in required, a removal ends reading by a reviewer link, in open streams and cached replies too', async () => {
  const { team, ada, asAda, asBen, space, reviewer, maintainer, remove } = await given({
    PLANHOUSE_REQUIRE_SIGN_IN: 'true',
  })
  const callers = [ada.headers, onLaptop(await team.connect('Ada'))]
  const paths = ['', '/latest', '/changes', '/revisions/1', '/revisions/1/comments']
  const outcomes = async (holder) => [...new Set(await Promise.all(paths.map((path) => outcomeOf(holder.get(path)))))]
  const overview = async (headers) => {
    const body = { spaces: [{ spaceId: space.spaceId, capability: reviewer.capability }] }
    return (await request(`${team.url}/api/overview`, { body, headers })).body.spaces[0].state
  }
  await asAda.comment()
  for (const headers of callers) {
    expect([await outcomes(reviewer.with(headers)), await overview(headers)]).toEqual([['200'], 'changed'])
  }
  const [bens, ...hers] = await Promise.all([asBen, ...callers.map((it) => reviewer.with(it))].map((it) => it.follow()))
  const version = await maintainer.version()
  for (const stream of hers) await stream.reaches(version)

  await remove(ada)
  await maintainer.comment()
  await bens.reaches(await maintainer.version())
  for (const stream of hers) expect(await stream.ended.then(() => stream.versions.at(-1))).toBe(version)
  for (const headers of [...callers, {}]) {
    const holder = reviewer.with(headers)
    expect([await outcomes(holder), await overview(headers)]).toEqual([['401 sign_in_required'], 'sign_in_required'])
    expect(await outcomeOf(holder.get('/events'))).toBe('401 sign_in_required')
    expect(await outcomeOf(holder.post('/comments', { ciphertext: 'a' }))).toBe('401 sign_in_required')
  }
  for (const holder of [maintainer, await maintainer.invite('readonly')])
    expect(await outcomes(holder)).toEqual(['200'])
})

test('a removal lists the spaces that the person shared or pushed to, and what it does to them outlasts a restore', async () => {
  const { team, ada, space, maintainer, participants, remove, backUp } = await given()
  const laptop = await team.connect('Ada')
  const { spaceId: shared } = (await create(team, undefined, laptop.headers)).body
  const untouched = await share(team)
  await maintainer.with(onLaptop(laptop)).push()
  await maintainer.push()
  await maintainer.with(ada.headers).push()
  expect(await participants()).toEqual([{ ...ada.signIn.person, revisions: [2, 4] }])
  const listed = async (path) => new Map((await team.owner.get(path)).spaces.map((it) => [it.id, it]))
  const spaces = await listed('/spaces')
  expect([spaces.get(shared).person, spaces.get(space.spaceId).person]).toEqual([ada.signIn.person, null])

  const restore = await backUp()
  await remove(ada, { freezeSpaces: true })
  const owner = createLaptop({ DATABASE_URL: team.databaseUrl })
  const { stdout } = await owner.run('people', 'remove', 'Ada', '--revoke-links')
  expect(stdout).toMatch(new RegExp(`${shared} +shared +yes +0`))
  expect(stdout).toMatch(new RegExp(`${space.spaceId} +pushed +yes +0`))
  await restore({ over: true })
  team.owner = await team.signIn()
  const secured = { frozenAt: expect.any(String), maintainerLinks: 0 }
  expect([...(await listed(`/people/${ada.signIn.person.id}/spaces`)).values()]).toMatchObject([secured, secured])
  await untouched.maintainer.push()
  const { entries } = await team.owner.get('/audit?topic=spaces')
  expect(entries.map(({ action }) => action).join()).toBe(
    'space_links_revoked,space_links_revoked,space_frozen,space_frozen',
  )
})
