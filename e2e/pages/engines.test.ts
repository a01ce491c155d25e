// A short run of each page outside Chromium, where the other tests run.
import { beforeAll, describe, expect, test } from 'vitest'
import { highlighted, select } from '../review/actions.ts'
import { sharedPlan } from '../review/given.ts'
import { createLaptop, serve } from '../support/processes.ts'
import { pullAsWld } from '../support/wld-rules.ts'
import { engines } from './engines.ts'
import { uploadSession } from './upload-session.ts'

const shared = {}
beforeAll(async () => {
  shared.server = await serve()
})

/** The few things that a user does here. `evaluate` works like Playwright's, so that the review's actions work too. */
function pageOf({ goto, reload, evaluate: evaluateText }) {
  const evaluate = async (work, argument) =>
    JSON.parse(await evaluateText(`JSON.stringify([(${work})(${JSON.stringify(argument)})])`))[0]
  const until = (work, argument) => expect.poll(() => evaluate(work, argument), { timeout: 30_000 }).toBeTruthy()
  return {
    goto,
    reload,
    evaluate,
    until,
    shows: (words) => until((words) => document.body.textContent.includes(words), words),
    click: (label) =>
      until((label) => {
        const button = [...document.querySelectorAll('button')].find((it) => (it.ariaLabel ?? it.textContent) === label)
        button?.click()
        return Boolean(button)
      }, label),
    fill: (selector, value) =>
      until(
        ([selector, value]) =>
          Object.assign(document.querySelector(selector), { value }).dispatchEvent(
            new Event('input', { bubbles: true }),
          ),
        [selector, value],
      ),
  }
}

for (const { name, isInstalled, start } of engines) {
  describe.skipIf(!isInstalled)(name, () => {
    beforeAll(async () => {
      shared.page = pageOf(await start())
    })

    test('the review page draws a diagram and takes a comment', async () => {
      const { page, server } = shared
      const plan = await sharedPlan(server, 'Drain the **queue** first.\n\n```mermaid\nflowchart LR\n  A --> B\n```')
      await page.goto(plan.reviewerUrl)
      await page.until(() => document.querySelector('figure img')?.naturalWidth > 0)
      await select(page, 'the queue')
      await page.click('Comment')
      await page.fill('.composer textarea', 'Which one?')
      await page.fill('.composer [autocomplete=name]', 'Ada')
      await page.evaluate(() => document.querySelector('.composer [type=submit]').click())
      await expect.poll(() => highlighted(page)).toEqual(['the queue'])
      const { comments } = await plan.client.changes(0)
      expect(await plan.cipher.decrypt(comments[0].ciphertext)).toMatchObject({ originalText: 'the queue' })
    })

    test('the Session viewer goes to a match far down, and comes back to it after a reload', async () => {
      const { page, server } = shared
      const items = Array.from({ length: 900 }, (_, index) => {
        return { id: `0-${index}`, segment: 0, kind: 'assistant', text: `Step **${index}**.${'\n\nmore'.repeat(5)}` }
      })
      const isInSight = () => {
        const { top } = document.querySelector('[data-item="0-600"]').getBoundingClientRect()
        return top > 56 && top < innerHeight / 2
      }
      await page.goto(await uploadSession(server, { header: {}, items }))
      await page.fill('[type=search]', 'step 600.')
      await page.shows('1 of 1')
      await page.until(isInSight)
      await page.reload()
      await page.until(isInSight)
    })

    test('the home page shares a Plan, and keeps its link', async () => {
      const { page, server } = shared
      await page.goto(server.url)
      await page.fill('textarea', `# From ${name}`)
      await page.click('Encrypt and share')
      await page.shows('Your Plan is shared')
      await page.reload()
      await page.shows('Your Plan is shared')
      const link = await page.evaluate(() => document.querySelector('[aria-label^="Maintainer link"]').value)
      expect((await pullAsWld(link)).plan.title).toBe(`From ${name}`)
    })

    test('the console signs the owner in', async () => {
      const { page, server } = shared
      await page.goto((await createLaptop(server.env).json('login')).url)
      await page.click('Sign in')
      await page.shows('Sign out')
      await page.reload()
      await page.shows('Sign out')
    })
  })
}
