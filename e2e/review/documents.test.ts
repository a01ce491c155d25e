import { hash } from 'node:crypto'
import { createReadStream } from 'node:fs'
import { join } from 'node:path'
import { buffer } from 'node:stream/consumers'
import { expect, test } from 'vitest'
import { madeUpPicture } from '../../bench/support/picture.ts'
import { madeUpFolder } from '../../cli/demo/made-up-folder.ts'
import { BackupReader } from '../../db/backup/format.ts'
import { partsOf } from '../../protocol/plans/images.ts'
import { sqlOn } from '../api/support/wires.ts'
import { author } from '../cli/people.ts'
import { expectAccessible, newPage } from '../support/browser.ts'
import { createLaptop, serve } from '../support/processes.ts'
import { button, open, send, startComment, thread } from './actions.ts'
import { sharedPlan } from './given.ts'

const server = await serve()
const sql = sqlOn(server.env.DATABASE_URL)
const photo = madeUpPicture(320, 120)

async function sharedFolder() {
  const ada = author()
  const files = {
    ...madeUpFolder,
    'photos.md': '# Photos\n\n<img src="images/rack.png" width="160">\n',
    'images/rack.png': photo,
  }
  for (const [path, content] of Object.entries(files)) ada.write(`design/${path}`, content)
  const { reviewerUrl } = await ada.json('share', 'design', '--server', server.url)
  return { ada, reviewerUrl, page: await open(await newPage(), reviewerUrl) }
}

const section = (page, file) => page.locator(`section[data-file="${file}"]`)
const widthsOfImages = (page) => page.locator('article img').evaluateAll((all) => all.map((it) => it.naturalWidth))
const painted = (page) =>
  page.evaluate(() =>
    [...CSS.highlights.get('thread')].map(({ startContainer, startOffset, endContainer, endOffset }) => {
      const range = new Range()
      range.setStart(startContainer, startOffset)
      range.setEnd(endContainer, endOffset)
      return String(range)
    }),
  )

test("a folder with pictures reads as it would on GitHub, while the server's dump holds none of it", async () => {
  const { page } = await sharedFolder()
  expect(await page.locator('.top-bar h1').textContent()).toBe('Made-up design: rate limits')
  const files = ['README.md', 'algorithm.md', 'photos.md', 'rollout.md']
  await expect.poll(() => page.locator('.outline [data-level="1"]').allTextContents()).toEqual(files)
  await expect.poll(() => widthsOfImages(page)).toEqual([580, 320])
  expect(await page.locator('article svg').count()).toBe(0)
  expect(await page.locator('.alert-warning .alert-title, article s, kbd, td[rowspan="2"]').allTextContents()).toEqual([
    'Warning',
    'one timer',
    'The $5 and $10 plans',
    'Pause',
  ])
  await expect.poll(() => page.locator('article math').count()).toBe(4)
  expect((await page.getByText('A bucket holds').boundingBox()).height).toBeLessThan(70)
  expect(await page.getByText('twice its limit').isVisible()).toBe(false)
  await page.getByText('Why not a fixed window?').click()
  expect(await page.getByText('twice its limit').isVisible()).toBe(true)
  await expectAccessible(page)

  const address = page.url()
  await page.getByRole('link', { name: 'the rollout' }).click()
  expect([await page.evaluate(() => document.activeElement.textContent), page.url()]).toEqual(['Stages', address])
  expect(page.problems).toEqual([])

  const owner = createLaptop(server.env)
  await owner.json('backup', 'dump')
  const backup = new BackupReader(createReadStream(join(owner.cwd, 'dump')))
  const tables = []
  for (const _ of (await backup.head()).tables) tables.push(await buffer(backup.rows()))
  const dump = Buffer.concat(tables)
  const stored = await sql`select ciphertext from attachments`
  expect(stored.map(({ ciphertext }) => dump.includes(ciphertext))).toEqual([true, true])
  const bytes = Buffer.concat([dump, ...stored.map(({ ciphertext }) => Buffer.from(ciphertext, 'base64url'))])
  const traces = ['bucket of tokens', 'rollout.md', 'rack.png', '<svg', photo.subarray(60, 90), hash('sha256', photo)]
  expect(traces.filter((trace) => bytes.includes(trace))).toEqual([])
})

test('folded words and those after a formula take comments, and each file has its own threads and changes', async () => {
  const { ada, reviewerUrl, page } = await sharedFolder()
  await page.getByTitle('HTML comment').click()
  await startComment(page, 'why before how')
  await send(page, 'Is this still needed?', 'Ben')
  await page.locator('article math').first().waitFor({ state: 'attached' })
  await startComment(page, 'idle seconds')
  await send(page, 'Whose clock?')
  expect(await thread(page, 'Whose clock?').textContent()).toMatch(/algorithm\.md.*idle seconds/)
  expect((await ada.run('pull', 'design')).stdout).toMatch(/README\.md.*3.*why before how.*algorithm\.md.*3/s)

  ada.write('design/algorithm.md', ada.read('design/algorithm.md').replace('A bucket', 'Each bucket'))
  ada.write('design/images/rack.png', madeUpPicture(200, 100))
  ada.write('design/api.md', '# API\n')
  await ada.json('push', 'design')
  const later = await open(await newPage(), reviewerUrl)
  await expect.poll(() => painted(later)).toEqual(['why before how', 'idle seconds'])
  expect(await later.locator('article').getByText('Say why before how').isVisible()).toBe(true)

  await button(page, 'See what changed').click()
  await expect
    .poll(() => page.locator('.outline [data-level="1"]').allTextContents())
    .toEqual([
      'README.md · unchanged · 1 thread',
      'algorithm.md · 1 change · 1 thread',
      'api.md · added',
      'photos.md · 2 changes',
      'rollout.md · unchanged',
    ])
  expect(await section(page, 'algorithm.md').locator('del, ins').allTextContents()).toEqual(['A', 'Each'])
  await expect.poll(() => widthsOfImages(page)).toEqual([580, 320, 200])
  expect([page.problems, later.problems]).toEqual([[], []])
})

test('an SVG runs nothing, and an image that is not the one in the revision is not shown', async () => {
  const svg = Buffer.from('<svg xmlns="http://www.w3.org/2000/svg" width="9" height="9" onload="top.ran=1"/>')
  const images = [
    { path: 'a.svg', hash: hash('sha256', svg), size: svg.length, bytes: svg },
    { path: 'b.png', hash: hash('sha256', photo), size: photo.length, bytes: madeUpPicture(5, 5) },
  ]
  const markers = images.map(({ path, hash, size }) => `<!-- planhouse:image ${hash} ${size} ${path} -->`)
  const plan = await sharedPlan(server, ['![](a.svg) ![](b.png)', ...markers].join('\n'))
  for (const image of images) {
    const [{ id }] = partsOf(plan.key, image)
    await plan.client.addAttachment({ id, ciphertext: await plan.cipher.encryptBytes(image.bytes) })
  }
  const page = await plan.asReviewer()
  await page.locator('[data-source*="not the one that this revision names"]').waitFor()
  await expect.poll(() => widthsOfImages(page)).toEqual([9])
  expect([await page.evaluate('window.ran'), page.problems]).toEqual([undefined, []])
})

test('a plain Plan loads one script, and math loads only for a formula', async () => {
  const scriptsFor = async (body) => {
    const [page, scripts] = [await newPage(), []]
    page.on('request', (request) => scripts.push(...(/\/([\w-]+)-[\w-]{8}\.js$/.exec(request.url())?.slice(1) ?? [])))
    await open(page, (await sharedPlan(server, body)).reviewerUrl)
    await page.waitForLoadState('load')
    return scripts
  }
  expect(await scriptsFor('# Plain')).toEqual(['review'])
  expect(await scriptsFor('It costs $5 and $10.')).not.toContain('math')
})

test.each(['', '<kbd>K</kbd>'])("a link's title is shown, and so is a link without words, beside %j", async (more) => {
  const body = `[One](#a "First") [two](b.md "Second") [](skip-the-tests "Third") ${more}`
  const page = await (await sharedPlan(server, body)).asReviewer()
  const links = page.locator('article p [title]')
  await links.first().waitFor()
  const titles = await links.evaluateAll((all) => all.map(({ title }) => title))
  expect(titles).toEqual(['First', 'Second\nb.md', 'Third\nskip-the-tests'])
  expect(await links.last().evaluate((link) => getComputedStyle(link, '::before').content)).toMatch(/Third.*skip/)
})
