import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { newPage } from '../support/browser.ts'
import { createLaptop, serve } from '../support/processes.ts'
import { pageCommentFaults, plannerView, pullAsWld, readLink } from '../support/wld-rules.ts'
import { button, comment, commentOnPlan, highlighted, open, reply, send, suggest, thread } from './actions.ts'
import { samplePlan } from './given.ts'

test('two browsers and the CLI go from share to approval, and the server sees none of the words', async () => {
  const [server, laptop] = [await serve({ PLANHOUSE_LOG_LEVEL: 'debug' }), createLaptop()]
  const save = (text) => writeFileSync(join(laptop.cwd, 'plan.md'), text)
  save(samplePlan)
  const { reviewerUrl, maintainerUrl } = await laptop.json('share', 'plan.md', '--server', server.url)
  const [ada, ben] = [await newPage(), await newPage()]
  const requests = []
  for (const page of [ada, ben]) page.on('request', (request) => requests.push(request))
  await Promise.all([open(ada, reviewerUrl), open(ben, maintainerUrl)])

  await comment(ada, 'retries a failure', 'Will five tries outlast an outage?', 'Ada')
  await reply(ben, 'outlast an outage', 'No. I will back off.', 'Ben')
  await suggest(ada, 'see and replay', 'see, filter and replay', 'Support asks for it.')
  await commentOnPlan(ada, 'What about ordering?')
  await button(ada, 'Request changes').click()
  await send(ada, 'Nearly there.')
  await ben.getByLabel('Verdicts').getByText('Ada requested changes to revision 1').waitFor()
  await thread(ada, 'outlast an outage').getByText('I will back off').waitFor()

  const pulled = await laptop.run('pull', 'plan.md', '--wait')
  expect(pulled.code).toBe(2)
  for (const words of ['Line 25', 'outlast an outage', 'I will back off', 'see, filter and replay', 'Nearly there']) {
    expect(pulled.stdout).toContain(words)
  }
  const first = await pullAsWld(maintainerUrl)
  expect(first.comments.map(({ payload }) => pageCommentFaults(payload))).toEqual([[], [], [], [], []])
  const [question, answer, suggestion, , verdict] = first.comments.map(({ payload }) => plannerView(payload))
  expect(question).toContain('retries a failure')
  expect(answer).toMatch(/Reply to comment [\w-]{36} by Ada\.\n\nNo\. I will back off/)
  expect(suggestion).toContain('replace the selected text with:\nsee, filter and replay')
  expect(verdict).toContain('Changes requested on revision 1.')

  save(
    samplePlan
      .replace('## Goals', '## Background\n\nNew words.\n\n## Goals')
      .replace('a fixed delay', 'a growing delay'),
  )
  await laptop.json('push', 'plan.md')
  const waiting = laptop.start('pull', 'plan.md', '--wait')
  await button(ada, 'See what changed').click()
  await ada.getByText('3 changes').waitFor()
  expect(await ada.locator('article del').allTextContents()).toEqual(['fixed'])
  expect(await ada.locator('article ins').allTextContents()).toEqual(['growing'])
  await expect.poll(() => highlighted(ada)).toEqual(['see and replay', 'retries a failure'])
  await ada.getByText('Ada requested changes to revision 1 (stale)').waitFor()

  await button(thread(ada, 'outlast an outage'), 'Resolve').click()
  await expect.poll(() => highlighted(ada)).toEqual(['see and replay'])
  await button(thread(ada, 'Support asks'), 'Still open').click()
  await send(ada, '')
  // Ben is still reading revision 1.
  await comment(ben, 'Twice today', 'Is that enough?')
  expect(waiting.child.exitCode).toBeNull()
  await button(ada, 'Approve').click()
  await send(ada, '')
  const approved = await waiting.done
  expect(approved.code).toBe(0)
  expect(approved.stdout).toContain('What about ordering?')

  const second = await pullAsWld(maintainerUrl)
  expect(second.comments.map(({ payload }) => pageCommentFaults(payload))).toEqual([[], [], [], []])
  const [repeated, stillOpen, late, approval] = second.comments.map(({ payload }) => plannerView(payload))
  expect(repeated).toBe(suggestion)
  expect(stillOpen).toContain(`Still open: comment ${second.comments[0].id} by Ada.`)
  expect(late).toMatch(/Written while reading revision 1.*Is that enough\?.*Twice today/s)
  expect(approval).toContain('Approved revision 2.')

  const { key, cap } = readLink(reviewerUrl)
  const sent = requests.map((request) => JSON.stringify([request.url(), request.headers(), request.postData()]))
  const seen = `${sent.join()}${server.output.stdout}`.replace(/#key=[^"]*/g, '')
  for (const secret of [key, 'webhook', 'outlast', '"Ada"']) expect(seen).not.toContain(secret)
  expect(`${requests.map((request) => request.url().split('#')[0])}${server.output.stdout}`).not.toContain(cap)
  expect([...ada.problems, ...ben.problems]).toEqual([])
})
