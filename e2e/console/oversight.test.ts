import { readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { givenTeam } from '../collector/team.ts'
import { expectAccessible, newPage, phone } from '../support/browser.ts'
import { journalOf, startTeam, statusOf, usage } from '../usage/team.ts'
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

test('growth is a percentage only if recording had begun when the period before began', async () => {
  const recorded = await startTeam()
  const on = (day, tokens) => usage(tokens, { ts: `2026-${day}T12:00:00.000Z` })
  const rows = [on('10-28', 100), on('10-31', 150), on('11-03', 300), on('11-09', 1)]
  const [laptop, journal] = [await recorded.connect('Ada'), journalOf('shop', ...rows)]
  await laptop.send(journal)
  await laptop.status([statusOf(journal, { isReadToEnd: true })])
  const page = await newPage()
  await page.goto(`${recorded.url}/console#login=${await recorded.link('owner')}`)
  await button(page, 'Sign in').click()
  await button(page, 'Sign out').waitFor()
  const comparison = async (range) => {
    await show(page, `tz=UTC&${range}`)
    return page.getByText('Before:').first().textContent()
  }
  expect(await comparison('start=2026-11-02&end=2026-11-05')).toMatch(/^\+100%Before/)
  expect(await comparison('start=2026-10-30&end=2026-11-05')).toMatch(/^Before.*100/)
  const [download] = await Promise.all([page.waitForEvent('download'), button(page, 'All runs as CSV').click()])
  expect(readFileSync(await download.path(), 'utf8')).toContain('Ada')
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
