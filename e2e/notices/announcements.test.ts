import { expect, test } from 'vitest'
import { deviceHeader } from '../../protocol/team/headers.ts'
import { noise, outcomeOf, share } from '../api/support/requests.ts'
import { backUpInProcess } from '../backup/in-process.ts'
import { startTeam } from '../usage/team.ts'
import { givenChannel, settle } from './given.ts'

const minute = 60_000

async function given(options) {
  const team = await startTeam()
  const [ada, slack] = [await team.signIn('person', 'Ada'), await givenChannel(team, options)]
  async function announced(channel = slack, headers = ada.headers) {
    const plan = await share(team)
    const own = await plan.maintainer.invite('maintainer')
    expect(await outcomeOf(own.with(headers).post('/announcement', { channelId: channel.id }))).toBe('200')
    return { ...plan, own }
  }
  const later = (minutes, ...others) => {
    for (const server of [team, ...others]) server.time += minutes * minute
    return settle(team, ...others)
  }
  return { team, ada, slack, announced, later }
}

test('with two servers, some minutes of changes are one notice, with names only where they are allowed', async () => {
  const { team, ada, slack, announced, later } = await given({ format: 'json' })
  const other = await startTeam({ databaseUrl: team.databaseUrl })
  const named = await givenChannel(team, { name: 'named', sendsNames: true })
  const laptop = { [deviceHeader]: (await team.connect('Ben')).token }
  const plans = [await announced(), await announced(named, laptop)]
  for (const { reviewer, maintainer } of plans) {
    await reviewer.with(ada.headers).comment()
    await maintainer.with(laptop).post('/revisions', { payloadCiphertext: noise(40) })
  }
  await later(2, other)
  expect(slack.tries).toBe(0)
  const [{ id }] = await Promise.all(plans.map(({ reviewer }) => reviewer.comment()))
  await later(2, other)
  await plans[0].reviewer.post(`/comments/${id}/state`, { action: 'resolve' })
  await later(5, other)

  const [first, second] = plans.map(({ space }) => space.spaceId)
  const url = `${team.url}/p/${first}`.replace(/:\d+\//, ':PORT/')
  expect(slack.messages.map(({ body }) => JSON.parse(body.replaceAll(/:\d+\//g, ':PORT/')))).toEqual([
    {
      type: 'plan.changed',
      timestamp: expect.any(String),
      data: {
        ...{ spaceId: first, url, latestRevision: 2, revisions: 1, comments: 2, people: [] },
        text: `Plan ${first.slice(0, 8)} has 1 new revision and 2 new comments.\n${url}`,
      },
    },
  ])
  expect(named.texts()).toEqual([
    `Plan ${second.slice(0, 8)} has 1 new revision and 2 new comments. Among the writers: Ada, Ben.`,
  ])
  const { entries } = await team.owner.get('/audit')
  expect(entries.filter(({ action }) => action === 'announcement_started')).toMatchObject([
    { name: 'Ben', channel: 'laptop', subject: `${second} on named` },
    { name: 'Ada', channel: 'console', subject: `${first} on team` },
  ])
})

test('it takes both the maintainer link and a member, and a channel that exists', async () => {
  const { team, ada, slack } = await given()
  const { maintainer, reviewer, space } = await share(team)
  const choose = (caller, channelId = slack.id) => outcomeOf(caller.post('/announcement', { channelId }))
  expect(await choose(maintainer)).toBe('401 sign_in_required')
  expect(await choose(maintainer.with({ ...ada.headers, 'sec-fetch-site': 'cross-site' }))).toBe('401 sign_in_required')
  expect(await choose(reviewer.with(ada.headers))).toBe('403 forbidden')
  for (const id of [space.spaceId, 'team'])
    expect(await choose(maintainer.with(ada.headers), id)).toBe('400 bad_request')
  const { body } = await maintainer.with(ada.headers).get('/announcement')
  expect(body).toEqual({ channelId: null, channels: [{ id: slack.id, name: 'team' }] })
})

test('what ended an announcement still holds after a restore, which repeats no notice', async () => {
  const { team, ada, slack, announced, later } = await given()
  const [ben, removed] = [await team.signIn('person', 'Ben'), await givenChannel(team, { name: 'removed' })]
  const [kept, off, revoked, deleted] = [await announced(), await announced(), await announced(), await announced()]
  const all = [kept, off, revoked, deleted, await announced(slack, ben.headers), await announced(removed)]
  const commentOn = (plans) => Promise.all(plans.map(({ reviewer }) => reviewer.comment()))
  await commentOn(all)
  const restore = await backUpInProcess(team.databaseUrl, () => new Date(team.time))

  await off.own.with(ada.headers).post('/announcement', { channelId: null })
  await revoked.maintainer.post(`/links/${revoked.own.link.id}/revoke`)
  await deleted.maintainer.post('/lifecycle', { action: 'delete' })
  await team.owner.post(`/people/${ben.signIn.person.id}/remove`, { keepHistory: true })
  await team.owner.post(`/channels/${removed.id}/remove`)
  await commentOn([kept])
  await later(5)
  const told = (what) => `Plan ${kept.space.spaceId.slice(0, 8)} has ${what}.`
  expect(slack.texts()).toEqual([told('2 new comments')])

  await restore({ over: true })
  await later(5)
  await commentOn(all.filter((plan) => plan !== deleted))
  await later(5)
  expect([slack.texts(), removed.tries]).toEqual([[told('2 new comments'), told('1 new comment')], 0])
})
