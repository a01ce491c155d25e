// The built bin on both sides: `collect` on laptops, and the owner's commands on the server.
import { cpSync, rmSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { createJournal } from '../collector/journal-writer.ts'
import { tempFolder } from '../support/cleanup.ts'
import { createLaptop, serve } from '../support/processes.ts'
import { onTerminal } from '../support/terminal.ts'
import { expectReport, fixture } from './fixtures.ts'
import { browserOf, tokenOf } from './team.ts'

const [sample, cleared] = [fixture('journal'), fixture('journal-cleared')]
const period = ['--start', '2026-10-28', '--end', '2026-11-06']
const collect = (machine, from) => machine.json('collect', '--once', '--all', '--from', from)

async function givenServer(env) {
  const server = await serve(env)
  const owner = createLaptop({ ...server.env, USER: 'ada' })
  const connect = async (name) => {
    const laptop = createLaptop()
    await laptop.json('connect', (await owner.json('invite', name)).url)
    return laptop
  }
  const report = (...flags) => owner.json('report', ...period, '--tz', 'UTC', ...flags)
  const expectReports = async ({ expected }) => {
    for (const tz in expected) expectReport(await report('--tz', tz), expected[tz])
  }
  return { server, owner, connect, report, expectReports }
}

test('the sample journals give their expected report, and sending them again, from anywhere, changes nothing', async () => {
  const { server, owner, connect, report, expectReports } = await givenServer()
  await collect(owner, sample.path)
  await expectReports(sample)
  const first = await report()
  expect(first.total.unfinished).toEqual({
    tokens: 9900,
    reportedCostUsd: 0,
    estimatedCostUsd: 0.0405,
    spendUsd: 0.0405,
  })

  await collect(owner, sample.path)
  rmSync(join(server.env.PLANHOUSE_HOME, 'collector'), { recursive: true })
  await collect(owner, sample.path)
  await collect(await connect('Ben'), sample.path)
  expect(await report()).toEqual(first)

  const browser = await browserOf(server, tokenOf(await owner.json('login', '--viewer')))
  expect(await browser.report({ end: '2026-11-06' })).toEqual(first)
  expect(server.output.stdout).toContain('planhouse login')
  expect(server.output.stdout).not.toContain('#login=')
})

test('a journal cleared on the laptop gives its own report alone, and adds to what was collected before', async () => {
  const alone = await givenServer()
  await collect(alone.owner, cleared.path)
  await alone.expectReports(cleared)

  const [{ owner, report }, folder] = [await givenServer(), tempFolder()]
  for (const { path } of [sample, cleared]) {
    cpSync(path, folder, { recursive: true })
    await collect(owner, folder)
  }
  const { projects, total } = await report()
  expect([Object.keys(projects).length, total.totals.tokens.value, total.coverage.tornTails]).toEqual([2, 44_653, 0])
})

test('with the server stopped, the report still prints, as a table and as CSV, and shows no unknown as 0', async () => {
  const { server, owner } = await givenServer({ DATABASE_URL: '' })
  await collect(owner, sample.path)
  await server.stop()
  const runs = await owner.json('runs', ...period)
  const [, ...runLines] = (await owner.run('runs', ...period, '--csv')).stdout.trimEnd().split('\n')
  expect(runLines.map((line) => line.split(',')[0])).toEqual(runs.map(({ id }) => id))
  expect((await owner.run('runs', ...period, '--by-plan', '--csv')).stdout).toMatch(/^plan,projects,people,/)
  const text = (await owner.run('report', ...period, '--tz', 'UTC')).stdout
  expect(text).toMatch(/^Tokens +42,053 +5 exclusions$/m)
  expect(text).toMatch(/^2026-10-31 +\$0\.2520 +6,995$/m)
  expect(text).toMatch(/^2026-11-01 +unknown +unknown +recording off$/m)
  expect(text).toMatch(/^ {2}unfinished +\$0\.0405 /m)
  expect(text).toMatch(/^Unfinished tokens +9,900$/m)
  const from = async (start) =>
    (await owner.run('report', '--start', start, '--end', '2026-12-01', '--tz', 'UTC')).stdout
  // On 5 November someone ran a command, and the collector has seen since that nothing followed.
  expect(await from('2026-11-05')).toMatch(/^Tokens +0$/m)
  expect(await from('2026-10-20')).toMatch(/^2026-10-20 to 2026-10-27 +unknown +unknown +before the first row$/m)
  const early = await owner.run('report', '--start', '2026-01-01', '--end', '2026-02-01')
  expect(early.stdout).toMatch(/latest row from 2026-11-0\d\n\nNo usage is recorded/)

  const csv = (await owner.run('report', ...period, '--tz', 'UTC', '--csv', '--project', 'ledger-api')).stdout
  expect(new Set(csv.match(/^[\d-]+,/gm)).size).toBe(9)
  expect(csv).toMatch(
    /^2026-11-03,UTC,ledger-api,[\w-]+,ada,750,750,,0\.004,true,unavailable,,,,wld,openai\/gpt-5,0\.004,/m,
  )
  const lines = (await owner.run('report', ...period, '--tz', 'UTC', '--csv')).stdout.trimEnd().split('\n').slice(1)
  expect(lines.reduce((sum, line) => sum + Number(line.split(',')[5]), 0)).toBe(42_053)
  expect((await owner.run('report', '--project', 'typo')).stderr).toContain('planhouse projects list')
})

test("a connected laptop reports its person's own usage, and the server's home the team's", async () => {
  const { owner, connect, report } = await givenServer()
  const [ada, ben] = [await connect('Ada'), await connect('Ben')]
  await collect(ada, sample.path)
  await collect(ben, cleared.path)
  const filters = [...period, '--tz', 'UTC']
  expect((await ben.json('report', ...filters)).total).toEqual((await report('--person', 'Ben')).total)
  for (const command of [['runs'], ['runs', '--by-plan'], ['report', '--csv']]) {
    const [own, ofTeam] = [
      await ada.run(...command, ...filters),
      await owner.run(...command, ...filters, '--person', 'Ada'),
    ]
    expect([own.code, own.stdout]).toEqual([0, ofTeam.stdout])
  }
  const runs = await owner.json('runs', ...filters)
  expect(new Set(runs.map(({ person }) => person))).toEqual(new Set(['Ada', 'Ben']))
  expect((await owner.run('runs', runs[0].id, ...filters)).stdout).toMatch(/^Model +Spend +Tokens$/m)
  expect((await ben.run('report', '--person', 'Ada', '--csv')).stderr).toContain('no person "Ada"')
})

test('the report names the command that gives a model a price, and that command mends it', async () => {
  const { owner, report } = await givenServer()
  const writer = createJournal()
  writer.append(writer.usage(1000, { provider: 'acme', model: 'coder', costAmount: null }))
  await collect(owner, writer.root)
  const text = (await owner.run('report', ...period, '--by', 'model')).stdout
  const models = [...text.matchAll(/planhouse prices set (\S+) --input/g)].map(([, model]) => model)
  expect([text, models.length > 0]).toEqual([expect.stringMatching(/% of tokens have no price/), true])
  expect((await owner.run('prices', 'set', models[0], '--input', '-1', '--output', '1')).stderr).toContain(
    '--input must be',
  )
  for (const model of models) await owner.json('prices', 'set', model, '--input', '1', '--output', '2')
  expect((await owner.json('prices', 'list')).models).toContainEqual(
    expect.objectContaining({ model: models[0], isSetByOwner: true, unpricedTokens: 0 }),
  )
  const { spend } = (await report()).total
  await owner.json('subscriptions', 'set', 'wld')
  expect((await report()).total).toMatchObject({ spend: { usd: 0 }, subscriptionUsd: spend.usd })
})

test('nothing is cleared or removed without a clear word on which, and on its history', async () => {
  const { owner, connect, report } = await givenServer()
  const [ada, ben] = [await connect('Ada'), await connect('Ben')]
  await collect(ada, sample.path)
  await collect(ben, cleared.path)
  const refusal = async (...args) => {
    const { code, stderr } = await owner.run(...args)
    return code === 0 ? 'done' : stderr
  }
  const tokens = async () => (await report()).total.totals.tokens.value
  expect(await refusal('projects', 'clear', 'ledger-api')).toContain('--yes')
  expect(await refusal('projects', 'clear', 'shopfront', '--yes')).toContain('2 projects are called')
  expect(await refusal('people', 'remove', 'Ben')).toContain('--keep-history or --clear-history')
  await owner.json('invite', 'Cy')
  expect(await refusal('people', 'remove', 'Cy')).toBe('done')
  expect(await tokens()).toBe(44_653)

  expect(await owner.json('projects', 'clear', 'ledger-api', '-y')).toMatchObject([{ result: 'cleared' }])
  await owner.json('people', 'rename', 'ben', 'Benjamin')
  await owner.json('people', 'remove', 'Benjamin', '--clear-history')
  expect(await tokens()).toBe(42_053 - 9160)

  const [device] = await owner.json('devices', 'list')
  await owner.json('devices', 'revoke', device.id)
  for (const laptop of [ada, ben]) await expect(collect(laptop, sample.path)).rejects.toThrow('no longer accepts')
  expect(await owner.json('people', 'list')).toMatchObject([{ name: 'Ada' }])
})

test("a command without the running server's DATABASE_URL says so, and opens no other database", async () => {
  const { env } = await serve()
  const { code, stderr } = await createLaptop({ ...env, DATABASE_URL: '' }).run('report')
  expect([code, stderr]).toEqual([1, expect.stringContaining('was started with DATABASE_URL')])
})

test('on a terminal, serve prints a sign-in link that works, until an owner has signed in', async () => {
  const server = await serve()
  await server.stop()
  const [link, ctrlC] = [/\S+#login=\S+\s/, '\x03']
  const first = onTerminal(server, 'serve --no-exporters')
  await first.after(link)
  expect((await browserOf(server, tokenOf({ url: link.exec(first.shown())[0] }))).signIn.role).toBe('owner')
  await first.after(link, ctrlC)
  await first.done

  const next = onTerminal(server, 'serve --no-exporters')
  await next.after('is serving at', ctrlC)
  expect(await next.done).toEqual({ code: 0, shown: expect.not.stringContaining('login') })
})

test('on a terminal, removing a person asks about their history, and Enter keeps it', async () => {
  const { owner, connect, report } = await givenServer()
  await collect(await connect('Ben'), sample.path)
  const removal = onTerminal(owner, 'people remove Ben')
  await removal.after('Keep it in the report', '\r')
  expect((await removal.done).code).toBe(0)
  expect([await owner.json('people', 'list'), (await report()).total.totals.tokens.value]).toEqual([[], 42_053])
})

test('the table gives larger sums in cents, and never rounds what was spent to nothing', async () => {
  const { owner } = await givenServer()
  const writer = createJournal()
  const cost = { costAmount: 0.004, costCurrency: 'USD', costSource: 'calculated' }
  writer.append(writer.usage(1, cost), writer.usage(1, { ...cost, costAmount: 1234.5, costSource: 'reported' }))
  await collect(owner, writer.root)
  const { stdout } = await owner.run('report', ...period, '--tz', 'UTC')
  expect(stdout).toMatch(/^ {2}reported +\$1,234\.50\n {2}estimated +\$0\.004 /m)
})
