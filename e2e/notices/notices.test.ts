import { Webhook } from 'standardwebhooks'
import { expect, test, vi } from 'vitest'
import { journalOf, startTeam, usage } from '../usage/team.ts'
import { givenChannel, settle } from './given.ts'

// The servers' clock starts on Tuesday 10 November 2026.
const day = 86_400_000
const spent = (costAmount, ts = '2026-11-05T12:00:00.000Z') => usage(1000, { costAmount, ts })

test('with two servers, each alert and each digest arrives once', async () => {
  const team = await startTeam({ PLANHOUSE_TIME_ZONE: 'UTC' })
  const other = await startTeam({ PLANHOUSE_TIME_ZONE: 'UTC', databaseUrl: team.databaseUrl })
  const [ada, journal] = [await team.connect('Ada'), journalOf('shopfront', spent(79.99), spent(0.01), spent(20))]
  await ada.send(journal, 0, 2)
  const slack = await givenChannel(team)
  await team.owner.post('/budgets', { usd: 100 })
  await settle(team, other)
  expect(slack.texts()).toEqual(['Spend in the week from 2026-11-02 to 2026-11-08: $79.99.'])

  for (const line of [3, 4]) {
    await ada.send(journal, line - 1, line)
    await settle(team, other)
    await settle(team, other)
  }
  expect(slack.texts().slice(1)).toEqual([
    'The team has reached 80% of the budget for 2026-11: $80.00 of $100.00.',
    'The team has reached 100% of the budget for 2026-11: $100.00 of $100.00.',
  ])
  expect((await team.owner.get('/budgets')).budgets).toMatchObject([{ usd: 100, spendUsd: 100, month: '2026-11' }])
})

test("the digest and the month follow the team's time zone", async () => {
  const team = await startTeam({ PLANHOUSE_TIME_ZONE: 'Pacific/Auckland' })
  // In Auckland these are just after midnight on 1 November, and on Monday the 9th.
  const rows = [spent(3, '2026-10-31T11:15:00.000Z'), spent(5, '2026-11-08T11:15:00.000Z')]
  await (await team.connect('Ada')).send(journalOf('shopfront', ...rows))
  await team.owner.post('/budgets', { usd: 100, project: 'SHOPFRONT' })
  expect((await team.owner.get('/budgets')).budgets).toMatchObject([{ project: 'shopfront', spendUsd: 8 }])
  const slack = await givenChannel(team)
  team.time = Date.parse('2026-11-15T20:59:00Z')
  await settle(team)
  team.time += 60_000
  await settle(team)
  expect(slack.texts()).toEqual([
    'Spend in the week from 2026-11-02 to 2026-11-08: $0.00, after at least $3.00 the week before.',
    'Spend in the week from 2026-11-09 to 2026-11-15: $5.00, after $0.00 the week before.',
  ])
})

test('names go only where the owner allows them, and stay text; JSON is signed', async () => {
  const team = await startTeam({ PLANHOUSE_TIME_ZONE: 'UTC' })
  const name = '<!channel> @here Ada'
  await (await team.connect(name)).send(journalOf('shopfront', spent(50)))
  await team.owner.post('/budgets', { usd: 10, person: name })
  team.time += 8 * day
  const plain = await givenChannel(team, { name: 'plain', format: 'json' })
  const named = await givenChannel(team, { name: 'named', sendsNames: true })
  await settle(team)

  const events = plain.messages.map(({ body, headers }) => new Webhook(plain.signingSecret).verify(body, headers))
  expect(events.map(({ type }) => type).sort()).toEqual(['budget.reached', 'digest.weekly', 'laptops.silent'])
  expect(events.find(({ type }) => type === 'budget.reached').data).toMatchObject({ percent: 100, spendUsd: 50 })
  expect(JSON.stringify(events)).not.toContain('Ada')
  expect(named.texts()).toContainEqual(expect.stringMatching(/^&lt;!channel&gt; @\u200bhere Ada has reached 100%/))
  expect(named.messages.map(({ text }) => text).join()).not.toMatch(/<|@here/)
})

test('a notice is tried again after a failure, but not after a refusal or a redirect, and the owner sees why', async () => {
  const team = await startTeam()
  await (await team.connect('Ada')).send(journalOf('shopfront', spent(1)))
  const flaky = await givenChannel(team, { name: 'flaky' }, 503)
  const moved = await givenChannel(team, { name: 'moved' }, 307)
  await settle(team)
  expect([flaky.tries, flaky.messages.length, moved.tries]).toEqual([2, 1, 1])
  const listed = await team.owner.get('/channels')
  expect(listed.channels).toMatchObject([
    { sent: 1, failed: 0, problem: null },
    { sent: 0, failed: 1, problem: expect.stringContaining('HTTP 307') },
  ])
  expect(JSON.stringify([listed, await team.owner.get('/audit')])).not.toContain('secret-path')
})

test("a channel's address follows the rules for destinations, and a member sees only their own budget", async () => {
  const team = await startTeam()
  await expect(givenChannel(team, { isLocalEndpoint: false })).rejects.toThrow('plain HTTP')
  await expect(givenChannel(team, { url: 'http://chat.example/hook' })).rejects.toThrow('must use HTTPS')
  const [ada] = [await team.signIn('person', 'Ada'), await team.connect('Ben')]
  for (const scope of [{}, { person: 'Ada' }, { person: 'Ben' }])
    await team.owner.post('/budgets', { usd: 5, ...scope })
  await team.owner.post('/budgets', { usd: 7, person: 'ada' })
  expect((await ada.get('/budgets')).budgets).toMatchObject([{ person: { name: 'Ada' }, usd: 7 }])
})

test('rows that arrive after the end of a month still alert, but not for a budget that was set later', async () => {
  const team = await startTeam({ PLANHOUSE_TIME_ZONE: 'UTC' })
  const [ada, slack] = [await team.connect('Ada'), await givenChannel(team)]
  await team.owner.post('/budgets', { usd: 100 })
  team.time = Date.parse('2026-12-02T12:00:00Z')
  await ada.send(journalOf('shopfront', spent(90, '2026-11-30T23:00:00.000Z')))
  await team.owner.post('/budgets', { usd: 10, person: 'Ada' })
  await settle(team)
  expect(slack.texts().filter((text) => text.includes('budget'))).toEqual([
    'The team has reached 80% of the budget for 2026-11: $90.00 of $100.00.',
  ])
})

test('usage by subscription is outside budgets and the digest', async () => {
  const team = await startTeam({ PLANHOUSE_TIME_ZONE: 'UTC' })
  const ada = await team.connect('Ada')
  await ada.send(journalOf('shopfront', spent(90)))
  await (await team.connect('Ben')).send(journalOf('billing', spent(7)))
  await team.owner.post('/subscriptions', { source: 'wld', personId: ada.person.id, isOn: true })
  await team.owner.post('/budgets', { usd: 100 })
  const slack = await givenChannel(team)
  await settle(team)
  expect(slack.texts()).toEqual([expect.stringContaining('2026-11-08: $7.00')])
  expect((await team.owner.get('/budgets')).budgets).toMatchObject([{ spendUsd: 7 }])
})

test.each([
  ['was held by a killed server', "locked_by = 'killed', locked_at = now() - interval '4 minutes'"],
  ['used up its tries during an outage', 'attempts = max_attempts'],
])('a notice is still sent if its job %s', async (_, state) => {
  const team = await startTeam()
  await (await team.connect('Ada')).send(journalOf('shopfront', spent(1)))
  const slack = await givenChannel(team, {}, 503)
  const breakJob = () =>
    team.sql.unsafe(`
      update planhouse_jobs._private_jobs set ${state} where last_error is not null and locked_at is null returning id`)
  await expect.poll(breakJob, { timeout: 30_000 }).toHaveLength(1)
  await settle(team)
  expect(slack.messages).toHaveLength(1)
})

test('the outcome of a job is recorded again if the database refuses it, both a failure and a success', async () => {
  const team = await startTeam()
  await (await team.connect('Ada')).send(journalOf('shopfront', spent(1)))
  // Each sequence counts the tries, and is not rolled back with the first, which fails.
  const refuseFirst = () =>
    team.sql.unsafe(`
      create sequence failures;
      create sequence successes;
      create function refuse_first() returns trigger language plpgsql as $$ begin
        if nextval(tg_argv[0]) = 1 then raise 'refused'; end if;
        return null;
      end $$;
      create trigger on_failure after update of last_error on planhouse_jobs._private_jobs
        for each row when (new.last_error like '%HTTP 503%') execute function refuse_first('failures');
      create trigger on_success after delete on planhouse_jobs._private_jobs
        for each row when (old.last_error like '%HTTP 503%') execute function refuse_first('successes')`)
  await vi.waitFor(refuseFirst, { timeout: 30_000, interval: 200 })
  const slack = await givenChannel(team, {}, 503)
  await settle(team)
  await expect.poll(() => team.sql`select from successes where last_value = 2`, { timeout: 30_000 }).toHaveLength(1)
  expect(await team.sql`select from failures where last_value = 2`).toHaveLength(1)
  expect(slack.messages).toHaveLength(1)
})
