import { beforeAll, expect, test } from 'vitest'
import { serve } from '../support/processes.ts'
import { pullAsWld } from '../support/wld-rules.ts'
import { button, highlights, open, send, startComment, thread } from './actions.ts'
import { sharedPlan } from './given.ts'

const shared = {}
beforeAll(async () => {
  shared.server = await serve()
})
const bodies = async (plan) => (await pullAsWld(plan.maintainerUrl)).comments.map(({ payload }) => payload.body)
const stored = (page) => page.evaluate(() => JSON.stringify(localStorage))

async function givenDraft() {
  const plan = await sharedPlan(shared.server, 'Ship the importer on Friday.\n')
  const page = await plan.asReviewer()
  await startComment(page, 'on Friday')
  await page.getByLabel('Your comment').fill('Never then.')
  await page.getByLabel('Your name').fill('Ada')
  return { plan, page }
}

test('a draft survives a closed tab and a new revision, and is stored encrypted', async () => {
  const { plan, page } = await givenDraft()
  await expect.poll(() => stored(page)).toContain('draft')
  expect(await stored(page)).not.toMatch(/Never|Friday/)
  const again = await page.context().newPage()
  await page.close()
  await plan.push('A preface.\n\nShip the importer on Friday.\n')
  await open(again, plan.reviewerUrl)
  expect(await again.getByLabel('Your comment').inputValue()).toBe('Never then.')
  await button(again, 'Post comment').click()
  await expect.poll(() => highlights(again)).toEqual([{ text: 'on Friday', before: 'Ship the importer ' }])
  expect(await bodies(plan)).toEqual(['Written while reading revision 1.\n\nNever then.'])
  await expect.poll(() => stored(again)).not.toContain('draft')
})

test('a post whose reply is lost keeps its draft, and makes one comment with the last words typed', async () => {
  const { plan, page } = await givenDraft()
  await page.route('**/comments', (route) => route.fetch().then(() => route.abort()), { times: 1 })
  await button(page, 'Post comment').click()
  await page.getByRole('alert').getByText('cannot be reached').waitFor()
  expect(await bodies(plan)).toEqual(['Never then.'])
  await page.reload()
  await send(page, 'Never on a Friday.')
  expect(await bodies(plan)).toEqual(['Never on a Friday.'])
})

async function givenLostReply() {
  const { plan, page } = await givenDraft()
  await page.route('**/comments', (route) => route.fetch().then(() => route.abort()), { times: 1 })
  await button(page, 'Post comment').click()
  await page.getByRole('alert').getByText('cannot be reached').waitFor()
  return { plan, page, stored: (await plan.client.comments(1))[0] }
}

test('a retry after a lost reply and a new revision leaves the comment unedited', async () => {
  const { plan, page, stored } = await givenLostReply()
  await plan.push('Ship it later.\n')
  await button(page, 'Read revision 2').waitFor()
  await send(page, 'Never then.')
  expect((await plan.client.changes(0)).comments).toEqual([stored])
})

test('a draft can be posted after the comment that it made or edits was deleted', async () => {
  const { plan, page, stored } = await givenLostReply()
  await plan.client.deleteComment(stored.id)
  await send(page, 'Never then.')
  expect(await bodies(plan)).toEqual(['Never then.'])
  await button(page, 'Edit').click()
  await page.keyboard.type('Really.')
  await plan.client.deleteComment((await plan.client.comments(1))[0].id)
  await button(page, 'Post comment').waitFor()
  await send(page, 'Not on a Friday.')
  expect(await bodies(plan)).toEqual(['Not on a Friday.'])
})

test('a paste that is too long stays whole in its draft, and is refused with the limit', async () => {
  const { plan, page } = await givenDraft()
  await page.getByLabel('Your comment').fill('')
  await page.keyboard.insertText('x'.repeat(22_400))
  await button(page, 'Post comment').click()
  await page.getByRole('alert').getByText('22,400 characters, and a comment can have 20,000').waitFor()
  expect(await page.getByLabel('Your comment').inputValue()).toHaveLength(22_400)
  expect(await bodies(plan)).toEqual([])
})

test('a draft outlasts a close, and can be posted after a reopen', async () => {
  const { plan, page } = await givenDraft()
  await plan.client.close()
  await page.getByText('This review is closed').waitFor()
  await button(page, 'Post comment').click()
  await page.getByRole('alert').getByText('closed').waitFor()
  await plan.client.reopen()
  await button(page, 'Post comment').click()
  await thread(page, 'Never then.').waitFor()
})

test('a reply that is being typed outlasts the resolving and the deletion of its thread', async () => {
  const plan = await sharedPlan(shared.server, 'Text.\n')
  const { id } = await plan.post({ body: 'A question.' })
  const page = await plan.asReviewer()
  await button(page, 'Reply').click()
  await page.keyboard.type('Half a ')
  await plan.client.setCommentState(id, 'resolve')
  await thread(page, 'A question.').getByText('Resolved').waitFor()
  await page.keyboard.type('thought')
  await plan.client.deleteComment(id)
  await page.getByText('In reply to Zed').waitFor()
  await page.keyboard.type(', cont.')
  expect(await page.getByLabel('Your reply').inputValue()).toBe('Half a thought, cont.')
})

test('two tabs show one draft, and neither keeps it once it is posted', async () => {
  const { plan, page } = await givenDraft()
  await expect.poll(() => stored(page)).toContain('draft')
  const other = await open(await page.context().newPage(), plan.reviewerUrl)
  await other.getByLabel('Your comment').fill('Never then, please.')
  await expect.poll(() => page.getByLabel('Your comment').inputValue()).toBe('Never then, please.')
  await button(page, 'Post comment').click()
  await other.locator('.composer').waitFor({ state: 'detached' })
  expect(await bodies(plan)).toEqual(['Never then, please.'])
})

test('a draft with words in it is discarded only after a question', async () => {
  const { page } = await givenDraft()
  await page.keyboard.press('Escape')
  await button(page.getByRole('dialog'), 'Cancel').click()
  expect(await page.getByLabel('Your comment').inputValue()).toBe('Never then.')
  await button(page.locator('.composer'), 'Cancel').click()
  await button(page, 'Discard').click()
  await expect.poll(() => stored(page)).not.toContain('draft')
})

test('a comment that arrives above a reply does not move the box that is being typed in', async () => {
  const plan = await sharedPlan(shared.server, 'Some text.\n')
  await plan.post({ type: 'comment', originalText: 'text', body: 'A question.' })
  const page = await plan.asReviewer()
  await button(page, 'Reply').click()
  await page.keyboard.type('Half a thought')
  const top = async () => Math.round((await page.getByLabel('Your reply').boundingBox()).y)
  const before = await top()
  await plan.post({ body: 'On the whole Plan, so listed first.' })
  await thread(page, 'listed first').waitFor()
  await expect.poll(async () => Math.abs((await top()) - before)).toBeLessThanOrEqual(1)
})

test('a tab whose draft the browser will not store asks before it closes', async () => {
  const { page } = await givenDraft()
  await page.evaluate(() => {
    Storage.prototype.setItem = () => {
      window.hasRefused = true
      throw new DOMException('Full', 'QuotaExceededError')
    }
  })
  await page.getByLabel('Your comment').fill('Too much.')
  await expect.poll(() => page.evaluate(() => window.hasRefused)).toBe(true)
  const asked = page.waitForEvent('dialog')
  await page.close({ runBeforeUnload: true })
  expect((await asked).type()).toBe('beforeunload')
  await (await asked).accept()
})
