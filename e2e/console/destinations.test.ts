import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { givenTeam } from '../collector/team.ts'
import { givenLangfuse } from '../langfuse/given.ts'
import { givenTeamWithSamples } from '../langfuse/team.ts'
import { expectAccessible, phone } from '../support/browser.ts'
import { tempFolder } from '../support/cleanup.ts'
import { answer, button, card, link, overflows, rowsOf, show, signIn } from './console.ts'
import { add, counts, fillForm, givenOneRow, sees, tab, tick } from './destinations.ts'

test("the sample journals reach Langfuse through the forms: the report's tokens and the unfinished ones", async () => {
  const [team, langfuse] = await Promise.all([givenTeamWithSamples(), givenLangfuse({ lagMs: 0, basePath: '/lf' })])
  const page = await signIn(team)
  await link(page, 'Destinations').click()
  await card(page, 'Nothing is exported').waitFor()
  await expect
    .poll(() => rowsOf(card(page, 'Exporters')))
    .toEqual(['langfuse', 'otlp'].map((id) => expect.arrayContaining([id, 'bundled'])))
  await expectAccessible(page)
  await fillForm(page, langfuse, { endpoint: `${langfuse.url}/api/public/otel` })
  await expectAccessible(page)
  await add(page)

  await expect.poll(() => langfuse.project.tokens).toBe(51_953)
  expect(await team.tokens()).toBe(51_953 - 9900)
  const { spans } = langfuse.project
  expect(new Set(spans.map(({ id }) => id)).size).toBe(spans.length)
  const settled = { pending: 0, accepted: 0, confirmed: spans.length, unconfirmed: 0, rejected: 0 }
  await expect.poll(() => counts(page)).toEqual(settled)
  expect(langfuse.requests.map(({ body }) => body).join()).not.toMatch(/Ada|shopfront|ledger-api/)

  await button(page, 'Test connection').click()
  await sees(page, `The connection works. The keys open Team metrics (${langfuse.project.id}).`)
  for (const name of [/^Approved projects$/i, 'Credentials', 'Delivery status', 'Destination']) {
    await tab(page, name)
    await expectAccessible(page)
  }
  expect(page.problems).toEqual([])
})

test('a new Project is not exported until approved, and a search keeps the ticks that it hides', async () => {
  const { team, langfuse, page } = await givenOneRow()
  await fillForm(page, langfuse)
  await add(page)
  const ben = await team.connectLaptop('Ben')
  ben.journalWith(20, { name: 'api' })
  ben.journalWith(300, { name: 'site' })
  await ben.json('collect', '--once', '--all')
  await sees(page, '2 Projects are not exported')
  await link(page, /^Approve projects$/i).click()

  await page.getByRole('searchbox').fill('ben')
  await button(page, 'Tick those shown').click()
  await page.getByRole('searchbox').fill('shop')
  await sees(page, '3 of 3 Projects ticked, 2 of them hidden by the search')
  await button(page, 'Save 2 changes').click()
  await sees(page.getByRole('dialog'), 'Start exporting api (Ben), site (Ben).')
  await expectAccessible(page)
  await answer(page, 'Save')
  await page.getByRole('dialog').waitFor({ state: 'detached' })

  // Without history their rows stay here. Then one of them gets it.
  await page.getByRole('searchbox').fill('')
  await button(page, 'Add history of api (Ben)').click()
  await answer(page, 'Send history')
  await expect.poll(() => langfuse.project.tokens).toBe(27)

  await tick(page, 'shop (Ada)').uncheck()
  await button(page, 'Save 1 change').click()
  await sees(page.getByRole('dialog'), 'Stop exporting shop (Ada).')
  await answer(page, 'Save')
  await sees(page, /Dropped 0 unsent items\. (No|A) call .*in flight/)
  await expect.poll(() => rowsOf(page)).toContainEqual(['shop', 'Ada', 'Nothing'])
  expect(langfuse.project.tokens).toBe(27)
})

test('a Project that wld exports by itself is approved only after the switch-over is confirmed', async () => {
  const { langfuse, laptop, collect, page } = await givenOneRow()
  const settings = { metricsExport: { destinations: [{ projects: [{ projectRoot: '/home/ada/shop' }] }] } }
  writeFileSync(join(laptop.home, '.wld/settings.json'), JSON.stringify(settings))
  await collect()
  await fillForm(page, langfuse)
  await sees(page, 'everything is counted twice')
  await expectAccessible(page)
  await button(page, 'Add destination').click()
  expect(await page.locator('input:invalid').getAttribute('name')).toBe('switchOver')
  await tick(page, 'wld no longer sends').check()
  await add(page)
  await expect.poll(() => langfuse.project.tokens).toBe(7)
})

test('an exporter without credential fields gets no form, and a refused endpoint loses nothing typed', async () => {
  const { team, langfuse, page } = await givenOneRow()
  const folder = tempFolder()
  const metricsExporter = { contract: 1, id: 'plain', entry: './exporter.js' }
  writeFileSync(
    join(folder, 'package.json'),
    JSON.stringify({ name: 'plain', type: 'module', wld: { metricsExporter } }),
  )
  writeFileSync(join(folder, 'exporter.js'), "export const deliver = async () => ({ outcome: 'accepted' })")
  await team.owner.json('exporters', 'install', folder, '--yes')
  await fillForm(page, langfuse)
  await page.getByLabel('Exporter').selectOption('plain')
  await card(page, 'Credentials').waitFor({ state: 'detached' })
  await tick(page, 'Local endpoint').uncheck()
  await button(page, 'Add destination').click()
  await sees(page.getByRole('alert'), 'plain HTTP')
  await tick(page, 'Local endpoint').check()
  await add(page)
  await expect.poll(() => counts(page)).toMatchObject({ accepted: 1 })
  await tab(page, 'Credentials')
  await sees(page, 'asks for no credentials')
  expect(await page.locator('form').count()).toBe(0)
})

test('every page fits a phone and is accessible in the dark', async () => {
  const { langfuse, page } = await givenOneRow({ ...phone, colorScheme: 'dark' })
  const expectUsable = async () => {
    expect(await overflows(page)).toBe(false)
    await expectAccessible(page)
  }
  await fillForm(page, langfuse)
  await expectUsable()
  await add(page)
  for (const name of [/^Approved projects$/i, 'Credentials', 'Delivery status', 'Destination']) {
    await tab(page, name)
    await expectUsable()
  }
  await link(page, 'All destinations').click()
  await link(page, 'Team Langfuse').waitFor()
  await expectUsable()
})

test('before any sidecar has run, the form says what is missing', async () => {
  const page = await signIn(await givenTeam())
  await show(page, 'view=destinations&destination=new')
  await sees(page, 'No sidecar is running')
  expect(await page.locator('form').count()).toBe(0)
})
