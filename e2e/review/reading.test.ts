import { beforeAll, expect, test } from 'vitest'
import { parsePlanFile } from '../../protocol/plans/plan-file.ts'
import { parseDocument } from '../../protocol/review/document.ts'
import { expectAccessible, newPage, phone } from '../support/browser.ts'
import { serve } from '../support/processes.ts'
import { button, comment, highlighted, open, select, send, startComment, suggest } from './actions.ts'
import { samplePlan, sharedPlan } from './given.ts'

const shared = {}
beforeAll(async () => {
  shared.server = await serve()
})
const { body, metadata } = parsePlanFile(samplePlan, 'the sample')

test.each([
  ['a light desktop', {}],
  ['a dark phone', { ...phone, colorScheme: 'dark' }],
])('on %s, no view has an accessibility violation or scrolls sideways', async (_, options) => {
  const plan = await sharedPlan(shared.server, body, { metadata })
  const page = await plan.asReviewer(options)
  const check = async () => {
    await expectAccessible(page)
    expect(await page.evaluate(() => document.documentElement.scrollWidth - innerWidth)).toBeLessThanOrEqual(0)
  }
  await page.getByAltText('Diagram').waitFor()
  await check()
  await suggest(page, 'see and replay', 'replay', 'Shorter.', 'Ada')
  await plan.push(body.replace('- A slow endpoint never delays checkout.', '- Quite a new goal').replace('five', 'six'))
  await startComment(page, 'deploy')
  await check()
  await button(page, 'Cancel').click()
  await button(page, 'See what changed').click()
  await page.getByText('3 changes').waitFor()
  await check()
  await page.goto(shared.server.url)
  await check()
})

test("the page's text is the text that the CLI places comments in", async () => {
  const odd = `${body}\n\n&copy; &notit; &semi; &#x1F600; &nope; a<br>b  \nc ~~d~~\n\n    indented\n\n3. x\n\n   y\n`
  const page = await (await sharedPlan(shared.server, odd)).asReviewer()
  await page.locator('.hljs-keyword').first().waitFor()
  const blocks = await page.locator('article [data-block]').allTextContents()
  expect(`${blocks.join('\n')}\n`).toBe(parseDocument(odd).text)
})

test('a very long paragraph is laid out in pieces, and keeps its text and its comments', async () => {
  const words = `${'word '.repeat(9000)}**${'𠮷'.repeat(30_000)}** the end`
  const plan = await sharedPlan(shared.server, words)
  await plan.post({ type: 'comment', originalText: 'the end', body: 'At last.' })
  const page = await plan.asReviewer()
  await expect.poll(() => highlighted(page)).toEqual(['the end'])
  expect(await page.locator('article p').textContent()).toBe(words.replaceAll('*', ''))
  const pieces = (await page.locator('article p').innerText()).split(/\n+/)
  expect(pieces.map((piece) => piece.length < 21_000 && !/\p{Surrogate}/u.test(piece))).toEqual(Array(6).fill(true))
})

test('the outline follows the scroll, and inner links leave the key in the address', async () => {
  const sections = Array.from({ length: 30 }, (_, n) => `## Part ${n}\n\n${'Some more words. '.repeat(80)}`)
  const plan = await sharedPlan(shared.server, `Go to [the end](#part-25).\n\n${sections.join('\n\n')}`)
  const page = await plan.asReviewer()
  const current = () => page.locator('.outline [aria-current]').textContent()
  await page.getByRole('link', { name: 'the end' }).click()
  await expect.poll(current).toBe('Part 25')
  await button(page, 'Part 7').click()
  await expect.poll(current).toBe('Part 7')
  expect(page.url()).toBe(plan.reviewerUrl)
})

test('the outline finds its place past sections that are taller than guessed and were never on screen', async () => {
  const sections = Array.from({ length: 60 }, (_, n) => `## Part ${n}\n\n${'- An item\n'.repeat(100)}`)
  const page = await (await sharedPlan(shared.server, sections.join('\n'))).asReviewer()
  for (const part of ['Part 50', 'Part 33']) {
    await button(page, part).click()
    await expect.poll(() => page.locator('.outline [aria-current]').textContent()).toBe(part)
  }
})

test('a wide diagram stays legible and a table of long paths fits, on screen and on paper', async () => {
  const steps = Array.from({ length: 12 }, (_, n) => `N${n}[Step number ${n}]`).join(' --> ')
  const table = `|File|Note|\n|-|-|\n|\`${'folder/'.repeat(20)}\`|${'Some words. '.repeat(9)}|`
  const plan = await sharedPlan(shared.server, `\`\`\`mermaid\nflowchart LR\n${steps}\n\`\`\`\n\n${table}`)
  const page = await plan.asReviewer()
  await page.getByAltText('Diagram').waitFor()
  const scrolling = () =>
    page.locator('.scroller').evaluateAll((all) => all.map((it) => it.scrollWidth > it.clientWidth))
  expect(await scrolling()).toEqual([true, false])
  await page.emulateMedia({ media: 'print' })
  expect(await scrolling()).toEqual([false, false])
})

test('a reload comes back to the place and the comparison, and otherwise to the latest revision', async () => {
  const text = (word) =>
    Array.from({ length: 80 }, (_, n) => `## Part ${n}\n\n${'Some words. '.repeat(60)}${word} ${n}.`).join('\n\n')
  const plan = await sharedPlan(shared.server, text('Old'))
  const page = await plan.asReviewer()
  const heading = page.getByRole('heading', { name: 'Part 60' })
  const top = async () => Math.round((await heading.boundingBox()).y / 4)
  const reloadInPlace = async () => {
    await expect
      .poll(() => heading.evaluate((it) => it.scrollIntoView({ block: 'center' })).then(top))
      .toBeLessThan(120)
    await page.screenshot()
    const before = await top()
    await page.reload()
    await expect.poll(top).toBe(before)
  }
  await reloadInPlace()
  await plan.push(text('New'))
  await page.reload()
  await button(page, 'Changes since you last looked').click()
  await page.getByText('80 changes').waitFor()
  await reloadInPlace()
  expect(await page.getByLabel('Compare with').inputValue()).toBe('1')
})

test('with the server away, a comparison fails in plain words', async () => {
  const plan = await sharedPlan(shared.server, 'One.')
  const page = await plan.asReviewer()
  await plan.push('Two.')
  await page.route('**/assets/*', (route) => route.abort())
  await button(page, 'See what changed').click()
  await page.getByText('The server cannot be reached').waitFor()
})

test('on a phone a Gantt chart keeps its size, and shows a thread while its source is folded', async () => {
  const chart = 'gantt\n  section Build\n  Write the worker :a, 2027-01-04, 20d\n  Roll it out :after a, 10d'
  const plan = await sharedPlan(shared.server, `\`\`\`mermaid\n${chart}\n\`\`\``)
  const page = await plan.asReviewer(phone)
  const picture = page.getByAltText('Diagram')
  expect(await picture.evaluate((image) => image.clientWidth / image.getAttribute('width'))).toBe(1)
  await plan.post({ type: 'comment', originalText: 'Roll it out', body: 'Too soon.' })
  await page.getByText('Diagram source 1 thread').waitFor()
  await picture.tap({ position: { x: 50, y: 20 } })
  await page.locator('[data-thread][aria-current]').waitFor()
})

test('on a phone, no offer to comment covers an open draft or outlasts it', async () => {
  const page = await (await sharedPlan(shared.server, 'First block.\n\nSecond block.')).asReviewer(phone)
  await page.locator('article').getByText('First block.').tap()
  await button(page, 'Comment on this block').tap()
  await page.locator('article').getByText('Second block.').tap()
  expect(await button(page, 'Comment on this block').count()).toBe(0)
  await select(page, 'Second')
  const [offer, sheet] = [
    await page.locator('.selection-tools').boundingBox(),
    await page.locator('.panel').boundingBox(),
  ]
  expect(offer.y + offer.height).toBeLessThan(sheet.y)
  await send(page, 'Why?', 'Ada')
  expect(await page.locator('.selection-tools').count()).toBe(0)
})

test('right-to-left blocks run from the right, beside others that do not', async () => {
  const page = await (await sharedPlan(shared.server, 'שלום עולם\n\n- مرحبا\n\nHello\n')).asReviewer()
  const directions = await page
    .locator('.part > *')
    .evaluateAll((all) => all.map((it) => getComputedStyle(it).direction))
  expect(directions).toEqual(['rtl', 'rtl', 'ltr'])
})

test('print keeps the Plan and its comments, and drops the controls', async () => {
  const plan = await sharedPlan(shared.server, body)
  await plan.post({ body: 'On paper too.' })
  const page = await plan.asReviewer(phone)
  await page.emulateMedia({ media: 'print' })
  expect(await page.getByText('On paper too.').isVisible()).toBe(true)
  expect(await page.getByRole('button').count()).toBe(0)
})

test('a Plan with no code or diagram loads only what the page names, precompressed and immutable', async () => {
  const plan = await sharedPlan(shared.server, 'Only words.')
  const page = await newPage()
  const responses = []
  page.on('response', (response) => /\.(js|css)$/.test(response.url()) && responses.push(response))
  await open(page, plan.reviewerUrl)
  // A selection fetches the code for suggestions ahead, but commenting must not need it.
  await page.route('**/assets/*', (route) => route.abort())
  await comment(page, 'words', 'Which?', 'Ada')
  const html = await (await fetch(plan.reviewerUrl)).text()
  expect(responses.length).toBeGreaterThan(1)
  for (const response of responses) {
    const name = response.url().split('/').at(-1)
    expect(html).toContain(name)
    expect(response.headers()).toMatchObject({
      'content-encoding': 'br',
      'cache-control': expect.stringContaining('immutable'),
    })
  }
})
