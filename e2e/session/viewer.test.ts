import { join } from 'node:path'
import { fileURLToPath, pathToFileURL } from 'node:url'
import { beforeAll, expect, test } from 'vitest'
import { uploadSession } from '../pages/upload-session.ts'
import { button, reply, send, thread } from '../review/actions.ts'
import { expectAccessible, newPage, phone } from '../support/browser.ts'
import { createLaptop, serve } from '../support/processes.ts'

const example = fileURLToPath(new URL('../fixtures/session-export.json', import.meta.url))
const shared = {}
beforeAll(async () => {
  shared.server = await serve()
})

async function open(url, options) {
  const page = await newPage(options)
  await page.goto(url)
  await page.locator('.item').first().waitFor()
  return page
}

const shareExample = async () =>
  (await createLaptop().json('session', 'share', example, '--server', shared.server.url, '--yes')).url

const upload = (session, partBytes) => uploadSession(shared.server, session, partBytes)

const item = (page, text) => page.locator('.item', { hasText: text })

async function openAll(page) {
  const closed = page.locator('article details:not([open]) > summary')
  while (await closed.count()) await closed.first().evaluate((summary) => summary.click())
  await page.locator('.tool-part ins').first().waitFor()
}

async function expectTheExample(page) {
  expect(await page.locator('article h2:not(.markdown *)').allTextContents()).toEqual([
    'Planning segment 1',
    'Execution segment 2',
    'Semantic Repair segment 3',
  ])
  expect(await page.locator('article').textContent()).not.toMatch(/A queue adds a service|SYNC_RETRIES/)
  await item(page, 'npm run sync').getByText('Failed').waitFor()
  await openAll(page)
  const text = await page.locator('main').textContent()
  const intact = [
    'Plan a retry.',
    'A queue adds a service',
    'SYNC_RETRIES=0',
    '<script>alert("shown as text")',
    'now retries three times',
  ]
  for (const words of intact) expect(text).toContain(words)
  expect(text).not.toMatch(/example-not-a-secret|example-000/)
  expect(await page.getByRole('cell', { name: 'Retry three times' }).count()).toBe(1)
  await page.getByText('The waits are now tested').scrollIntoViewIfNeeded()
  await page.locator('.hljs-number').first().waitFor()
  await expectAccessible(page)
  expect(page.problems).toEqual([])
}

test.each([
  ['a light desktop', {}],
  ['a dark phone', { ...phone, colorScheme: 'dark' }],
])('on %s a shared Session reads intact, without its secrets', async (_, options) => {
  const page = await open(await shareExample(), options)
  await expectTheExample(page)
  expect(await page.evaluate(() => document.documentElement.scrollWidth - innerWidth)).toBeLessThanOrEqual(0)
})

test('an exported file shows the same, makes no request, and links to its messages', async () => {
  const laptop = createLaptop()
  await laptop.json('session', 'export', example, 'out.html')
  const url = pathToFileURL(join(laptop.cwd, 'out.html')).href
  const page = await newPage()
  const requests = []
  page.on('request', (request) => requests.push(request.url()))
  await page.goto(url)
  await expectTheExample(page)
  await page.goto(`${url}#item=0-13`)
  expect(await page.locator('.item[aria-current]').textContent()).toContain('Go with backoff.')
  expect(requests).toEqual([url])
})

test('a message takes a thread, which reaches another browser, and has a link of its own', async () => {
  const url = await shareExample()
  const [ada, ben] = [await open(url), await open(url)]
  await item(ada, 'Go with backoff.').hover()
  await button(item(ada, 'Go with backoff.'), 'Comment on this message').click()
  await send(ada, 'Why not both?', 'Ada')
  await button(item(ben, 'Go with backoff.'), '1 thread').click()
  await reply(ben, 'Why not both?', 'Too heavy.', 'Ben')
  await thread(ada, 'Too heavy.').locator('.quote').click()
  expect(await ada.locator('.item[aria-current]').textContent()).toContain('Go with backoff.')

  await ada.getByText('Abandoned branch').click()
  await item(ada, 'A queue adds').hover()
  await button(item(ada, 'A queue adds'), 'Link to this message').click()
  const linked = await open(await ada.getByRole('textbox', { name: 'Link' }).inputValue())
  expect(await linked.locator('.item[aria-current]').textContent()).toContain('A queue adds')
})

const place = (index) => ({ id: `0-${index}`, segment: 0, speaker: 'Agent' })

const steps = (length) =>
  Array.from({ length }, (_, index) => ({ ...place(index), kind: 'user', text: `Step ${index}.${'\nmore'.repeat(9)}` }))

/** The words of the current match, if nothing hides them. */
const markInSight = (page) =>
  page.evaluate(() => {
    const [range] = CSS.highlights.get('found') ?? []
    const { left = 0, top = 0, height = 0 } = range?.getClientRects()[0] ?? {}
    return (
      range && document.elementFromPoint(left + 2, top + height / 2)?.contains(range.startContainer) && String(range)
    )
  })

test('search finds words in what is folded, cut short or not yet drawn', async () => {
  const items = Array.from({ length: 2000 }, (_, index) => ({
    ...place(index),
    kind: 'assistant',
    text: `Step ${index}`,
  }))
  items[700] = {
    ...place(700),
    kind: 'tool',
    name: 'read',
    output: `${'line\n'.repeat(9000)}a Needle (1)`,
    abandoned: true,
  }
  items[1900].text = 'Another needle (1).'
  const page = await open(await upload({ header: {}, items }))
  expect(await page.locator('.item').count()).toBeLessThan(200)
  const marked = () => markInSight(page)
  await page.getByRole('searchbox').fill('NEEDLE (1)')
  await page.getByText('1 of 2').waitFor()
  await expect.poll(marked).toBe('Needle (1)')
  await page.keyboard.press('Enter')
  await expect.poll(marked).toBe('needle (1)')
})

test('on a small phone, Next and Previous reach every match, and clearing the box moves nothing', async () => {
  const items = steps(1200)
  const lines = 'line\n'.repeat(5000)
  const wide = 'wide '.repeat(60)
  const words = ['big cat', 'Big cat', 'bIg cat', 'biG cat', 'big Cat', 'big cAt', 'big caT']
  items[40] = {
    ...place(40),
    kind: 'tool',
    name: 'bash',
    subject: wide + words[0],
    output: lines + words.slice(1, 4).join(`\n${lines}`),
  }
  items[600] = { ...place(600), kind: 'assistant', text: `**big** \`Cat\`\n\n\`\`\`js\n${wide}${words[5]}\n\`\`\`` }
  items[1100] = {
    ...place(1100),
    kind: 'thinking',
    text: `${'|column'.repeat(12)}|\n${'|-'.repeat(12)}|\n${'|'.repeat(12)}${words[6]}|`,
  }
  const page = await open(await upload({ header: {}, items }), { ...phone, viewport: { width: 320, height: 600 } })
  const box = page.getByRole('searchbox')
  await box.fill('e')
  await page.getByText(/^1 of \d{5}$/).waitFor()
  await button(page, 'Previous match').tap()
  const next = await button(page, 'Next match').boundingBox()
  expect(next.x + next.width).toBeLessThanOrEqual(320)
  expect((await box.boundingBox()).width).toBeGreaterThan(70)

  await box.fill('big cat')
  await page.getByText('1 of 7').waitFor()
  for (const expected of words) {
    await expect.poll(() => markInSight(page)).toBe(expected)
    await button(page, 'Next match').tap()
  }
  for (const expected of words.slice(2).reverse()) {
    await button(page, 'Previous match').tap()
    await expect.poll(() => markInSight(page)).toBe(expected)
  }
  const before = await item(page, 'bash').boundingBox()
  await box.fill('big')
  await page.getByText('3 of 7').waitFor()
  await box.fill('')
  await expect.poll(() => markInSight(page)).toBe(undefined)
  expect(await item(page, 'bash').boundingBox()).toEqual(before)
  expect(page.problems).toEqual([])
})

test('unknown and malformed items, and markup anywhere, break nothing and run nothing', async () => {
  const html = '<img src=x onerror=window.ran=1>'
  const images = [{ mimeType: 'image/svg+xml', data: 'PHN2Zz4=' }]
  const items = [
    null,
    { ...place(1), kind: html },
    { ...place(1), segment: 99, time: html, speaker: html, kind: 'user', text: html, images },
    { ...place(3), kind: 'tool', name: html, subject: html, input: [{ name: html, value: html }], diff: `+${html}` },
    { ...place(4), kind: 'assistant', text: `${html} [x](javascript:window.ran=1) [here](#somewhere) The end.` },
  ]
  const url = await upload({ header: { name: html, totals: 7, artifacts: [{ title: html }] }, items })
  const page = await open(url)
  await openAll(page)
  await page.getByRole('link', { name: 'here' }).click()
  expect(await page.getByText('does not know').count()).toBe(2)
  expect(await page.locator('.totals').textContent()).toContain('CostUnknown')
  expect([await page.locator('img').count(), await page.evaluate(() => window.ran), page.url()]).toEqual([
    0,
    undefined,
    url,
  ])
  expect(page.problems).toEqual([])
})

test('a part that does not arrive is reported, what came before it stays readable, and it can be tried again', async () => {
  const items = Array.from({ length: 300 }, (_, index) => ({
    ...place(index),
    kind: 'user',
    text: crypto.randomUUID(),
  }))
  const url = await upload({ header: {}, items }, 1024)
  const page = await newPage()
  await page.route('**/revisions/4', (route) => route.abort())
  await page.goto(url)
  await page.getByText('Only part of this Session is shown').waitFor()
  expect(await page.locator('.item').first().textContent()).toContain(items[0].text)

  await page.getByRole('searchbox').fill(items[299].text)
  await page.getByText('None so far').waitFor()
  await page.unroute('**/revisions/4')
  await button(page, 'Try again').click()
  await expect.poll(() => markInSight(page)).toBe(items[299].text)
  await page.getByRole('searchbox').fill(items[0].text)
  await expect.poll(() => markInSight(page)).toBe(items[0].text)
  await page.getByText('1 of 1', { exact: true }).waitFor()
})

test('the End key reaches the last message of a long Session', async () => {
  const page = await open(await upload({ header: {}, items: steps(900) }))
  await item(page, 'Step 899.').waitFor()
  await page.keyboard.press('End')
  await expect.poll(async () => (await item(page, 'Step 899.').boundingBox()).y, { timeout: 10_000 }).toBeLessThan(900)
  await expect.poll(() => page.evaluate(() => document.body.scrollHeight - scrollY - innerHeight)).toBeLessThan(2)
})

test('the contents list 900 prompts, and a reload comes back to the place, also from a link', async () => {
  const url = await upload({ header: {}, items: steps(900) })
  const page = await open(`${url}&item=0-20`)
  await page.locator('nav').getByText('Step 500.').click()
  const top = async () => Math.round((await item(page, 'Step 501.').boundingBox()).y)
  const picked = await top()
  await page.mouse.move(700, 400)
  await page.mouse.wheel(0, 200)
  await expect.poll(top).toBe(picked - 200)
  await page.reload()
  await expect.poll(top).toBe(picked - 200)
  await page.goto(`${url}&item=0-70`)
  await page.locator('.item[aria-current]', { hasText: 'Step 70.' }).waitFor()
})

test('a folded branch shows that it holds a thread, and a closed Session says why it takes no more', async () => {
  const items = steps(3)
  items[1].abandoned = true
  const url = await upload({ header: {}, items })
  const page = await open(`${url}&item=0-1`)
  await item(page, 'Step 1.').hover()
  await button(item(page, 'Step 1.'), 'Comment on this message').click()
  await send(page, 'Why was this left?', 'Ada')
  const other = await open(url)
  await other.getByText('Abandoned branch · 1 step 1 thread').waitFor()
  await createLaptop().json('close', url)
  await other.getByText('this Session can be read, but takes no comments').waitFor()
  expect(await item(other, 'Step 0.').locator('.item-actions').textContent()).toBe('Closed by a maintainer')
})

test('a link says so while its message is on the way, and if there is none', async () => {
  const url = await upload({ header: {}, items: steps(900) }, 1024)
  const page = await newPage()
  const held = new Promise((resolve) => page.route('**/revisions/3', resolve))
  await page.goto(`${url}&item=0-899`)
  await page.getByText('Loading as far as the linked message').waitFor()
  await (await held).continue()
  expect(await page.locator('.item[aria-current]').textContent()).toContain('Step 899.')
  await (await open(`${url}&item=0-900`)).getByText('The linked message is not here').waitFor()
})

test("on a phone, a message's buttons do not hide its failure mark", async () => {
  const items = [0, 1].map((index) => ({ ...place(index), kind: 'tool', name: `call ${index}`, failed: true }))
  const page = await open(await upload({ header: {}, items }), phone)
  for (const call of [item(page, 'call 0'), item(page, 'call 1')]) {
    await call.locator('strong').last().tap()
    const [buttons, mark] = [
      await call.locator('.item-actions').boundingBox(),
      await call.getByText('Failed').boundingBox(),
    ]
    expect(buttons.y + buttons.height).toBeLessThanOrEqual(mark.y)
  }
})

test('picking a segment in the contents shows its heading', async () => {
  const page = await open(await shareExample())
  await page.locator('nav').getByText('Execution segment 2').click()
  const [heading, bar] = [page.getByRole('heading', { name: 'Execution segment 2' }), page.locator('.top-bar')]
  await page.locator('.item[aria-current]').waitFor()
  expect((await heading.boundingBox()).y).toBeGreaterThanOrEqual((await bar.boundingBox()).height)
})
