import { once } from 'node:events'
import { createServer } from 'node:http'
import { beforeAll, expect, test } from 'vitest'
import { addLabelledLink } from '../../protocol/plans/labelled-links.ts'
import { atEnd } from '../support/cleanup.ts'
import { serve } from '../support/processes.ts'
import { button, thread } from './actions.ts'
import { sharedPlan } from './given.ts'

const shared = { calls: [] }
beforeAll(async () => {
  shared.server = await serve()
  const outside = createServer((request, response) => {
    shared.calls.push(request.url)
    response.end()
  })
  await once(outside.listen(0, '127.0.0.1'), 'listening')
  atEnd(() => outside.close())
  shared.host = `127.0.0.1:${outside.address().port}`
})

test('nothing in a Plan, its front matter, a name, a label or a diagram runs or loads', async () => {
  const url = `http://${shared.host}/x`
  const html = `<img src=${url} onerror=window.ran=1><script>window.ran=1</script>`
  const diagram = `flowchart LR\n  A["<img src='${url}' onerror='window.ran=1'>"] --> B\n  click B "javascript:window.ran=1"`
  const body = [
    html,
    `![A chart](${url}) [one](javascript:window.ran=1) [two](data:text/html,x) [three](//${shared.host}) <${url}>`,
    `\`\`\`mermaid\n${diagram}\n\`\`\``,
    `\`\`\`mermaid\n${html}\n\`\`\``,
    `\`\`\`html\n${html}\n\`\`\``,
  ].join('\n\n')
  const plan = await sharedPlan(shared.server, body, { title: html, metadata: { [html]: [html, { html }] } })
  await addLabelledLink(plan.client, plan.cipher, html, 'reviewer')
  const parent = { displayName: html, excerpt: html }
  await plan.post({
    displayName: html,
    body,
    originalText: html,
    replyTo: html,
    parent,
    suggestion: { replacement: html },
  })

  const page = await plan.asMaintainer()
  await page.getByAltText('Diagram').waitFor()
  await page.getByText('This diagram cannot be drawn').waitFor()
  await page.locator('.hljs-tag').first().waitFor()
  await plan.push(`${body} and more`)
  await button(page, 'See what changed').click()
  await page.getByText(/\d changes?/).waitFor()
  await button(page, 'Share').click()
  await page.getByRole('dialog').getByText(html).waitFor()

  expect(await page.locator('.top-bar h1').textContent()).toBe(html)
  expect(await page.locator('.image').first().getAttribute('data-source')).toBe(shared.host)
  const hrefs = await page.locator('.markdown a').evaluateAll((links) => links.map(({ href }) => href))
  expect(hrefs.filter((href) => !href.startsWith('http://'))).toEqual([])
  expect(await page.locator('body script, img:not([src^="data:"])').count()).toBe(0)
  expect(await Promise.all(page.frames().map((frame) => frame.evaluate(() => window.ran)))).toEqual([
    undefined,
    undefined,
  ])
  expect([shared.calls, page.problems]).toEqual([[], []])
})

test('the diagram frame can reach neither the key nor the network', async () => {
  const plan = await sharedPlan(shared.server, '```mermaid\nflowchart LR\n  A --> B\n```')
  const page = await plan.asReviewer()
  await page.getByAltText('Diagram').waitFor()
  const reached = await page.frames()[1].evaluate(async (host) => {
    const attempts = {
      address: () => parent.location.hash,
      storage: () => localStorage.length,
      server: () => fetch('healthz', { mode: 'no-cors' }),
      outside: () => fetch(`http://${host}/`, { mode: 'no-cors' }),
    }
    const results = await Promise.allSettled(Object.values(attempts).map(async (attempt) => attempt()))
    return [document.referrer, ...Object.keys(attempts).filter((_, index) => results[index].status === 'fulfilled')]
  }, shared.host)
  expect([reached, shared.calls]).toEqual([[''], []])
})

test('pages forbid inline script, other origins, framing and referrers', async () => {
  const { reviewerUrl } = await sharedPlan(shared.server, 'Text.')
  for (const url of [shared.server.url, reviewerUrl]) {
    const { headers } = await fetch(url)
    expect(headers.get('content-security-policy')).toMatch(/^default-src 'none'; .*frame-ancestors 'none'/)
    expect(headers.get('content-security-policy')).not.toMatch(/unsafe|\*|http/)
    expect(headers.get('referrer-policy')).toBe('no-referrer')
  }
})

test('a comment that does not decrypt or parse is shown as such, and breaks nothing else', async () => {
  const plan = await sharedPlan(shared.server, 'Some text.')
  await plan.client.addComment({ ciphertext: 'not even base64 !' })
  await plan.client.addComment({ ciphertext: await plan.cipher.encrypt([null]) })
  await plan.post({ schemaVersion: 2, body: 'From the future.' })
  const odd = { seenRevision: 99, position: { unit: 'utf16', start: 9e9, end: 1 }, verdict: 7, replyTo: '"]' }
  await plan.post({
    ...odd,
    type: 'comment',
    originalText: 'text',
    body: `Fine. ${'*a '.repeat(5000)}${'b* '.repeat(5000)}`,
  })
  const page = await plan.asReviewer()
  await thread(page, 'Fine.').locator('.quote').click()
  expect(await page.getByText('Unreadable comment').count()).toBe(3)
  expect(page.problems).toEqual([])
})

test('a comment of megabytes is cut short and says so, and a maintainer can delete it', async () => {
  const plan = await sharedPlan(shared.server, 'Some text.')
  const long = 'a\n\n'.repeat(100_000)
  const verdict = { decision: 'approve', revision: 1, hash: '' }
  const suggestion = { replacement: long }
  await plan.post({ type: 'comment', body: long, displayName: long, originalText: long, suggestion, verdict })
  const page = await plan.asMaintainer()
  await page.getByText('too long to show whole').waitFor()
  expect(await page.evaluate(() => document.body.textContent.length)).toBeLessThan(70_000)
  await button(page, 'Delete').click()
  await button(page.getByRole('dialog'), 'Delete').click()
  await page.getByText('No open comments').waitFor()
})
