import { beforeAll, expect, test } from 'vitest'
import { randomSecret } from '../../protocol/encryption.ts'
import { plainHttpHost } from '../../scripts/browser-options.ts'
import { expectAccessible, newPage } from '../support/browser.ts'
import { createLaptop, serve } from '../support/processes.ts'
import { readLink } from '../support/wld-rules.ts'
import { button, commentOnPlan, open, send, thread } from './actions.ts'
import { sharedPlan } from './given.ts'

const shared = {}
beforeAll(async () => {
  shared.server = await serve()
})
const given = () => sharedPlan(shared.server, 'The text.\n')
const screen = (page, name) => page.getByRole('heading', { name }).waitFor()

test('a link opens with whatever a mail client left after it or did to it', async () => {
  const { reviewerUrl } = await given()
  const withoutRole = reviewerUrl.replace('&role=reviewer', '')
  const page = await newPage()
  const endings = ['.', ')', '>', '&utm_source=x'].flatMap((junk) => [reviewerUrl + junk, withoutRole + junk])
  for (const url of [...endings, reviewerUrl.replaceAll('&', '&amp;')]) {
    await page.goto('about:blank')
    expect(await (await open(page, url)).locator('article').textContent()).toBe('The text.')
  }
})

test('a link without its fragment offers a box, which takes a link that broke across lines', async () => {
  const { reviewerUrl } = await given()
  const page = await newPage()
  await page.goto(reviewerUrl.split('#')[0])
  await screen(page, 'This link has lost its key')
  await expectAccessible(page)
  await page.getByLabel('The whole link').fill(reviewerUrl.slice(0, 90))
  await button(page, 'Open the Plan').click()
  await page.getByText('cut short or damaged').waitFor()
  await page.getByLabel('The whole link').fill(`> ${reviewerUrl.slice(0, 72)}\n> ${reviewerUrl.slice(72)}\n`)
  await page.getByLabel('The whole link').press('Enter')
  await page.getByText('The text.').waitFor()
})

test('a short key, a wrong key, a wrong link, a deleted Plan and a server that is away each have a screen', async () => {
  const { reviewerUrl, key, client } = await given()
  const page = await newPage()
  const titleAt = async (url) => {
    await page.goto('about:blank')
    await page.goto(url)
    return page.getByRole('heading').textContent()
  }
  expect(await titleAt(reviewerUrl.replace(key, key.slice(0, 30)))).toBe('This link is cut short')
  expect(await titleAt(reviewerUrl.replace(key, randomSecret()))).toBe('This key does not open this Plan')
  expect(await titleAt(reviewerUrl.replace(readLink(reviewerUrl).cap, randomSecret()))).toBe(
    'This link no longer works',
  )
  await page.route('**/api/**', (route) => route.fulfill({ status: 502, body: '<h1>Bad Gateway</h1>' }))
  expect(await titleAt(reviewerUrl)).toBe('The server is not answering')
  await page.unroute('**/api/**')
  await button(page, 'Try again').click()
  await page.getByText('The text.').waitFor()
  await client.delete()
  await screen(page, 'This Plan is gone')
})

test("Share gives a maintainer a reviewer's link, and the same one each time", async () => {
  const plan = await given()
  const page = await plan.asMaintainer({ permissions: ['clipboard-read'] })
  const copy = async () => {
    await button(page, 'Share').click()
    await button(page, 'Copy reviewer link').click()
    await page.getByRole('button', { name: 'Copied' }).waitFor()
    await page.keyboard.press('Escape')
    return page.evaluate(() => navigator.clipboard.readText())
  }
  const url = await copy()
  expect(await copy()).toBe(url)
  const guest = await open(await newPage(), url.replace('role=reviewer', 'role=maintainer'))
  await button(guest, 'Share').click()
  await button(guest, 'Copy reviewer link').waitFor()
  expect(await button(guest, 'Delete Plan').count()).toBe(0)
})

test('a maintainer makes a link for a person, revokes it alone, closes, reopens and deletes', async () => {
  const plan = await given()
  const [owner, other] = [await plan.asMaintainer(), await plan.asReviewer()]
  await button(owner, 'Share').click()
  await owner.getByLabel('Who the link is for').fill('Contractor')
  await button(owner, 'Make link').click()
  const guest = await open(await newPage(), await owner.getByRole('textbox', { name: /for Contractor/ }).inputValue())
  await expectAccessible(owner)
  await commentOnPlan(guest, 'Hello.', 'Ada')
  await thread(other, 'Hello.').getByText('via Contractor').waitFor()
  expect(JSON.stringify(await plan.client.links())).not.toContain('Contractor')

  await button(owner, 'Revoke Contractor').click()
  await owner.getByRole('dialog', { name: 'Revoke' }).getByText('cannot be recalled').waitFor()
  await button(owner, 'Revoke link').click()
  await screen(guest, 'This link no longer works')

  await button(owner, 'Close review').click()
  await other.getByText('This review is closed').waitFor()
  expect(await other.getByRole('button', { name: /Approve|Reply|Comment on/ }).count()).toBe(0)
  await button(owner, 'Reopen review').click()
  await button(other, 'Approve').waitFor()
  await button(owner, 'Delete Plan').click()
  await button(owner, 'Delete for good').click()
  await Promise.all([screen(owner, 'This Plan is gone'), screen(other, 'This Plan is gone')])
})

test('a link is made once though its reply is lost, offers its label as the name, and takes its verdict along', async () => {
  const plan = await given()
  const owner = await plan.asMaintainer()
  const make = async () => {
    await button(owner, 'Share').click()
    await owner.getByLabel('Who the link is for').fill('Mei')
    await button(owner, 'Make link').click()
  }
  await owner.route('**/links', (route) => route.fetch().then(() => route.abort()), { times: 1 })
  await make()
  await owner.getByRole('alert').getByText('cannot be reached').waitFor()
  await owner.reload()
  await make()
  const mei = await open(await newPage(), await owner.getByRole('textbox', { name: /for Mei/ }).inputValue())
  expect((await plan.client.links()).links).toHaveLength(3)

  await button(mei, 'Approve').click()
  expect(await mei.getByLabel('Your name').inputValue()).toBe('Mei')
  await send(mei, '')
  await button(owner, 'Revoke Mei').click()
  await button(owner, 'Revoke link').click()
  await owner.getByText('Mei approved revision 1 (revoked)').waitFor()
  await owner.getByText('No verdict on revision 1').waitFor()
})

test('with the server away, Share opens, and says so in plain words when it needs the server', async () => {
  const page = await (await given()).asMaintainer()
  await page.route('**/*', (route) => route.abort())
  await button(page, 'Share').click()
  await button(page, 'Copy reviewer link').click()
  await page.getByRole('alert').getByText('cannot be reached').waitFor()
})

test('under a sub-path and over plain HTTP it all works, and says that the connection is unprotected', async () => {
  const server = await serve({ PLANHOUSE_PUBLIC_URL: `http://${plainHttpHost}/team/plans` })
  const base = `http://${plainHttpHost}:${server.env.PLANHOUSE_PORT}/team/plans`
  const page = await newPage()
  const paths = []
  page.on('request', (request) => request.url().startsWith('http') && paths.push(new URL(request.url()).pathname))
  await page.goto(base)
  expect(await page.evaluate(() => crypto.subtle)).toBeUndefined()
  await page.getByRole('textbox').fill('# On the LAN\n\n```mermaid\nflowchart LR\n  A --> B\n```\n')
  await button(page, 'Encrypt and share').click()
  await open(page, await page.getByRole('textbox', { name: 'Reviewer link' }).inputValue())
  await page.getByText('This connection is unprotected').waitFor()
  await page.getByAltText('Diagram').waitFor()
  await commentOnPlan(page, 'It works.', 'Ada')
  await page.reload()
  await thread(page, 'It works.').waitFor()
  expect(paths.filter((path) => !path.startsWith('/team/plans'))).toEqual([])
})

test("an open page and `pull` say that the server's owner froze the Plan, and offer no change", async () => {
  const plan = await given()
  await plan.post({ body: 'A remark.' })
  const page = await plan.asMaintainer()
  await button(page, 'Delete').waitFor()
  await createLaptop(shared.server.env).json('spaces', 'freeze', plan.reviewerUrl)

  await page.getByText("Frozen by the server's owner").waitFor()
  expect(await button(page, 'Delete').count()).toBe(0)
  await button(page, 'Share').click()
  await page.getByText('no link can be made or revoked').waitFor()
  expect((await createLaptop().run('pull', plan.reviewerUrl)).stdout).toContain("frozen by the server's owner")
})
