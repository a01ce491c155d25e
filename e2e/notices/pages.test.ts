import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { beforeAll, expect, test } from 'vitest'
import { wakeNotices } from '../../db/notices/notices.ts'
import { outsiderOn } from '../backup/given.ts'
import { givenTeam } from '../collector/team.ts'
import { answer, button, card, rowsOf, show, signIn } from '../console/console.ts'
import { open } from '../review/actions.ts'
import { expectAccessible } from '../support/browser.ts'
import { tempFolder } from '../support/cleanup.ts'
import { startReceiver } from './receiver.ts'

const team = {}
beforeAll(async () => {
  Object.assign(team, await givenTeam())
  Object.assign(team, { page: await signIn(team), slack: await startReceiver() })
})

test('an owner adds a channel, tests it, and sets a budget', async () => {
  const { page, slack } = team
  await show(page, 'view=settings&section=notices')
  await button(page, 'Add a channel').click()
  await page.getByLabel('Name', { exact: true }).fill('reviews')
  await page.getByLabel('Webhook URL').fill(slack.url)
  await answer(page, 'Add')
  await page.getByRole('dialog').getByText('uses plain HTTP').waitFor()
  await page.getByLabel('It is a local endpoint').check()
  await answer(page, 'Add')
  await button(page, 'Test reviews').click()
  await page.getByText('reviews: The message arrived.').waitFor()
  expect(slack.texts()).toEqual([expect.stringContaining('This is a test')])
  expect(await page.content()).not.toContain('secret-path')

  await button(page, 'Set a budget').click()
  await page.getByLabel('US dollars a month').fill('250')
  await answer(page, 'Set')
  await expect.poll(() => rowsOf(card(page, 'Budgets this month'))).toHaveLength(1)
  expect(await team.owner.json('budgets', 'list')).toMatchObject([{ usd: 250, person: null, project: null }])
  await expectAccessible(page)
  expect(page.problems).toEqual([])
})

test("a Plan is announced from its Share dialog or a laptop, and the notice's link opens it", async () => {
  const { page, slack } = team
  const [laptop, file] = [await team.connectLaptop('Ada'), join(tempFolder(), 'plan.md')]
  writeFileSync(file, '# A quiet title\n\nSome text.\n')
  const { maintainerUrl } = await laptop.json('share', file)
  await button(await open(page, maintainerUrl), 'Share').click()
  await page.getByLabel('Announce new revisions').selectOption('reviews')
  await expect.poll(() => laptop.json('announce', file)).toMatchObject({ channel: { name: 'reviews' } })
  await expectAccessible(page)
  expect(await laptop.json('announce', file, '--off')).toMatchObject({ channel: null })
  expect((await laptop.run('announce', file, '--channel', 'other')).stderr).toContain('one of: reviews')
  await laptop.json('announce', file, '--channel', 'Reviews')

  await laptop.json('comment', file, 'A quiet remark', '--name', 'Zed')
  const sql = outsiderOn(team.owner.env)
  await sql`update announcements set told_through = told_through - interval '5 minutes'`
  await sql`update revisions set created_at = created_at - interval '5 minutes'`
  await sql`update comments set created_at = created_at - interval '5 minutes'`
  await wakeNotices(sql)
  await expect.poll(() => slack.texts().at(-1)).toMatch(/has 1 new comment\.$/)
  const { text } = slack.messages.at(-1)
  expect(text).not.toMatch(/quiet|Zed|#/)
  await page.goto('about:blank')
  await (await open(page, text.split('\n')[1])).getByText('A quiet remark').waitFor()
})
