import { beforeAll, expect, test } from 'vitest'
import { expectAccessible, phone } from '../support/browser.ts'
import { serve } from '../support/processes.ts'
import { quotingReply } from '../support/reviews.ts'
import { pageCommentFaults, pullAsWld } from '../support/wld-rules.ts'
import * as act from './actions.ts'
import { button, comment, commentOnPlan, highlighted, highlights, reply, select, send, thread } from './actions.ts'
import { sharedPlan } from './given.ts'

const shared = {}
beforeAll(async () => {
  shared.server = await serve()
})
const given = (body) => sharedPlan(shared.server, body)
const payloads = async (plan) => (await pullAsWld(plan.maintainerUrl)).comments.map(({ payload }) => payload)

test('the third of three identical phrases stays the third in a new revision', async () => {
  const plan = await given('Then retry now, or retry now, but last retry now.\n')
  const page = await plan.asReviewer()
  await act.startComment(page, 'retry now', 2)
  await send(page, 'This one.', 'Ada')
  await plan.push('# New\n\nFirst. Then retry now, or retry now, but last retry now.\n')
  await button(page, 'Read revision 2').click()
  await expect
    .poll(() => highlights(page))
    .toEqual([{ text: 'retry now', before: 'First. Then retry now, or retry now, but last ' }])
})

test('offsets count UTF-16 code units', async () => {
  const plan = await given('👩‍💻𠮷野家 plan and 👩‍💻𠮷野家 plan\n')
  const page = await plan.asReviewer()
  await act.startComment(page, '野家 plan', 1)
  await send(page, 'Here.', 'Ada')
  expect(await payloads(plan)).toMatchObject([
    { originalText: '野家 plan', position: { unit: 'utf16', start: 26, end: 33 } },
  ])
  expect(await highlights(await plan.asReviewer())).toEqual([
    { text: '野家 plan', before: '👩‍💻𠮷野家 plan and 👩‍💻𠮷' },
  ])
})

test('a thread whose words are gone is shown as outdated, with its quote', async () => {
  const plan = await given('Keep this.\n\nDrop the nightly batch job.\n')
  const page = await plan.asReviewer()
  await comment(page, 'nightly batch', 'Why?', 'Ada')
  await plan.push('Keep this.\n\nSomething else entirely.\n')
  await button(page, 'Read revision 2').click()
  await thread(page, 'nightly batch').getByText('Outdated').waitFor()
  expect(await highlighted(page)).toEqual([])
})

test('a selection can cross blocks, cells and coloured code', async () => {
  const plan = await given('- one **two**\n- three\n\n|a|b|\n|-|-|\n|left|right|\n\n```js\nconst answer = 42\n```\n')
  const page = await plan.asReviewer()
  await page.locator('.hljs-keyword').waitFor()
  for (const phrase of ['twothr', 'ftri', 'st answer = 4'])
    await comment(page, phrase, 'Hm.', phrase === 'twothr' && 'Ada')
  expect((await payloads(plan)).map(({ originalText }) => originalText)).toEqual([
    'two\nthr',
    'ft\nri',
    'st answer = 4',
  ])
  const later = await plan.asReviewer()
  await later.locator('.hljs-keyword').waitFor()
  await expect.poll(() => highlighted(later)).toEqual(['twothr', 'ftri', 'st answer = 4'])
})

test('a block takes a comment by mouse, by a triple click and by keyboard alone', async () => {
  const plan = await given('First block.\n\nSecond block.\n\nThird block.\n')
  const page = await plan.asReviewer()
  await page.getByText('First block.').hover()
  await button(page, 'Comment on this block').click()
  await send(page, 'By mouse.', 'Ada')
  await page.getByText('Second block.').click({ clickCount: 3 })
  await button(page, 'Comment').click()
  await send(page, 'By selection.')
  for (const key of 'jjjc') await page.keyboard.press(key)
  await page.keyboard.type('By keys.')
  await page.keyboard.press('Control+Enter')
  await thread(page, 'By keys.').waitFor()
  expect((await payloads(plan)).map(({ originalText }) => originalText)).toEqual([
    'First block.',
    'Second block.',
    'Third block.',
  ])
  await expect.poll(() => page.locator(':focus').textContent()).toContain('By keys.')
  await page.keyboard.press('n')
  await expect.poll(async () => (await highlights(page, 'emphasized'))[0]?.text).toBe('First block.')
})

test('on a touch screen a selection stays adjustable until Comment is tapped', async () => {
  const plan = await given('Pick some of these words.\n')
  const page = await plan.asReviewer(phone)
  await select(page, 'some')
  await button(page, 'Comment').waitFor()
  // A touch on the bar that presses nothing.
  await page.locator('.selection-tools').tap({ position: { x: 4, y: 4 } })
  await select(page, 'some')
  await select(page, 'some of these')
  expect(await page.evaluate(() => String(getSelection()))).toBe('some of these')
  await button(page, 'Comment').tap()
  await send(page, 'From a phone.', 'Ada')
  expect(await highlighted(page)).toEqual(['some of these'])
  await button(page, 'Hide comments').tap()
  await page.locator('article p').tap({ position: { x: 60, y: 12 } })
  await thread(page, 'From a phone.').waitFor()
  expect(await page.locator('.selection-tools').count()).toBe(0)
})

test('authors edit and delete their own comments, and a maintainer deletes any', async () => {
  const plan = await given('Some text.\n')
  const [ada, ben, owner] = [await plan.asReviewer(), await plan.asReviewer(), await plan.asMaintainer()]
  await act.suggest(ada, 'text', 'words', 'Frist.', 'Ada')
  await commentOnPlan(ben, 'By another Ada.', 'Ada')
  await thread(ben, 'Frist.').getByText('via First reviewer link').waitFor()
  expect(
    await thread(ben, 'Frist.')
      .getByRole('button', { name: /Edit|Delete/ })
      .count(),
  ).toBe(0)

  await button(thread(ada, 'Frist.'), 'Edit').click()
  await send(ada, 'First.')
  await thread(ben, 'First.').getByText('edited').waitFor()
  const [edited] = await payloads(plan)
  expect([pageCommentFaults(edited), edited.suggestion]).toEqual([[], { replacement: 'words' }])

  await reply(ben, 'First.', 'An answer.')
  await button(thread(ada, 'First.'), 'Delete').click()
  await button(ada.getByRole('dialog'), 'Delete').click()
  await thread(owner, 'An answer.').getByText('In reply to Ada').waitFor()
  await button(thread(owner, 'By another Ada.'), 'Delete').click()
  await button(owner.getByRole('dialog'), 'Delete').click()
  await thread(ben, 'By another Ada.').waitFor({ state: 'detached' })
  expect(await highlighted(ben)).toEqual(['text'])
})

test('resolving marks a whole thread for wld, and a reply opens it again', async () => {
  const plan = await given('Some text.\n')
  const page = await plan.asReviewer()
  const states = async () => (await plan.client.comments(1)).map(({ resolved }) => resolved)
  await comment(page, 'text', 'A question.', 'Ada')
  await reply(page, 'A question.', 'An answer.')
  await button(page, 'Resolve').click()
  await button(page, 'Resolved 1').click()
  expect(await states()).toEqual([true, true])
  await button(page, 'Reply and reopen').click()
  await send(page, 'Not quite.')
  expect(await states()).toEqual([false, false, false])
})

test('an approval counts only on the revision and content that its author saw', async () => {
  const plan = await given('One.\n')
  const page = await plan.asReviewer()
  await plan.post({ body: 'Yes', verdict: { decision: 'approve', revision: 1, hash: 'of something else' } })
  await page.getByText('Zed approved revision 1 (of other content)').waitFor()
  await button(page, 'Approve').click()
  await plan.push('Two.\n')
  await button(page, 'Read revision 2').click()
  await page.getByText('No verdict on revision 2').waitFor()
  await send(page, '', 'Ada')
  await page.getByText('Ada approved revision 1 (stale)').waitFor()
  expect(await page.getByText('No verdict on revision 2').count()).toBe(1)
})

test('a reader who comes back is offered the changes since they last looked', async () => {
  const plan = await given('We use the old way.\n')
  const page = await plan.asReviewer()
  await page.goto('about:blank')
  await plan.push('We use the newer way.\n')
  await plan.push('We use the newest way.\n')
  await act.open(page, plan.reviewerUrl)
  await button(page, 'Changes since you last looked').click()
  await expect.poll(() => page.locator('article :is(del, ins)').allTextContents()).toEqual(['old', 'newest'])

  await comment(page, 'way', 'Written on the comparison.', 'Ada')
  expect(await payloads(plan)).toMatchObject([{ originalText: 'way', position: { start: 18 } }])
  await page.getByLabel('Revision', { exact: true }).selectOption('2')
  await expect.poll(() => page.locator('article :is(del, ins)').allTextContents()).toEqual(['old', 'newer'])
  await page.goto('about:blank')
  await act.open(page, plan.reviewerUrl)
  await page.getByText('the newest way').waitFor()
  expect(await button(page, 'Changes since you last looked').count()).toBe(0)
})

test('a selection does not outlive its revision, where it would be of other words', async () => {
  const plan = await given('Ship the importer on Friday.\n')
  const page = await plan.asReviewer()
  await plan.push('Never delete the database.\n\nShip the importer on Friday.\n')
  await act.drag(page, 'importer')
  await button(page, 'Suggest').waitFor()
  await button(page, 'Read revision 2').click()
  await page.getByText('Never delete').waitFor()
  await expect.poll(() => button(page, 'Suggest').count()).toBe(0)
})

const remove = async (page, text) => {
  await button(page.locator('.comment', { hasText: text }), 'Delete').click()
  await button(page.getByRole('dialog'), 'Delete').click()
  await page.getByText(text).waitFor({ state: 'detached' })
}

test('wld is handed the words that a comment has now, and none outlive its edit or deletion', async () => {
  const plan = await given('We cache it.\n')
  const [ada, ben] = [await plan.asReviewer(), await plan.asReviewer()]
  const pulled = async () => JSON.stringify(await payloads(plan))
  await comment(ada, 'cache', 'Use Redis.', 'Ada')
  await plan.push('First this.\n\nWe cache it.\n')
  await button(ben, 'Read revision 2').click()
  await button(ben, 'Still open').click()
  await send(ben, '', 'Ben')
  expect(await pulled()).toContain('Use Redis.')
  await button(ada, 'Edit').click()
  await send(ada, 'Use Postgres.')
  expect(await pulled()).toContain('Use Postgres.')
  expect(await pulled()).not.toContain('Redis')

  await reply(ben, 'Use Postgres.', 'Agreed.')
  await remove(ada, 'Use Postgres.')
  await ben.getByText('whose comment was deleted').waitFor()
  expect(await pulled()).not.toContain('Postgres')
  await expect.poll(() => highlights(ben)).toEqual([{ text: 'cache', before: 'We ' }])
  await remove(ben, 'Agreed.')
  expect(await payloads(plan)).toEqual([])
})

test("a reply from version 0.1 reads, and loses its copy of edited words in its author's browser", async () => {
  const plan = await given('Some text.\n')
  const [ada, ben] = [await plan.asReviewer(), await plan.asReviewer()]
  await commentOnPlan(ada, 'The password is hunter2.', 'Ada')
  const posted = ben.waitForRequest('**/comments')
  await reply(ben, 'hunter2', 'Take that out.', 'Ben')
  const [first, { id }] = (await pullAsWld(plan.maintainerUrl)).comments
  const { authorSecret } = (await posted).postDataJSON()
  await ben.goto('about:blank')
  const ciphertext = await plan.cipher.encrypt(quotingReply(first, 'Take it out.'))
  await plan.client.editComment(id, { ciphertext, authorSecret })
  await ada.getByText('Take it out.', { exact: true }).waitFor()

  await button(ada, 'Edit').click()
  await send(ada, 'It is in the vault.')
  await ada.getByText('holds a copy of words').waitFor()
  expect(await ada.content()).not.toContain('hunter2')
  await act.open(ben, plan.reviewerUrl)
  await ada.getByText('holds a copy of words').waitFor({ state: 'detached' })
  expect(JSON.stringify(await payloads(plan))).not.toContain('hunter2')
  await ada.getByText('Take it out.', { exact: true }).waitFor()
})

test("a verdict's note stays through later verdicts and revisions until it is resolved, and is not counted", async () => {
  const plan = await given('One.\n')
  const page = await plan.asReviewer()
  await commentOnPlan(page, 'A remark.', 'Ada')
  await button(page, 'Request changes').click()
  await send(page, 'No rollback.')
  await button(page, 'Request changes').click()
  await page.keyboard.type('No tests either.')
  await plan.push('Two.\n')
  await button(page, 'Read revision 2').click()
  await button(page, 'Post request').click()
  await thread(page, 'No tests either.').waitFor()
  await button(page, 'Approve').click()
  await send(page, '')
  await button(page, 'Open 1').waitFor()
  await expectAccessible(page)
  const badge = await page.locator('.verdicts li').last().boundingBox()
  expect(badge.width).toBeLessThan((await page.locator('.verdicts').boundingBox()).width / 2)
  await button(thread(page, 'No rollback.'), 'Resolve').click()
  await thread(page, 'No rollback.').waitFor({ state: 'detached' })
  await button(page, 'Note').click()
  expect(await page.locator(':focus').textContent()).toContain('No tests either.')
})

test('a double click acts once, though its first click puts another button under the pointer', async () => {
  const plan = await given('Some text.\n')
  for (const body of ['One.', 'Two.']) await plan.post({ body })
  const page = await plan.asMaintainer()
  const doubleClick = async (first, afterFirst) => {
    await first.click({ position: { x: 12, y: 12 } })
    await afterFirst.waitFor()
    await page.mouse.down({ clickCount: 2 })
    await page.mouse.up({ clickCount: 2 })
  }
  const writes = []
  page.on('request', (request) => request.method() === 'POST' && writes.push(request.url().split('/').at(-1)))
  await doubleClick(button(thread(page, 'One.'), 'Resolve'), button(page, 'Open 1'))
  await button(page, 'Share').click()
  await doubleClick(button(page, 'Close review'), button(page, 'Reopen review'))
  await button(page, 'Copy reviewer link').click()
  await page.getByRole('textbox', { name: 'Reviewer link' }).waitFor()
  expect(writes).toEqual(['state', 'lifecycle', 'links'])
})

test('on the narrowest phone every button of the bottom bar is whole', async () => {
  const plan = await given('One.\n')
  const page = await plan.asReviewer({ ...phone, viewport: { width: 320, height: 568 } })
  const overflows = () =>
    page
      .locator('.action-bar > button')
      .evaluateAll((buttons) =>
        buttons.map((each) => each.getBoundingClientRect().right > 320 || each.scrollWidth > each.clientWidth),
      )
  expect(await overflows()).toEqual([false, false, false])
  await plan.push('Two.\n')
  await button(page, 'Read revision 2').waitFor()
  expect(await overflows()).toEqual([false, false, false])
  await button(page, 'Comments: 0').tap()
  const { x, width } = await button(page, 'Hide comments').boundingBox()
  expect(x + width).toBeLessThanOrEqual(320)
})
