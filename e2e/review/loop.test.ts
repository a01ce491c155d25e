import { readFileSync } from 'node:fs'
import { expect, test } from 'vitest'
import { reviewer, sharedPlan as sharedFile } from '../cli/people.ts'
import { expectAccessible, newPage } from '../support/browser.ts'
import { serve } from '../support/processes.ts'
import { pageCommentFaults, plannerView, pullAsWld } from '../support/wld-rules.ts'
import { button, comment, open, select, send, thread } from './actions.ts'
import { sharedPlan } from './given.ts'

const server = await serve()

test("a suggestion starts from the Markdown, and an agent's answer and note show as an agent's", async () => {
  const { ada, reviewerUrl } = await sharedFile(
    server,
    '# Queue\n\nRetry **five times**, then call [us](https://a.test).\n',
  )
  const page = await open(await newPage(), reviewerUrl)
  await select(page, 'five times, then call us')
  await button(page, 'Suggest').click()
  const box = page.getByLabel('Replace it with')
  expect(await box.inputValue()).toBe('**five times**, then call [us](https://a.test)')
  await box.fill('**ten times**, then call [us](https://a.test)')
  await send(page, 'More.', 'Mei')

  const [{ id }] = (await ada.json('pull', 'plan.md')).comments
  await ada.json('reply', 'plan.md', id, 'Taken.', '--agent')
  await thread(page, 'Taken.').getByText('Agent', { exact: true }).waitFor()
  await ada.json('apply', 'plan.md', id)
  expect(ada.read('plan.md')).toBe('# Queue\n\nRetry **ten times**, then call [us](https://a.test).\n')
  await ada.json('push', 'plan.md', '-m', 'Retries more often.', '--agent')
  await button(page, 'Read revision 2').click()
  await page.locator('.plan-header').getByText('Retries more often.').waitFor()
  await button(page, 'Resolved 1').waitFor()
  await button(page, 'Open 0').waitFor()
  await expectAccessible(page)
  expect(page.problems).toEqual([])
})

test('requesting changes hands wld each open thread once, with its place, and so does one button', async () => {
  const plan = await sharedPlan(server, 'Alpha stays here.\n\nBeta is removed later.\n\nGamma is settled.\n')
  const mei = await reviewer(plan.reviewerUrl, 'Mei')
  await mei.commentOn('Alpha stays', 'First?')
  await mei.commentOn('Beta is removed', 'Second?')
  await mei.say('Third?')
  await plan.client.setCommentState((await mei.commentOn('Gamma', 'Settled?')).id, 'resolve')
  const page = await plan.asReviewer()
  const request = async (note) => {
    await button(page, 'Request changes').click()
    await send(page, note, (await page.getByLabel('Your name').count()) ? 'Ben' : undefined)
  }
  const openForWld = async () => {
    const { comments } = await pullAsWld(plan.maintainerUrl)
    expect(comments.flatMap(({ payload }) => pageCommentFaults(payload))).toEqual([])
    return comments.filter(({ resolved }) => !resolved).map(({ payload }) => plannerView(payload))
  }
  const handed = [
    /First\?/,
    /Second\?/,
    /Third\?/,
    /now on line 3 .*Alpha stays/s,
    /no longer in the Plan/,
    /Still open/,
  ]
  const matching = (patterns) => patterns.map((pattern) => expect.stringMatching(pattern))
  await request('Old note.')

  await plan.push('A new start.\n\nAlpha stays here.\n\nGamma is settled.\n')
  await button(page, 'Read revision 2').click()
  expect(await openForWld()).toEqual([])
  await request('New note.')
  await request('Newer note.')
  expect(await openForWld()).toEqual(matching([...handed, /Newer note/]))
  await button(page, 'Approve').click()
  await send(page, '')
  expect(await openForWld()).toEqual(matching([...handed, /Approved revision 2/]))

  const [download] = await Promise.all([page.waitForEvent('download'), button(page, 'Download archive').click()])
  expect(readFileSync(await download.path(), 'utf8')).toMatch(/## Revision 1.*Second\?.*## Revision 2.*Newer note/s)

  await plan.push('Another start.\n\nAlpha stays here.\n')
  await button(page, 'Send 3 open threads to wld').click()
  await page.locator('.missed').waitFor({ state: 'detached' })
  const third = await openForWld()
  expect(third.filter((view) => !view.includes('Still open'))).toEqual(matching(handed.slice(0, 3)))
  expect(page.problems).toEqual([])
})

test('the home page lists what was opened and what waits there, until the list is cleared', async () => {
  const [quiet, busy, gone] = await Promise.all(
    ['Quiet', 'Busy', 'Gone'].map((title) => sharedPlan(server, 'Some words.\n', { title })),
  )
  const page = await newPage()
  await open(page, busy.reviewerUrl)
  await comment(page, 'words', 'Which?', 'Ada')
  for (const plan of [quiet, gone]) await open(page, plan.reviewerUrl)
  await page.getByText('No open comments.').waitFor()
  const [{ id }] = await busy.client.comments(1)
  await busy.post({ body: 'These.', replyTo: id })
  await busy.push('Other words.\n')
  await gone.client.delete()

  const asked = []
  page.on('request', (request) => request.url().includes('/api/') && asked.push(request))
  await page.goto(server.url)
  const rows = page.getByLabel('Opened in this browser').getByRole('listitem')
  const shown = () =>
    rows.evaluateAll((items) =>
      items.map((item) => [...item.querySelectorAll('a, .badge')].map((it) => it.textContent)),
    )
  await expect.poll(shown).toEqual([['Busy', 'New revision', '1 new reply'], ['Gone', 'Deleted or expired'], ['Quiet']])
  const overviews = asked.filter((request) => request.url().endsWith('/api/overview'))
  expect(overviews).toHaveLength(1)
  expect(overviews[0].postData()).not.toContain(busy.key)
  await expectAccessible(page)

  await page.getByRole('link', { name: 'Busy' }).click()
  await thread(page, 'These.').waitFor()
  expect(page.url()).toBe(busy.reviewerUrl.split('#')[0])
  const home = await page.context().newPage()
  await home.goto(server.url)
  await button(home, 'Clear list').click()
  await button(home, 'Clear').click()
  await home.getByLabel('Opened in this browser').waitFor({ state: 'detached' })
  await busy.post({ body: 'One more.' })
  await thread(page, 'One more.').waitFor()
  await page.reload()
  await page.getByRole('heading', { name: 'This link has lost its key' }).waitFor()
})
