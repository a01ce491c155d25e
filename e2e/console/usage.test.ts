import { readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { beforeAll, expect, test } from 'vitest'
import { dayMs, monthOf } from '../../protocol/usage/dates.ts'
import { formatUsd } from '../../protocol/usage/shown.ts'
import { givenTeam } from '../collector/team.ts'
import { expectAccessible, phone } from '../support/browser.ts'
import { tempFolder } from '../support/cleanup.ts'
import { createLaptop } from '../support/processes.ts'
import { fixture } from '../usage/fixtures.ts'
import { journalOf, startTeam, statusOf, usage } from '../usage/team.ts'
import { answer, button, card, headlines, link, overflows, rowsOf, show, signIn } from './console.ts'

const { path, expected } = fixture('journal')
const range = 'start=2026-10-28&end=2026-11-06'
const team = {}
beforeAll(async () => {
  Object.assign(team, await givenTeam())
  await (await team.connectLaptop('=Ada')).json('collect', '--once', '--all', '--from', path)
  team.page = await signIn(team)
})

const digits = new Intl.NumberFormat('en')
const shown = ({ value, exclusions }) => (exclusions && !value ? 'unknown' : digits.format(value))

test.each(Object.keys(expected))("the console shows the sample journals' figures in %s", async (zone) => {
  const { page } = team
  const { totals, daily, models, backends, extras } = expected[zone].total
  const { total } = await team.owner.json('report', '--start', '2026-10-28', '--end', '2026-11-06', '--tz', zone)
  await show(page, `${range}&tz=${zone}`)
  await expect
    .poll(() => headlines(page))
    .toEqual([formatUsd(total.spend.usd), shown(totals.tokens), String(totals.activeDays), '1'])
  for (const [title, shares] of Object.entries({ Models: models, Backends: backends, Agents: extras.agents })) {
    const rows = (await rowsOf(card(page, title))).map(([name, , tokens]) => [name, tokens])
    expect(rows.sort()).toEqual(Object.entries(shares).map(([name, share]) => [name, shown(share.tokens)]))
  }
  expect((await rowsOf(card(page, 'Spend by day'))).map((cells) => cells[3])).toEqual(
    daily.map((day) => shown({ value: day.knownTokens, exclusions: day.gaps.length })),
  )
  expect(await card(page, 'Totals').textContent()).toMatch(/\$0.0405 of it unfinished/)
  await link(page, 'Tokens').click()
  await card(page, 'Tokens by day').waitFor()
  const gapDays = daily.filter((day) => day.tokens === null)
  expect(await page.locator('svg .partial').count()).toBe(gapDays.filter((day) => day.knownTokens > 0).length)
  expect(await page.locator('svg .unknown').count()).toBe(gapDays.filter((day) => day.knownTokens === 0).length)
  expect(await rowsOf(card(page, 'Tools'))).toEqual(
    expect.arrayContaining([
      ['bash', '2', '0', '1', '50%'],
      ['edit', '1', '1', '0', 'unknown'],
    ]),
  )
  expect(page.problems).toEqual([])
})

test('range, zone and filters live in the address', async () => {
  const page = await signIn(team, { timezoneId: 'Asia/Kathmandu' })
  await button(page, 'Custom').click()
  expect(new URL(page.url()).searchParams.get('tz')).toMatch(/^Asia\/Kath?mandu$/)
  await page.getByLabel('First day').fill('2026-10-28')
  await page.getByLabel('Last day').fill('2026-11-05')
  await answer(page, 'Show')
  await page.getByLabel('Time zone').selectOption('UTC')
  await link(card(page, 'Projects'), 'ledger-api').click()
  const tokens = async () => (await headlines(page))[1]
  await expect.poll(tokens).toBe('9,160')
  expect(new URL(page.url()).search).toBe(`?tz=UTC&${range}&project=ledger-api`)
  await page.reload()
  await expect.poll(tokens).toBe('9,160')
  await page.goBack()
  await expect.poll(tokens).toBe('42,053')
})

test('tables sort, a click filters by a model or a day, a run opens, and a copied link fixes the dates', async () => {
  const { page } = team
  await show(page, `${range}&tz=UTC`)
  const models = card(page, 'Models')
  const names = async () => (await rowsOf(models)).map(([name]) => name)
  const { total } = await team.owner.json('report', '--start', '2026-10-28', '--end', '2026-11-06', '--tz', 'UTC')
  const [dearest] = Object.keys(total.models).sort((a, b) => total.models[b].spend.usd - total.models[a].spend.usd)
  await expect.poll(async () => (await names())[0]).toBe(dearest)
  await button(models, 'Model').click()
  await expect.poll(names).toEqual(Object.keys(total.models))
  await link(models, dearest).click()
  await expect.poll(async () => (await headlines(page))[0]).toBe(formatUsd(total.models[dearest].spend.usd))

  await card(page, 'Runs').getByRole('link').first().click()
  await page.getByRole('dialog').getByRole('rowheader', { name: dearest }).waitFor()
  await expectAccessible(page)
  await page.goBack()
  await page.getByRole('dialog').waitFor({ state: 'detached' })
  await page.locator('.chart svg').click()
  await expect.poll(() => page.url()).toContain('start=2026-11-01&end=2026-11-02')

  await link(page, 'Last month').click()
  await button(page, 'Copy link').click()
  const copied = new URL(await page.getByRole('textbox', { name: /^Link to this view/ }).inputValue()).searchParams
  expect(Object.fromEntries(copied)).toEqual({ tz: 'UTC', model: dearest, ...monthOf(new Date().toISOString(), -1) })
})

test('the headlines compare with the days before', async () => {
  await show(team.page, 'start=2026-10-30&end=2026-10-31&tz=UTC')
  await expect
    .poll(() => team.page.locator('.headlines .card').first().textContent())
    .toMatch('1,000−95%Before: 21,280')
})

test('an idle day is drawn as 0, and days before the first row are unknown', async () => {
  const { page } = team
  await show(page, `${range}&tz=UTC&project=shopfront&chart=tokens`)
  const [, { daily }] = Object.entries(expected.UTC.projects).find(([folder]) => folder.startsWith('shopfront'))
  await expect.poll(() => page.locator('svg .zero').count()).toBe(daily.filter((day) => day.tokens === 0).length)
  await show(page, 'start=2026-11-05&end=2026-11-06&tz=UTC')
  await expect.poll(() => headlines(page)).toEqual(['$0.00', '0', '1', '0'])
  await show(page, 'start=2026-01-01&end=2026-02-01&tz=UTC')
  await expect.poll(() => headlines(page)).toEqual(Array(4).fill('unknown'))
  await link(page, 'Show the 30 days up to it').click()
  await expect.poll(async () => (await headlines(page))[1]).toBe('42,053')
})

test('pointing at a partial day tells what is known and why it is partial', async () => {
  await show(team.page, 'start=2026-11-02&end=2026-11-03&tz=UTC&chart=tokens')
  await team.page.locator('.chart svg').hover()
  expect(await team.page.locator('.tip').textContent()).toMatch(/640.*recording was off/)
})

test('an address with an unknown zone says so, and can be mended on the page', async () => {
  await show(team.page, `${range}&tz=Mars/Olympus`)
  expect(await team.page.getByRole('alert').textContent()).toMatch(/zone/)
  await team.page.getByLabel('Time zone').selectOption('UTC')
  await expect.poll(async () => (await headlines(team.page))[1]).toBe('42,053')
})

test('the CSV holds the days on screen, and no formula', async () => {
  const { page } = team
  await show(page, `${range}&tz=UTC&project=shopfront`)
  const [download] = await Promise.all([page.waitForEvent('download'), button(page, 'Download CSV').click()])
  const lines = readFileSync(await download.path(), 'utf8')
    .trim()
    .split('\n')
  expect(new Set(lines.map((line) => line.split(',')[0])).size).toBe(10)
  const ofDay = lines.filter((line) => /^2026-10-29,UTC,shopfront,[\w-]+,'=Ada,/.test(line))
  expect(ofDay.reduce((sum, line) => sum + Number(line.split(',')[5]), 0)).toBe(18_750)
})

test('an address outlives a rename, names a silent laptop, and marks a removed person', async () => {
  const own = await startTeam()
  own.time = Date.now() - 3 * dayMs
  const [ada, ben, cy] = [await own.connect('Ada'), await own.connect('Ben'), await own.connect('Cy')]
  const ts = new Date(own.time).toISOString()
  for (const [laptop, name] of [
    [ada, 'Shopfront'],
    [ben, 'shopfront'],
    [cy, 'till'],
  ]) {
    const journal = journalOf(name, usage(10, { ts }))
    await laptop.send(journal)
    await laptop.status([statusOf(journal, { isReadToEnd: true })])
  }
  own.time = Date.now()
  const owner = await own.signIn()
  const { projects } = await owner.get('/projects')
  const of = (name) => projects.find(({ person }) => person.name === name)
  await owner.post(`/people/${of('Ben').person.id}/remove`, { keepHistory: true })
  await owner.post(`/people/${of('Cy').person.id}/remove`, { keepHistory: false })
  const page = await signIn({ owner: { json: () => owner.post('/links/login', { role: 'viewer' }) } })
  const selected = (label) => page.getByLabel(label, { exact: true }).locator('option:checked').textContent()

  await expect.poll(async () => (await rowsOf(card(page, 'Projects'))).map(([, , tokens]) => tokens)).toEqual(['20'])
  expect(await page.getByLabel('Project', { exact: true }).locator('option').count()).toBe(2)
  expect((await rowsOf(card(page, 'People'))).map(([name]) => name).sort()).toEqual(['Ada', 'Ben (removed)'])
  expect(await card(page, 'Coverage').textContent()).toMatch(/1 silent laptoplaptop \(Ada\) has been silent since/)

  for (const name of ['Ada', 'Ben']) await owner.post(`/projects/${of(name).id}/rename`, { name: 'Store' })
  await show(page, 'project=shopfront')
  await expect.poll(async () => (await headlines(page))[1]).toBe('20')
  expect(await selected('Project')).toBe('Store')
  await show(page, `person=${of('Cy').person.id}`)
  await expect.poll(() => selected('Person')).toBe('Cy (removed)')
})

test("a Plan's page tells its cost to someone who is signed in, and leads to it in the console", async () => {
  const planId = '5f0c3a52-7c1e-4c58-9d0b-6a1f0e3b2c41'
  const own = await startTeam()
  own.time = Date.now()
  const runs = [1, 2, 3].map(() => usage(1, { planId, costAmount: 13.7 }))
  await (await own.connect('Ada')).send(journalOf('shop', ...runs))
  const file = join(tempFolder(), 'plan.md')
  writeFileSync(file, `---\nplanId: ${planId}\n---\n# Queue our webhooks\n`)
  const { reviewerUrl } = await createLaptop().json('share', file, '--server', own.url)
  const owner = await own.signIn()
  const page = await signIn({ owner: { json: () => owner.post('/links/login', { role: 'viewer' }) } })
  await page.goto(reviewerUrl)
  await link(page, '3 runs, $41 so far').click()
  await link(page.getByRole('dialog'), 'Queue our webhooks').waitFor()
  expect(await page.getByRole('dialog').textContent()).toContain('$41.10')
})

test('with text twice as large, the page does not scroll sideways', async () => {
  const page = await signIn(team, phone)
  await show(page, range)
  await card(page, 'Coverage').waitFor()
  await page.getByText('Each day as a table').click()
  await page.evaluate(() => document.documentElement.style.setProperty('font-size', '200%'))
  await expect.poll(() => overflows(page)).toBe(false)
})

test.each([
  ['a desktop, light', { colorScheme: 'light' }],
  ['a phone, dark', { ...phone, colorScheme: 'dark' }],
])('every view is accessible and fits %s', async (_, options) => {
  const page = await signIn(team, options)
  const settings = ['people', 'projects', 'access'].map((section) => `view=settings&section=${section}`)
  for (const query of [range, ...settings, 'view=spaces']) {
    await show(page, query)
    await page.locator('.card').first().waitFor()
    await expectAccessible(page)
    expect(await overflows(page)).toBe(false)
  }
  expect(page.problems).toEqual([])
})
