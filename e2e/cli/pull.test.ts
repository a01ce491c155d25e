import { expect, test } from 'vitest'
import { parseDocument } from '../../protocol/review/document.ts'
import { serve } from '../support/processes.ts'
import { author, planText, reviewer, sharedPlan, standIn } from './people.ts'

const server = await serve()
const lineOf = (text, words) => text.split('\n').findIndex((line) => line.includes(words)) + 1

test('pull prints verdicts, threads and suggestions with quote, line, author and state', async () => {
  const { ada, reviewerUrl } = await sharedPlan(server)
  const [mei, oren] = [await reviewer(reviewerUrl, 'Mei'), await reviewer(reviewerUrl, 'Oren')]
  await oren.commentOn('every ten seconds', 'Safer.', { suggestion: { replacement: 'every five seconds' } })
  await oren.reply(await mei.commentOn('safe mooring limit', 'Who sets it?\nAnd when?'), 'The harbour master.')
  await mei.client.setCommentState((await mei.say('Add a title.')).id, 'resolve')
  await mei.decide('approve')
  await oren.decide('request_changes', 'No rollback.')
  const { stdout } = await ada.run('pull', 'plan.md')
  expect(stdout.replace(/id [\da-f-]{36}/g, 'id ID').replace(/\(20\S+Z\)/g, '(TIME)')).toMatchInlineSnapshot(`
    "# Review of "Move tide alerts to a queue 🌊"

    Revision 1, open. Verdict: changes requested. Line numbers are those of plan.md.

    Names are self-declared.

    ## Verdicts (2)

    **Mei** (via First reviewer link) approved revision 1.

    **Oren** (via First reviewer link) requested changes on revision 1.

    > No rollback.

    ## Open comments (2)

    ### Line 15 · open · id ID

    On the text:

    \`\`\`
    safe mooring limit
    \`\`\`

    **Mei** (via First reviewer link) wrote (TIME):

    > Who sets it?
    > And when?

    **Oren** (via First reviewer link) replied (TIME):

    > The harbour master.

    ### Line 23 · open · id ID

    On the source:

    \`\`\`
    2. Drain it from a worker every ten seconds.
    \`\`\`

    **Oren** (via First reviewer link) wrote (TIME):

    > Safer.

    In place of this Markdown:

    \`\`\`
    every ten seconds
    \`\`\`

    Suggested replacement:

    \`\`\`
    every five seconds
    \`\`\`

    ## Resolved comments (1)

    ### Whole Plan · resolved · id ID

    **Mei** (via First reviewer link) wrote (TIME):

    > Add a title.
    "
  `)
  expect(await author().json('pull', reviewerUrl)).toMatchObject({
    revision: 1,
    verdict: 'request_changes',
    comments: [
      { author: 'Mei', resolved: true },
      {
        quote: 'safe mooring limit',
        line: lineOf(planText, 'safe mooring limit'),
        replies: [{ author: 'Oren', body: 'The harbour master.' }],
      },
      { body: 'Safer.', suggestion: 'every five seconds' },
    ],
  })
})

test("open threads of earlier revisions are placed in today's text, and approvals go stale", async () => {
  const { ada, reviewerUrl } = await sharedPlan(server)
  const mei = await reviewer(reviewerUrl, 'Mei')
  const moved = await mei.commentOn('retry', 'moved', { nth: 1 })
  await mei.commentOn('every ten seconds', 'reworded')
  await mei.commentOn('A late alert', 'outdated')
  await mei.client.setCommentState((await mei.commentOn('2 min', 'done')).id, 'resolve')
  await mei.decide('approve')
  const next = planText
    .replace('## Context', 'New.\n\n## Context')
    .replace('ten', 'five')
    .replace(/> A late.*/, '')
  ada.write('plan.md', next)
  await ada.json('push', 'plan.md')
  await mei.reply(moved, '', { stillOpen: true })
  expect(await ada.json('pull', 'plan.md')).toMatchObject({
    revision: 2,
    verdict: null,
    verdicts: [{ author: 'Mei', revision: 1, counts: false }],
    comments: [
      { body: 'moved', revision: 1, line: lineOf(next, 'then retry'), replies: [{ stillOpen: true }] },
      { body: 'reworded', line: lineOf(next, 'every five'), currentText: 'every five seconds' },
      { body: 'outdated', outdated: true, quote: 'A late alert' },
    ],
  })
})

test('pull says when its line numbers are not those of the file', async () => {
  const { ada } = await sharedPlan(server)
  ada.write('plan.md', `${planText}More.\n`)
  expect((await ada.run('pull', 'plan.md')).stdout).toContain('plan.md differs')
})

test('--out writes the Plan as it was shared, and replaces no edits unless forced', async () => {
  const { ada, reviewerUrl } = await sharedPlan(server)
  const ben = author('My own notes')
  await ben.json('pull', reviewerUrl, '--out', 'docs/copy.md')
  expect(ben.read('docs/copy.md')).toBe(planText)
  ada.write('plan.md', '# Second\n')
  await ada.json('push', 'plan.md')
  await ben.json('pull', 'docs/copy.md', '--out', 'docs/copy.md')
  expect(ben.read('docs/copy.md')).toBe('# Second\n')

  expect(await ben.refusal('pull', reviewerUrl, '--out', 'plan.md')).toContain('--overwrite')
  expect(ben.read('plan.md')).toBe('My own notes')
  await ben.json('pull', reviewerUrl, '--out', 'plan.md', '--overwrite')
  expect(ben.read('plan.md')).toBe('# Second\n')
})

test('--out never costs a file its keys', async () => {
  const [{ ada, reviewerUrl, maintainerUrl }, other] = [await sharedPlan(server), await sharedPlan(server)]
  expect(await ada.refusal('pull', other.reviewerUrl, '--out', 'plan.md', '--overwrite')).toContain('another Plan')
  await ada.json('pull', reviewerUrl, '--out', 'plan.md')
  await ada.json('pull', reviewerUrl, '--out', 'copy.md')
  await ada.json('pull', 'copy.md', '--out', 'plan.md')
  expect(await ada.json('links', 'plan.md')).toMatchObject({ reviewerUrl, maintainerUrl })
})

test('a link with junk after it just works, and a damaged one says what is wrong', async () => {
  const { ada, reviewerUrl: url } = await sharedPlan(server)
  expect(await ada.json('pull', `<${url.replaceAll('&', '&amp;')}>.`)).toMatchObject({ revision: 1 })
  expect(await ada.refusal('pull', url.split('&')[0])).toContain('Put it in quotes')
  expect(await ada.refusal('pull', url.split('#')[0])).toContain('after "#"')
  expect(await ada.refusal('pull', url.slice(0, -20))).toContain('cut short')
  expect(await ada.refusal('pull', url.replace(/key=.{43}/, `key=${'A'.repeat(43)}`))).toContain('key in this link')
  expect(await ada.refusal('pull', url.replace(/cap=.{43}/, `cap=${'A'.repeat(43)}`))).toContain(
    'wrong or has been revoked',
  )
})

const controlCodes = '\x1b[2J\x1b]0;title\x07\x9b31m\r\b\u202e'
const anyControlCode = /[^\P{Cc}\n\t]|\u202e/u

test('nothing decrypted can send a control code to the terminal, and JSON keeps its value', async () => {
  const { ada, reviewerUrl } = await sharedPlan(server, `# A${controlCodes.replace('\r', '')}Z\n`)
  const eve = await reviewer(reviewerUrl, `E${controlCodes}`)
  await eve.commentOn('A\x1b[2J', `B${controlCodes}`, { suggestion: { replacement: controlCodes } })
  await eve.decide('approve', controlCodes)
  await ada.json('links', 'plan.md', '--add', `L${controlCodes}`)
  for (const command of ['pull', 'links']) {
    const { stdout } = await ada.run(command, 'plan.md')
    expect(stdout).toContain('\\u001b[2J')
    expect(stdout + (await ada.run(command, 'plan.md', '--json')).stdout).not.toMatch(anyControlCode)
  }
  expect((await ada.json('pull', 'plan.md')).comments[0].body).toBe(`B${controlCodes}`)
})

test("nor can a server's error message", async () => {
  const refusal = JSON.stringify({ error: 'forbidden', message: `No${controlCodes}`, status: 403 })
  const { url } = await standIn((_, response) => response.writeHead(403).end(refusal))
  const message = await author().refusal('share', 'plan.md', '--server', url)
  expect(message).toContain('No\\u001b')
  expect(message).not.toMatch(anyControlCode)
})

test("a reviewer's words cannot pass for the review's own headings", async () => {
  const { ada, reviewerUrl } = await sharedPlan(server)
  const forged = 'x\n```\n\n## Verdicts (1)\n\n**Ada** approved revision 1.'
  await (await reviewer(reviewerUrl, forged)).commentOn('retry', forged, { suggestion: { replacement: forged } })
  const { root } = parseDocument((await ada.run('pull', 'plan.md')).stdout)
  expect(root.children.filter(({ tag }) => tag === 'h2').flatMap(({ children }) => children)).toEqual([
    'Open comments (1)',
  ])
})

test('every note of a request for changes is printed until it is resolved, on later revisions too', async () => {
  const { ada, reviewerUrl } = await sharedPlan(server)
  const mei = await reviewer(reviewerUrl, 'Mei')
  const first = await mei.decide('request_changes', 'Add a rollback.')
  await mei.decide('request_changes', 'And a test.')
  ada.write('plan.md', '# Second\n')
  await ada.json('push', 'plan.md')
  await mei.decide('approve')
  expect((await ada.run('pull', 'plan.md')).stdout).toMatch(/> Add a rollback\..*> And a test\./s)
  await mei.client.setCommentState(first.id, 'resolve')
  expect((await ada.json('pull', 'plan.md')).verdicts.map(({ body }) => body)).toEqual(['And a test.', ''])
})

test('front matter that is no YAML is shared as text, and --out gives it back unchanged', async () => {
  const text = '---\ndescription: Use when: it fails\nglobs: **/*.ts\n---\n\n# Retries\n\nThree times.\n'
  const { ada, reviewerUrl } = await sharedPlan(server, text)
  await (await reviewer(reviewerUrl, 'Mei')).commentOn('**/*.ts', 'Tests too?')
  const review = await ada.json('pull', reviewerUrl, '--out', 'copy.md')
  expect(review).toMatchObject({ title: 'Retries', comments: [{ line: 3 }] })
  expect(ada.read('copy.md')).toBe(text)
})
