import { expect, test } from 'vitest'
import { connect } from '../../db/connection.ts'
import { setPrice, unsetPrice } from '../../server/usage/prices.ts'
import { backUpInProcess } from '../backup/in-process.ts'
import { claudeResponse, givenLaptop } from '../collector/transcripts.ts'
import { call, journalOf, row, startTeam, usage } from './team.ts'

const month = 'month=2026-11&tz=UTC'
const noCost = { costAmount: null, costSource: 'unavailable' }
const planId = '5f0c3a52-7c1e-4c58-9d0b-6a1f0e3b2c41'

/** Ada has spent $12.50 with wld, $0.50 of it unfinished, and Ben $3.30 with Claude Code. */
async function givenSpend() {
  const team = await startTeam()
  const [ada, ben] = [await team.connect('Ada'), await team.connect('Ben')]
  const of = (executionId, managedSessionId) => ({
    executionId,
    managedSessionId,
    provider: 'openai',
    model: 'gpt-5.4',
  })
  const [first, helper, open] = [of('one', 'long'), of('two', 'long'), of('three', 'open')]
  await ada.send(
    journalOf(
      'shop',
      usage(100, { ...first, costAmount: 40, ts: '2026-10-31T23:50:00.000Z', planId }),
      usage(100, { ...first, costAmount: 7, ts: '2026-11-01T00:07:03.000Z', planId }),
      row('execution_started', { ...helper, executionKind: 'delegated' }),
      usage(100_000, { ...helper, ...noCost, agent: 'reviewer', cacheReadTokens: 100_000 }),
      row('tool_call_started', { ...helper, toolName: 'bash', callId: 'a' }),
      row('execution_finished', { ...helper, outcome: 'succeeded' }),
      usage(1, { ...of('four', 'short'), costAmount: 4.725, costSource: 'calculated' }),
      row('execution_started', open),
      usage(10, { ...open, costAmount: 0.5 }),
      usage(2_000_000, { ...of('five', 'odd'), ...noCost, provider: 'acme', model: 'Mystery' }),
      row('publication_confirmed', { planId, attemptId: 'a', planKind: 'PLANNED_CHANGE', outcome: 'succeeded' }),
    ),
  )
  const laptop = await givenLaptop(fetch, { server: team.url, token: ben.token })
  const respond = (input_tokens) => claudeResponse({ usage: { input_tokens, output_tokens: 90_000 } })
  laptop.write('.claude/projects/-home-dev-shopfront/run-1.jsonl', [respond(100_000), respond(100_000)])
  laptop.planRuns = [{ source: 'claude', sessionId: 'run-1', server: team.url, spaceId: planId, planId }]
  await laptop.collect()
  const store = { sql: team.sql, now: () => new Date(team.time) }
  const get = (path, filters = '', browser = team.owner) => browser.get(`/${path}?${month}&${filters}`)
  return { team, ada, ben, store, get }
}

const sumOf = (items, amountOf) => items.reduce((sum, item) => sum + Number(amountOf(item)), 0)

async function csvOf(team, path, query = '') {
  const reply = await fetch(`${team.url}/api/console/${path}?${month}&format=csv&${query}`, team.owner)
  const [names, ...lines] = (await reply.text())
    .trim()
    .split('\n')
    .map((line) => line.split(/,(?! )/))
  return lines.map((cells) => Object.fromEntries(names.map((name, index) => [name, cells[index]])))
}

test('Spend has each request once, and is the same in the report, the CSV, the runs and the views', async () => {
  const { team, get } = await givenSpend()
  const { total, projectedSpendUsd } = await get('report')
  expect(total.spend).toEqual({ usd: 15.8, reportedUsd: 7.5, estimatedUsd: 8.3, unpricedTokens: 2_000_000 })
  expect(total.unfinished.spendUsd).toBe(0.5)
  expect(total.sources).toMatchObject({
    wld: { spend: { usd: 12.5 }, estimatedCostUsd: { value: 4.725 } },
    claude: { spend: { usd: 3.3 }, estimatedCostUsd: { value: 3.3 }, tokens: { value: 380_000 } },
  })
  expect(projectedSpendUsd).toBeCloseTo((15.8 * 30) / 9.5, 2)

  const lines = await csvOf(team, 'report')
  expect(sumOf(lines, (it) => it.spend_usd)).toBeCloseTo(15.8, 9)
  expect(sumOf(lines, (it) => it.tokens)).toBe(total.totals.tokens.value)
  expect(lines.find((it) => it.model === 'acme/Mystery')).toMatchObject({ source: 'wld', spend_usd: '' })
  expect(await csvOf(team, 'report', 'by=person')).toMatchObject([
    { person: 'Ada', spend_usd: '12.5' },
    { person: 'Ben', spend_usd: '3.3' },
  ])

  const runs = await get('runs')
  expect(runs[0]).toEqual({
    id: 'long',
    source: 'wld',
    project: 'shop',
    person: 'Ada',
    startedAt: '2026-11-01T00:07:03.000Z',
    tokens: 200_100,
    spendUsd: 7.275,
  })
  expect(runs.map(({ id, spendUsd }) => `${id} ${spendUsd}`).slice(1)).toEqual([
    'short 4.725',
    'run-1 3.3',
    'open 0.5',
    'odd 0',
  ])
  expect(await get('runs', 'top=2')).toHaveLength(2)
  expect((await csvOf(team, 'runs')).map((it) => it.spend_usd)).toEqual(['7.275', '4.725', '3.3', '0.5', ''])

  const [byDay, byRun] = await team.sql.begin(async (tx) => {
    await tx`set local timezone = 'UTC'`
    return [await tx`select * from spend_by_day where day >= '2026-11-01'`, await tx`select * from spend_by_run`]
  })
  expect(sumOf(byDay, (it) => it.spendUsd)).toBeCloseTo(15.8, 9)
  expect(Number(byRun.find(({ run }) => run === 'long').spendUsd)).toBe(47.275)
})

test('ten years of many Projects, which are read in parts, have each request once', async () => {
  const team = await startTeam()
  const laptop = await team.connect('Ada')
  for (let number = 0; number < 30; number++)
    await laptop.send(journalOf(`shop-${number}`, usage(1, { costAmount: 2 })))
  const report = await team.owner.report({ start: '2016-11-20', omit: 'projectDetails' })
  const [model] = Object.values(report.dailyModels)
  expect([
    report.total.spend.usd,
    sumOf(report.total.daily, (it) => it.spendUsd),
    sumOf(model.spendUsd, Number),
  ]).toEqual([60, 60, 60])
  expect(Object.values(report.total.models)).toMatchObject([{ tokens: { value: 30 } }])
  expect(Object.values(report.projects).map(({ spend }) => spend.usd)).toEqual(Array(30).fill(2))
})

test('a source or a model filters Spend, and what a source cannot tell is absent', async () => {
  const { get } = await givenSpend()
  const { total } = await get('report', 'source=claude')
  expect(total.totals).toMatchObject({ requests: 2, runs: 1, activeDays: 1 })
  expect([total.totals.publishedChanges, total.backends, total.extras.agents]).toEqual([undefined, {}, {}])
  for (const model of ['GPT-5.4', 'openai/gpt-5.4'])
    expect((await get('report', `model=${model}`)).total.spend.usd).toBe(12.5)
  expect(await get('runs', 'model=claude-sonnet-4-6')).toMatchObject([{ id: 'run-1' }])
  for (const bad of ['source=cursor', 'top=0', 'start=2026-11-01', 'model=%00']) {
    await expect(get('runs', bad)).rejects.toMatchObject({ code: 'bad_request' })
  }
})

test('a run shows its models, cache share, tools, subagents and course, and a Plan its runs', async () => {
  const { get } = await givenSpend()
  const run = await get('run', 'id=lo')
  expect(run).toMatchObject({
    models: { 'openai/gpt-5.4': { spendUsd: 7.275 } },
    cacheShare: 100_000 / 200_100,
    tools: { bash: { unfinished: 1 } },
    subagents: { 'reviewer two': { spendUsd: 0.275 } },
    course: [
      { at: '2026-11-01T00:00:00.000Z', spendUsd: 7 },
      { at: '2026-11-01T12:00:00.000Z', spendUsd: 0.275 },
    ],
  })
  await expect(get('run', 'id=o')).rejects.toThrow('Several runs')
  expect(await get('plans')).toMatchObject([
    { id: planId, runs: 2, spendUsd: 10.3, publishedChanges: 1, people: ['Ada', 'Ben'] },
  ])
  expect(await get('plans', 'source=claude')).toMatchObject([{ spendUsd: 3.3, publishedChanges: null }])
  expect(await get('plan', `id=${planId}`)).toMatchObject({
    plan: { spendUsd: 50.3 },
    runs: [{ spendUsd: 47 }, { spendUsd: 3.3 }],
  })
})

test("a Plan's cost is the same in the console, the CSV and the view", async () => {
  const { team, get } = await givenSpend()
  const [inMonth, whole] = await team.sql.begin(async (tx) => {
    await tx`set local timezone = 'UTC'`
    const since = (day) =>
      tx`select plan as id, sum(spend_usd)::float8 as spend_usd, sum(tokens) as tokens from spend_by_plan where day >= ${day}::text::date group by 1`
    return [[...(await since('2026-11-01'))], [...(await since('2026-10-01'))]]
  })
  expect(inMonth).toEqual([{ id: planId, spendUsd: 10.3, tokens: 380_100 }])
  expect(await get('plans')).toMatchObject(inMonth)
  expect([(await get('plan', `id=${planId}`)).plan]).toMatchObject(whole)
  expect(await csvOf(team, 'plans')).toMatchObject([
    { plan: planId, people: '"Ada, Ben"', runs: '2', published_changes: '1', spend_usd: '10.3', tokens: '380100' },
  ])
})

test('a member, and any laptop, sees only their own runs and Plans', async () => {
  const { team, ben, get } = await givenSpend()
  const member = await team.signIn('person', 'Ben')
  const byLaptop = (path, filters = '') => call(`${team.url}/api/reports/${path}?${month}&${filters}`, ben.headers)
  for (const ask of [byLaptop, (path, filters) => get(path, filters, member)]) {
    expect(await ask('runs')).toMatchObject([{ person: 'Ben' }])
    expect(await ask('plans')).toMatchObject([{ runs: 1, spendUsd: 3.3, people: ['Ben'], publishedChanges: null }])
    await expect(ask('run', 'id=long')).rejects.toMatchObject({ code: 'not_found' })
    await expect(ask('runs', 'person=Ada')).rejects.toMatchObject({ code: 'not_found' })
  }
  expect(await get('plan', `id=${planId}`, member)).toMatchObject({ plan: { spendUsd: 3.3 }, runs: [{ id: 'run-1' }] })
})

test("without a sign-in, a Plan's cost is not told", async () => {
  const { team } = await givenSpend()
  expect(await call(`${team.url}/api/console/plan?id=${planId}`, {})).toEqual({ plan: null, runs: [] })
})

test('a price reprices history, in the Projects that used the model, and no recorded cost', async () => {
  const { team, store, get } = await givenSpend()
  const price = (model, input, from = null) =>
    setPrice(store, { model, from, input, output: 0, cacheRead: 0, cacheWrite: 0 })
  const spend = async () => (await get('report')).total.spend
  expect(await price('mystery', 9, '2026-11-02')).toBe(1)
  expect(await spend()).toMatchObject({ usd: 15.8, unpricedTokens: 2_000_000 })
  await price('acme/mystery', 2)
  await price('gpt-5.4', 0)
  expect(await spend()).toEqual({ usd: 19.525, reportedUsd: 7.5, estimatedUsd: 12.025, unpricedTokens: 0 })
  expect((await get('report', 'source=wld')).total.totals.estimatedCostUsd.value).toBe(4.725)
  for (const model of ['acme/mystery', 'gpt-5.4']) await unsetPrice(store, model)
  expect(await spend()).toMatchObject({ usd: 15.8, unpricedTokens: 2_000_000 })
  await expect(unsetPrice(store, 'gpt-5.4')).rejects.toMatchObject({ code: 'not_found' })
  expect(await team.sql`select from audit_entries where action like 'price%'`).toHaveLength(5)
})

test('a subscription moves its value out of Spend, for a person or the team', async () => {
  const { team, ada, ben, get } = await givenSpend()
  const mark = (personId, isOn) => team.owner.post('/subscriptions', { source: 'claude', personId, isOn })
  const figures = async () => {
    const { total } = await get('report')
    const [view] = await team.sql`select sum(subscription_usd)::float8 as usd from spend_by_day`
    return [
      total.spend.usd,
      sumOf(total.daily, (it) => it.spendUsd),
      sumOf(await get('runs'), (it) => it.spendUsd),
      total.subscriptionUsd,
      view.usd,
    ]
  }
  await mark(ada.person.id, true)
  expect((await figures()).slice(3)).toEqual([0, 0])
  for (const personId of [ben.person.id, null]) {
    await mark(personId, true)
    expect(await figures()).toEqual([12.5, 12.5, 12.5, 3.3, 3.3])
    await mark(personId, false)
  }
  expect((await figures())[0]).toBe(15.8)
})

test('a read-only role reads the views and nothing else, before and after a restore', async () => {
  const { team, store } = await givenSpend()
  const role = `reader_${Date.now()}`
  const sql = connect(team.databaseUrl)
  const asRole = (query) => sql.begin((tx) => tx.unsafe(`set local role ${role}`).then(() => tx.unsafe(query)))
  const total = 'select sum(spend_usd)::float8 as usd from spend_by_run'
  await sql.unsafe(`create role ${role}; grant ${role} to current_user`)
  try {
    await expect(asRole('select from planhouse_spend()')).rejects.toThrow('permission denied')
    await sql.unsafe(
      `grant select on spend_by_day, spend_by_run, spend_by_plan to ${role}; grant execute on function planhouse_spend to ${role}`,
    )
    await (await backUpInProcess(team.databaseUrl, store.now))({ over: true })
    expect(await asRole(total)).toMatchObject([{ usd: 55.8 }])
    await expect(asRole('select from keys')).rejects.toThrow('permission denied')
  } finally {
    await sql.unsafe(`drop owned by ${role}; drop role ${role}`)
    await sql.end()
  }
})
