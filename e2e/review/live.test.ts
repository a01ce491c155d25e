import { expect, test } from 'vitest'
import { serve } from '../support/processes.ts'
import { button, commentOnPlan, open, select, thread } from './actions.ts'
import { sharedPlan } from './given.ts'

test('an update through another replica disturbs no selection, draft or scroll', async () => {
  const first = await serve()
  const second = await serve({ DATABASE_URL: first.env.DATABASE_URL })
  const body = Array.from({ length: 80 }, (_, index) => `Paragraph number ${index} says little.`).join('\n\n')
  const plan = await sharedPlan(first, body)
  const page = await plan.asReviewer()
  await open(page, plan.reviewerUrl.replace(first.url, second.url))
  await button(page, 'Comment on the whole Plan').click()
  await page.keyboard.type('Unfinished')
  await select(page, 'number 60 says')
  const state = () =>
    page.evaluate(() => ({
      selection: String(getSelection()),
      top: Math.round(getSelection().getRangeAt(0).getBoundingClientRect().top),
      draft: document.querySelector('textarea').value,
    }))
  const before = await state()

  await plan.post({ type: 'comment', originalText: 'number 60', body: 'On the same words.' })
  await plan.post({ body: 'Yes', verdict: { decision: 'approve', revision: 1, hash: '' } })
  await plan.push('Quite another text.')
  await thread(page, 'On the same words.').waitFor()
  await button(page, 'Read revision 2').waitFor()
  expect(await state()).toEqual({ ...before, selection: 'number 60 says', draft: 'Unfinished' })
})

test('a page says that it is offline while the server is away, and then catches up', async () => {
  const server = await serve()
  const replica = await serve({ DATABASE_URL: server.env.DATABASE_URL })
  const plan = await sharedPlan(replica, 'Text.')
  const page = await plan.asReviewer()
  await open(page, plan.reviewerUrl.replace(replica.url, server.url))
  await server.stop('SIGKILL')
  await page.getByText('Offline').waitFor()
  await plan.post({ body: 'While you were away.' })
  await serve(server.env)
  await thread(page, 'While you were away.').waitFor()
  expect(await page.getByText('Offline').count()).toBe(0)
})

test('eight tabs leave the browser connections to work with, and all of them keep up', async () => {
  const plan = await sharedPlan(await serve(), 'Text.')
  const tabs = [await plan.asReviewer()]
  while (tabs.length < 8) tabs.push(await open(await tabs[0].context().newPage(), plan.reviewerUrl))
  await commentOnPlan(tabs[0], 'From the oldest tab.', 'Ada')
  for (const tab of tabs) expect(await thread(tab, 'From the oldest tab.').textContent()).toContain('Ada')
})
