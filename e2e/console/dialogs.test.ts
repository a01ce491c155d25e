import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { beforeAll, expect, test } from 'vitest'
import { givenTeam } from '../collector/team.ts'
import { newPage } from '../support/browser.ts'
import { answer, button, link, overflows, rowsOf, show, signIn } from './console.ts'

const team = {}
beforeAll(async () => {
  Object.assign(team, await givenTeam())
  team.page = await signIn(team)
})

test('the first invite is still there after a visit to another view, and gone once it is withdrawn', async () => {
  const { page } = team
  const command = page.getByRole('textbox', { name: 'With Planhouse installed' })
  await page.getByLabel('Whose laptop is it?').fill(' ')
  await button(page, 'Make an invite').click()
  expect(await page.getByRole('alert').textContent()).toBe('Person name must not be blank.')
  await page.getByLabel('Whose laptop is it?').fill('Ada')
  await button(page, 'Make an invite').click()
  const made = await command.inputValue()
  await show(page, 'view=audit')
  await link(page, 'Usage').click()
  expect(await command.inputValue()).toBe(made)

  await show(page, 'view=settings&section=access')
  await button(page, 'Withdraw Laptop invite for Ada').click()
  await answer(page, 'Withdraw')
  await page.getByText('There are none.').waitFor()
  await Promise.all([page.waitForResponse('**/console/links'), link(page, 'Usage').click()])
  await button(page, 'Make an invite').waitFor()
  expect(await command.count()).toBe(0)
})

test('Cancel keeps the ticks, and a clear under way cannot be dismissed', async () => {
  const { page } = team
  const laptop = await team.connectLaptop('Ben')
  laptop.journalWith(10, { name: 'one' })
  await laptop.json('collect', '--once', '--all')
  await show(page, 'view=settings&section=projects')
  await page.getByRole('checkbox', { name: 'one (Ben)' }).check()
  await button(page, 'Clear history (1)').click()
  await answer(page, 'Cancel')
  await button(page, 'Clear history (1)').click()

  const held = new Promise((resolve) => page.route('**/projects/clear', resolve, { times: 1 }))
  await answer(page, 'Clear history')
  await page.getByText('Working…').waitFor()
  expect(await button(page.getByRole('dialog'), 'Cancel').isDisabled()).toBe(true)
  await answer(page, 'Close')
  for (let times = 0; times < 3; times++) await page.keyboard.press('Escape')
  await (await held).continue()
  await page.getByRole('dialog').getByText('Cleared 2 rows.').waitFor()
})

test('Back closes a dialog', async () => {
  const { page } = team
  await show(page, 'view=audit')
  await link(page, 'Settings').click()
  await page.getByRole('button', { name: /^Revoke / }).click()
  await page.getByRole('dialog').waitFor()
  await page.goBack()
  await page.getByRole('heading', { name: 'Audit' }).waitFor()
  await page.getByRole('dialog').waitFor({ state: 'detached' })
})

test('text that is no link or id finds no space', async () => {
  const { page, owner } = team
  writeFileSync(join(owner.cwd, 'plan.md'), '# Launch\n')
  await owner.json('share', 'plan.md')
  await show(page, 'view=spaces')
  await page.getByRole('button', { name: /^Delete / }).waitFor()
  await page.getByRole('searchbox').fill('Launch')
  await page.getByText('That is not a whole link or id.').waitFor()
  expect(await rowsOf(page)).toEqual([])
})

test('someone who opens a sent address and then signs in lands on it', async () => {
  const page = await newPage()
  const { url } = await team.owner.json('login', '--viewer')
  await page.goto(url.replace(/#.*/, '?range=7&project=one&project=two'))
  await page.getByRole('heading', { name: 'You are not signed in' }).waitFor()
  const tab = await page.context().newPage()
  await tab.goto(url)
  await button(tab, 'Sign in').click()
  await button(tab, 'Sign out').waitFor()
  expect(new URL(tab.url()).search).toBe('?range=7&project=one&project=two')
})

test('the console warns before a link replaces a sign-in, and before someone removes themselves', async () => {
  const page = await signIn(team)
  await team.owner.json('people', 'add', 'Cleo', '--role', 'owner')
  await page.goto((await team.owner.json('login', '--person', 'Cleo')).url)
  await page.getByText('This browser is already signed in as Owner').waitFor()
  await button(page, 'Sign in').click()
  await link(page, 'Settings').click()
  await button(page, 'Remove Cleo').click()
  await page.getByText('This is you.').waitFor()
})

test('on a narrow phone the menu is one line, and the switches stay inside their cards', async () => {
  const page = await signIn(team, { viewport: { width: 320, height: 640 } })
  for (const view of ['audit', 'spaces']) {
    await show(page, `view=${view}`)
    await page.locator('.card .switch').first().waitFor()
    const boxesOf = (selector) =>
      page.locator(selector).evaluateAll((all) => all.map((it) => it.getBoundingClientRect().toJSON()))
    expect(new Set((await boxesOf('.top nav a')).map(({ top }) => top)).size).toBe(1)
    const [card] = await boxesOf('.card')
    for (const { right } of await boxesOf('.card .switch a')) expect(right).toBeLessThan(card.right)
    expect(await overflows(page)).toBe(false)
  }
})
