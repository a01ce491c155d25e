import axe from 'axe-core'
import { chromium } from 'playwright-core'
import { expect } from 'vitest'
import { launchOptions } from '../../scripts/browser-options.ts'
import { atEnd } from './cleanup.ts'

const shared = {}

export const phone = { viewport: { width: 390, height: 844 }, deviceScaleFactor: 2, isMobile: true, hasTouch: true }

/** A browser of its own, with its own storage. `page.problems` collects uncaught errors and CSP violations. */
export async function newPage(options = {}) {
  shared.browser ??= chromium.launch(launchOptions()).then((browser) => {
    atEnd(() => browser.close())
    return browser
  })
  const context = await (await shared.browser).newContext({ viewport: { width: 1400, height: 900 }, ...options })
  context.setDefaultTimeout(20_000)
  const page = await context.newPage()
  const problems = []
  page.on('pageerror', (error) => problems.push(error.message))
  page.on('console', (message) => /Content Security Policy/.test(message.text()) && problems.push(message.text()))
  return Object.assign(page, { problems })
}

export async function expectAccessible(page) {
  await page.evaluate(axe.source)
  const { violations } = await page.evaluate('axe.run({ preload: false, iframes: false })')
  expect(violations.map(({ id, nodes }) => `${id}: ${nodes.map(({ html }) => html).join(' | ')}`)).toEqual([])
}
