import { beforeAll, expect, test } from 'vitest'
import { givenTeam, withJournals } from '../collector/team.ts'
import { open } from '../review/actions.ts'
import { sharedPlan } from '../review/given.ts'
import { expectAccessible, newPage } from '../support/browser.ts'
import { createLaptop, freePort } from '../support/processes.ts'
import { answer, button, card, headlines, rowsOf, show, signIn } from './console.ts'

const team = {}
beforeAll(async () => void Object.assign(team, await givenTeam()))
const signedOut = (page) => page.getByRole('heading', { name: 'You are not signed in' }).waitFor()

test('a preview does not use a link up, and a click does', async () => {
  const { url } = await team.owner.json('login')
  const [preview, page] = [await newPage(), await newPage()]
  await preview.goto(url, { waitUntil: 'networkidle' })
  await expectAccessible(preview)
  await page.goto(url)
  await button(page, 'Sign in').click()
  await button(page, 'Sign out').waitFor()
  expect(page.url()).not.toContain('#')
  await button(preview, 'Sign in').click()
  expect(await preview.getByRole('alert').textContent()).toMatch(/used/)
})

test('signing out ends the sign-in, also for a copy of its cookie', async () => {
  const [page, copy] = [await signIn(team), await newPage()]
  await copy.context().addCookies(await page.context().cookies())
  await copy.goto(page.url())
  await button(copy, 'Sign out').waitFor()
  await button(page, 'Sign out').click()
  await signedOut(page)
  await expectAccessible(page)
  await copy.reload()
  await signedOut(copy)
})

test('signing out makes the browser forget the Plans that it has opened', async () => {
  const page = await signIn(team)
  const { reviewerUrl, key } = await sharedPlan({ url: page.url().split('/console')[0] }, 'Words.')
  const plan = await open(await page.context().newPage(), reviewerUrl)
  const stored = () => plan.evaluate(() => JSON.stringify(localStorage))
  await expect.poll(stored).toContain(key)
  await button(page, 'Sign out').click()
  await expect.poll(stored).not.toContain(key)
})

test("an owner makes a viewer's link, which opens Usage alone, and ends that sign-in", async () => {
  const [page, viewer] = [await signIn(team), await newPage()]
  await show(page, 'view=settings&section=access')
  await button(page, 'New sign-in link').click()
  await page.getByLabel('For whom?').fill('Vera')
  await page.getByRole('radio', { name: 'Viewer' }).check()
  await expectAccessible(page)
  await answer(page, 'Make the link')
  await viewer.goto(await page.getByRole('textbox', { name: 'Sign-in link' }).inputValue())
  await button(viewer, 'Sign in').click()
  await button(viewer, 'Sign out').waitFor()
  await show(viewer, 'view=settings')
  await viewer.getByRole('heading', { name: 'No usage yet' }).waitFor()
  expect(await viewer.getByRole('link').allTextContents()).toEqual(['Planhouse', 'Usage'])

  await answer(page, 'Close')
  await button(page, 'End the viewer sign-in of Vera').click()
  await answer(page, 'End sign-in')
  await button(page, 'End the viewer sign-in of Vera').waitFor({ state: 'detached' })
  await viewer.reload()
  await signedOut(viewer)
})

test('an invite opened in a browser shows its command, and stays good until it is withdrawn', async () => {
  const { url } = await team.owner.json('invite', 'Ben')
  const page = await signIn(team)
  await page.goto(url)
  expect(await page.getByRole('textbox', { name: 'Connect this laptop' }).inputValue()).toBe(
    `planhouse connect '${url}'`,
  )
  await expectAccessible(page)
  await show(page, 'view=settings&section=access')
  await button(page, 'Withdraw Laptop invite for Ben').click()
  await answer(page, 'Withdraw')
  await expect.poll(() => rowsOf(card(page, 'Links not yet used'))).toEqual([])
  expect((await createLaptop().run('connect', url)).code).toBe(1)
})

test('an empty console, under a path prefix, walks its owner to the first report', async () => {
  const port = String(await freePort())
  const page = await signIn(
    await givenTeam({ PLANHOUSE_PORT: port, PLANHOUSE_PUBLIC_URL: `http://127.0.0.1:${port}/team` }),
  )
  await show(page, 'start=2026-10-28&end=2026-11-06')
  await page.getByLabel('Whose laptop is it?').fill('Ada')
  await button(page, 'Make an invite').click()
  const command = await page.getByRole('textbox', { name: 'With Planhouse installed' }).inputValue()
  await page.getByText('PLANHOUSE_PUBLIC_URL').waitFor()
  await expectAccessible(page)
  const laptop = withJournals(createLaptop())
  await laptop.json('connect', command.split("'")[1], '--device', 'thinkpad')
  await page.getByText('thinkpad is connected, as Ada.').waitFor()
  const broken = laptop.journalWith(1, { name: 'broken' })
  broken.put('state.json', 'not a state')
  await laptop.run('collect', '--once', '--all')
  await page.reload()
  await page.getByText('cannot read the usage of broken').waitFor()
  expect(await button(page, 'Make an invite').count()).toBe(0)
  laptop.journalWith(1234)
  await laptop.run('collect', '--once', '--all')
  await expect.poll(async () => (await headlines(page))[1]).toBe('1,234')
  expect(page.url()).toContain('/team/console?')
  expect(page.problems).toEqual([])
})
