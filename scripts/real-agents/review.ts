// The Plan, and the moves of the reviewer and the model that all scenarios share.
import assert from 'node:assert/strict'
import { readFileSync } from 'node:fs'
import type { Locator, Page } from 'playwright-core'
import { passed } from '../containers/steps.ts'
import type { Stage } from './stage.ts'

// The Plan is longer than a screen, as real ones are.
export const plan = `# Retry failed webhooks

A failed delivery is tried five times.

Each try waits a fixed delay, set in [the **queue's** settings](https://example.com/queue).

${Array.from({ length: 40 }, (_, index) => `- Move consumer ${index + 1} to the new queue.\n`).join('')}`

export const linkPattern = /http:\/\/127\.0\.0\.1:\d+\/p\/[\w-]{36}#key=[\w-]{43}&cap=[\w-]{43}&role=reviewer/

export async function askQuestion(page: Page, link: string): Promise<void> {
  await page.goto(link)
  await startOn(page, 'five times', 'Comment')
  await page.getByLabel('Your name').fill('Reviewer')
  await send(page, 'Will five tries outlast an outage?')
}

export async function answerQuestion({ model, page }: Stage, path: string, review: string): Promise<void> {
  const id = idOf(review, 'Will five tries outlast an outage?')
  assert.match(await model.call('mcp__planhouse__reply', { path, id, text: 'Not with a fixed delay.' }), /Replied/)
  await page.locator('[data-thread]').getByText('Not with a fixed delay.').waitFor()
  passed("the reviewer's question reached the model, and its answer the page")
}

export async function suggestChange(page: Page): Promise<void> {
  await startOn(page, 'waits a fixed delay', 'Suggest')
  await page.getByLabel('Replace it with').fill('waits a growing delay')
  await send(page, 'Then back off.')
}

export async function decide(page: Page, verdict: 'Approve' | 'Request changes', note: string): Promise<void> {
  await button(page, verdict).click()
  await send(page, note)
}

export async function takeSuggestion({ model }: Stage, path: string, review: string): Promise<void> {
  await model.call('mcp__planhouse__apply', { path, ids: [idOf(review, 'Then back off.')] })
  assert(readFileSync(path, 'utf8').endsWith(plan.replace('a fixed delay', 'a growing delay')))
  const resolved = await model.call('mcp__planhouse__resolve', { path, ids: [idOf(review, 'outlast an outage')] })
  assert.match(resolved, /Resolved 1 thread/)
  passed('the suggestion changed its own words in the file, and no others')
}

export async function approveRevision(page: Page): Promise<void> {
  await button(page, 'See what changed').click()
  await page.locator('article ins', { hasText: 'growing' }).waitFor()
  await decide(page, 'Approve', 'Ship it behind a flag.')
  passed('the reviewer saw revision 2 under the same link, and approved it')
}

const button = (page: Page, name: string): Locator => page.getByRole('button', { name, exact: true })

/** Selects words of the Plan with the browser's own search, and starts a draft on them. */
async function startOn(page: Page, words: string, action: 'Comment' | 'Suggest'): Promise<void> {
  await page.locator('article', { hasText: words }).waitFor()
  await page.evaluate(`getSelection().removeAllRanges(), find(${JSON.stringify(words)})`)
  await button(page, action).click()
}

async function send(page: Page, text: string): Promise<void> {
  const form = page.locator('.composer')
  await form.locator('textarea').last().fill(text)
  await form.locator('[type=submit]').click()
  await form.waitFor({ state: 'detached' })
}

/** Reads a thread's id from the review as the model got it. */
function idOf(review: string, words: string): string {
  const section = review.split('\n### ').find((part) => part.includes(words))
  return / id ([\w-]+)/.exec(section ?? '')?.[1] ?? assert.fail(`No thread says "${words}" in:\n${review}`)
}
