import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { givenTeam } from '../collector/team.ts'
import { expectAccessible, newPage, phone } from '../support/browser.ts'
import { answer, button, link, overflows, rowsOf, show, signIn } from './console.ts'

const team = await givenTeam()

function share(name) {
  writeFileSync(join(team.owner.cwd, name), `# ${name}\n`)
  return team.owner.json('share', name, '--server', team.server.url)
}

test('when someone leaves, the owner finds their Plan by a link, freezes it and revokes their link', async () => {
  const [{ reviewerUrl, maintainerUrl }] = [await share('theirs.md'), await share('other.md')]
  const [page, reader] = [await signIn(team), await newPage()]
  await reader.goto(reviewerUrl)
  await reader.getByRole('heading', { name: 'theirs.md' }).first().waitFor()
  const sent = []
  page.on('request', (request) => sent.push(request.url()))
  await link(page, 'Spaces').click()
  await page.getByRole('searchbox').fill(reviewerUrl)
  await expect.poll(() => rowsOf(page)).toHaveLength(1)
  expect([...sent, page.url(), await page.getByRole('searchbox').inputValue()].join()).not.toContain('key')

  await page.getByRole('button', { name: /^Freeze / }).click()
  await answer(page, 'Freeze')
  await reader
    .getByText(/frozen/i)
    .first()
    .waitFor()
  await page.getByRole('button', { name: /^Links / }).click()
  await page.getByRole('checkbox', { name: /^Maintainer link/ }).check()
  await expectAccessible(page)
  await answer(page, 'Revoke')
  await page.getByText('Revoked 1 link.').waitFor()
  expect((await team.owner.run('pull', maintainerUrl)).stderr).toContain('revoked')
  expect((await team.owner.run('pull', reviewerUrl)).code).toBe(0)

  await link(page, 'Audit').click()
  await page.getByText('Froze a space').waitFor()
  await expectAccessible(page)
  await link(page.getByRole('main'), 'Spaces').click()
  await expect
    .poll(async () => (await rowsOf(page)).map(([what]) => what))
    .toEqual(['Revoked links of a space', 'Froze a space'])
  expect(page.problems).toEqual([])
})

test('the audit list shows names as text, and fits a phone', async () => {
  await team.owner.json('invite', `<b>${'x'.repeat(70)}</b>`)
  const page = await signIn(team, phone)
  await show(page, 'view=audit')
  await page.getByText('for a laptop of <b>x').waitFor()
  expect(await overflows(page)).toBe(false)
})

test('signing in to another server of the same host does not sign out of this one', async () => {
  const page = await signIn(team)
  const here = page.url()
  await page.goto((await (await givenTeam()).owner.json('login')).url)
  await button(page, 'Sign in').click()
  await button(page, 'Sign out').waitFor()
  await page.goto(here)
  await button(page, 'Sign out').waitFor()
})
