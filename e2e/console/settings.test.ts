import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { beforeAll, expect, test } from 'vitest'
import { givenTeam } from '../collector/team.ts'
import { expectAccessible } from '../support/browser.ts'
import { answer, button, card, rowsOf, show, signIn } from './console.ts'

const team = {}
beforeAll(async () => {
  Object.assign(team, await givenTeam())
  team.page = await signIn(team)
})

async function givenCollected(person, ...names) {
  const laptop = await team.connectLaptop(person)
  for (const name of names) laptop.journalWith(10, { name })
  await laptop.json('collect', '--once', '--all')
  return laptop
}

const tokensOf = async (name) => (await team.report()).repositories.find((it) => it.name === name)?.tokens.value

test('a device shows what its collector reports, and can be renamed and revoked', async () => {
  const { page } = team
  const laptop = await team.connectLaptop('Ada')
  laptop.journalWith(1, { name: 'quiet' }).setEpoch('initial', false)
  laptop.journalWith(1, { name: 'diary' })
  await laptop.json('collect', 'select', 'quiet')
  await laptop.json('collect', '--once')
  await show(page, 'view=settings')
  await button(card(page, 'Ada'), `Rename ${laptop.device.name}`).click()
  await page.getByLabel('New name').fill('<b>work</b>')
  await page.keyboard.press('Enter')
  await button(page, 'Revoke <b>work</b>').click()
  const [[name, projects, , , version]] = await rowsOf(card(page, 'Ada'))
  expect([name, projects]).toEqual(['<b>work</b>', 'quiet: recording off1 project not selected'])
  expect(version).toBe((await laptop.run('--version')).stdout.trim())
  await answer(page, 'Revoke')
  await page.getByText('revoked').waitFor()
  expect((await laptop.run('collect', '--once')).stderr).toContain('no longer accepts')
})

test.each([
  ['Ben', 'Keep their history', 10],
  ['Cleo', 'Clear their history', undefined],
])('removing %s asks about their history: %s', async (person, choice, tokens) => {
  const { page } = team
  const laptop = await givenCollected(person, `of-${person}`)
  await show(page, 'view=settings')
  await button(page, `Remove ${person}`).click()
  await expectAccessible(page)
  await page.getByRole('radio', { name: choice }).check()
  await answer(page, 'Remove')
  if (!tokens) await answer(page, 'Done')
  await card(page, person).waitFor({ state: 'detached' })
  expect(await tokensOf(`of-${person}`)).toBe(tokens)
  expect((await laptop.run('collect', '--once')).code).toBe(1)
})

test('Clear history states its limits, clears only what is ticked, and gives a result for each', async () => {
  const { page } = team
  await givenCollected('Dev', 'one', 'two', 'three')
  await show(page, 'view=settings&section=projects')
  await page.getByRole('checkbox', { name: 'one (Dev)' }).check()
  await page.getByRole('searchbox').fill('two')
  await page.getByRole('checkbox', { name: 'two (Dev)' }).check()
  await button(page, 'Clear history (2)').click()
  expect(await page.getByRole('dialog').textContent()).toMatch(/one \(Dev\), two \(Dev\).*backups/)
  await answer(page, 'Clear history')
  await expect
    .poll(() => page.locator('dialog .notice').allTextContents())
    .toEqual(['one (Dev): Cleared 2 rows.', 'two (Dev): Cleared 2 rows.'])
  expect(await Promise.all(['one', 'two', 'three'].map(tokensOf))).toEqual([undefined, undefined, 10])
})

test('a Plan space is listed without its content, and can be deleted', async () => {
  const { page, owner } = team
  writeFileSync(join(owner.cwd, 'plan.md'), '# Secret launch\n')
  const { reviewerUrl } = await owner.json('share', 'plan.md')
  await show(page, 'view=spaces')
  await page.getByRole('heading', { name: /^1 space, using/ }).waitFor()
  expect(await page.content()).not.toContain('Secret')
  await expectAccessible(page)
  await page.getByRole('button', { name: /^Delete / }).click()
  await answer(page, 'Delete')
  await page.getByText('No Plan is shared yet').waitFor()
  expect((await owner.run('pull', reviewerUrl)).code).toBe(1)
})
