import { readFileSync } from 'node:fs'
import { beforeAll, expect, test } from 'vitest'
import { givenTeam } from '../collector/team.ts'
import { expectAccessible, phone } from '../support/browser.ts'
import { fixture } from '../usage/fixtures.ts'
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
const dollars = new Intl.NumberFormat('en', { style: 'currency', currency: 'USD', maximumFractionDigits: 4 })
const shown = ({ value, exclusions }, { format }) =>
  !exclusions ? format(value) : value ? `≥${format(value)}` : 'unknown'
const spendOf = (it) => [
  shown(it.tokens, digits),
  shown(it.reportedCostUsd, dollars),
  shown(it.estimatedCostUsd, dollars),
]

test.each(Object.keys(expected))("the console shows the sample journals' figures in %s", async (zone) => {
  const { page } = team
  const { totals, daily, models, backends, extras } = expected[zone].total
  await show(page, `${range}&tz=${zone}`)
  await expect.poll(() => headlines(page)).toEqual([...spendOf(totals), String(totals.activeDays), '≥1'])
  for (const [title, spends] of Object.entries({ Models: models, Backends: backends, Agents: extras.agents })) {
    const rows = (await rowsOf(card(page, title))).map(([name, ...cells]) => [name, cells.slice(0, 3)])
    expect(rows.sort()).toEqual(Object.entries(spends).map(([name, spend]) => [name, spendOf(spend)]))
  }
  expect((await rowsOf(card(page, 'Tokens by day'))).map((cells) => cells[2])).toEqual(
    daily.map((day) => shown({ value: day.knownTokens, exclusions: day.gaps.length }, digits)),
  )
  const gapDays = daily.filter((day) => day.tokens === null)
  expect(await page.locator('svg .partial').count()).toBe(gapDays.filter((day) => day.knownTokens > 0).length)
  expect(await page.locator('svg .unknown').count()).toBe(gapDays.filter((day) => day.knownTokens === 0).length)
  expect(await card(page, 'Totals').textContent()).toContain('unfinished executions: 9,900 tokens')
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
  const tokens = async () => (await headlines(page))[0]
  await expect.poll(tokens).toBe('≥9,160')
  expect(new URL(page.url()).search).toBe(`?tz=UTC&${range}&project=ledger-api`)
  await page.reload()
  await expect.poll(tokens).toBe('≥9,160')
  await page.goBack()
  await expect.poll(tokens).toBe('≥42,053')
})

test('the headlines compare with the days before', async () => {
  await show(team.page, 'start=2026-10-30&end=2026-10-31&tz=UTC')
  await expect
    .poll(() => team.page.locator('.headlines .card').first().textContent())
    .toMatch('1,000−95%Before: 21,280')
})

test('an idle day is drawn as 0, and days that nobody has collected are unknown', async () => {
  const { page } = team
  await show(page, `${range}&tz=UTC&project=shopfront`)
  const [, { daily }] = Object.entries(expected.UTC.projects).find(([folder]) => folder.startsWith('shopfront'))
  await expect.poll(() => page.locator('svg .zero').count()).toBe(daily.filter((day) => day.tokens === 0).length)
  await show(page, 'start=2026-11-05&end=2026-11-06&tz=UTC')
  await expect.poll(() => headlines(page)).toEqual(['unknown', 'unknown', 'unknown', '1', '0'])
  await show(page, 'start=2026-12-01&end=2027-01-01&tz=UTC')
  await expect.poll(() => headlines(page)).toEqual(Array(5).fill('unknown'))
  await link(page, 'Show the 30 days up to it').click()
  await expect.poll(async () => (await headlines(page))[0]).toBe('≥42,053')
})

test('pointing at a partial day tells what is known and why it is partial', async () => {
  await show(team.page, 'start=2026-11-02&end=2026-11-03&tz=UTC')
  await team.page.locator('.chart svg').hover()
  expect(await team.page.locator('.tip').textContent()).toMatch(/≥ 640.*recording was off/)
})

test('an address with an unknown zone says so, and can be mended on the page', async () => {
  await show(team.page, `${range}&tz=Mars/Olympus`)
  expect(await team.page.getByRole('alert').textContent()).toMatch(/zone/)
  await team.page.getByLabel('Time zone').selectOption('UTC')
  await expect.poll(async () => (await headlines(team.page))[0]).toBe('≥42,053')
})

test('the CSV holds the days on screen, and no formula', async () => {
  const { page } = team
  await show(page, `${range}&tz=UTC&project=shopfront`)
  const [download] = await Promise.all([page.waitForEvent('download'), button(page, 'Download CSV').click()])
  const lines = readFileSync(await download.path(), 'utf8')
    .trim()
    .split('\n')
  expect(lines).toHaveLength(10)
  expect(lines[2]).toMatch(/^2026-10-29,UTC,shopfront,[\w-]+,'=Ada,18750,/)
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
