import fc from 'fast-check'
import { expect, test } from 'vitest'
import { capture, capturedPlans } from '../../e2e/support/captured-plan.ts'
import { planFaults } from '../../e2e/support/wld-rules.ts'
import { createCipher, randomSecret } from '../encryption.ts'
import { Failure } from '../errors.ts'
import { chooseTitle, toPayload } from './choose-title.ts'
import { decryptPlan } from './payload.ts'
import { plainTitle } from './plain-title.ts'
import { decodePlanFile, parsePlanFile, toPlanFile } from './plan-file.ts'
import { titleOf } from './title.ts'

const plan = capture.files.planBeforeShare
const parse = (text) => parsePlanFile(text, 'plan.md')
const decode = (bytes) => decodePlanFile(bytes, 'plan.md')
const failure = (code, words = '') => expect.objectContaining({ code, message: expect.stringContaining(words) })

test('a Plan gets the title, metadata and body that wld gives it', () => {
  const { title, metadata, body } = capturedPlans[0].plaintext
  const ours = toPayload(parse(plan), 'id', 'plan')
  expect(ours.title).toBe(title)
  expect(ours.body.trim()).toBe(body.trim())
  expect(Object.keys(ours.metadata)).toHaveLength(5)
  expect(metadata).toMatchObject(ours.metadata)
})

test.each([
  ['a BOM', `\ufeff${plan}`],
  ['CRLF', plan.replaceAll('\n', '\r\n')],
  ['CR', plan.replaceAll('\n', '\r')],
])('a Plan with %s is the same Plan, from a file or pasted', (_, text) => {
  expect(decode(Buffer.from(text))).toEqual(parse(plan))
  expect(parse(text)).toEqual(parse(plan))
})

test.each([
  ['blank lines above', '\n\n---\nstatus: draft\n---\nText\n'],
  ['spaces after its dashes', '--- \nstatus: draft\n---  \nText\n'],
  ['dots at its end', '---\nstatus: draft\n...\nText\n'],
  ['a comment', '---\n# why\nstatus: draft\n---\n\n\nText\n'],
])('front matter with %s is read', (_, text) => {
  expect(parse(text)).toMatchObject({ metadata: { status: 'draft' }, body: 'Text\n' })
})

test.each([
  '---\nJust a rule above.\n',
  '---\n\n# Title\n\nText\n\n---\n\nMore\n',
  '---\nhttps://example.com\n',
  '    indented code\n',
])('%j has no front matter and loses no text', (text) => {
  expect(parse(text)).toEqual({ metadata: {}, preface: '', body: text })
})

test.each([
  ['no end', '---\nStatus: draft\n\n# Title\n'],
  ['prose before the next rule', '---\nStatus: draft\n\n# Title\n\nText\n\n---\n\nMore\n'],
  ['a key twice', '---\na: 1\na: 2\n---\n# Title\n'],
  ['a bare colon', '---\ndescription: Use when: it fails\n---\n# Title\n'],
  ['a star', '---\nglobs: *.ts\n---\n# Title\n'],
  ['an at sign', '---\n# owners\nauthors: @a, @b\n---\n# Title\n'],
  ['a value that holds itself', '---\na: &a [*a]\n---\n# Title\n'],
  ['over 64 KiB', `---\na: ${'x'.repeat(70_000)}\n---\n# Title\n`],
])('front matter with %s is text, and comes back unchanged', (_, text) => {
  const file = { metadata: {}, preface: '', body: text }
  expect(parse(text)).toEqual(file)
  expect(toPlanFile(toPayload(parse(text), 'id', 'plan'))).toEqual(file)
})

test.each([
  ['empty', Buffer.from(''), 'empty_plan'],
  ['blank', Buffer.from('\ufeff \r\n\n'), 'empty_plan'],
  ['only front matter', Buffer.from('---\na: 1\n---\n'), 'empty_plan'],
  ['a picture', Buffer.from('89504e470d0a1a0a0000', 'hex'), 'not_text'],
  ['Latin-1', Buffer.from('# Café', 'latin1'), 'not_text'],
  ['UTF-16', Buffer.from('# Plan', 'utf16le'), 'not_text'],
])('a file that is %s is refused', (_, bytes, code) => {
  expect(() => decode(bytes)).toThrow(failure(code, 'plan.md'))
})

test.each([
  ['---\nsummary: Summary\ntitle: Title\n---\n# Heading', 'Summary'],
  ['---\nsummary: " "\ntitle: Title\n---\n# Heading', 'Title'],
  ['```\n# not this\n```\n\nThe *heading*\n===', 'The heading'],
  ['No heading.', 'file-name'],
  ['- Start Date: 2030-01-01\n\n# Summary\n\nText\n\n# Motivation', 'file-name'],
  ['## Summary\n\n### More', 'file-name'],
  ['## Zusammenfassung\n\n## Ziele', 'file-name'],
  ['## Queue the alerts\n\n### Steps', 'Queue the alerts'],
  ['<!--\n# A template\n-->\n<h1 align="center">Queue <img src="a.png" alt="logo"></h1>', 'Queue'],
  ['## Status\n\n# Heading', 'Heading'],
  ['---\nsummary: Sending blocks the page. So we queue it\n---\n## Context\n\n# Heading', 'Heading'],
  ['---\nsummary: Sending blocks the page.\ntitle: Title\n---\n# Heading', 'Title'],
  ['---\nsummary: Sending blocks the page.\n---\n## Context', 'Sending blocks the page.'],
  ['---\nglobs: *.ts\n---\nNo heading.', 'file-name'],
])('the title of %j is %s', (text, title) => {
  expect(toPayload(parse(text), 'id', 'file-name').title).toBe(title)
})

test('any text is refused in plain words, or makes a payload that wld takes and that gives the file back', () => {
  const line = fc.oneof(fc.constantFrom('---', '---', '', '...', 'a: 1', 'b: [', '- c', '# d'), fc.string())
  const text = fc.array(line).map((lines) => lines.join('\n'))
  fc.assert(
    fc.property(text, fc.constantFrom('', '---\n', '---\nz: 1\n---\n'), (rest, start) => {
      let payload = null
      try {
        payload = JSON.parse(JSON.stringify(toPayload(parse(start + rest), 'id', ' ')))
      } catch (error) {
        return error instanceof Failure
      }
      expect(planFaults(payload, { planId: 'id' })).toEqual([])
      const { preface, body } = toPlanFile(payload)
      expect(preface + body).toBe(start + rest)
    }),
    { numRuns: 300 },
  )
})

test("a revision from wld becomes a file with its front matter, less the sender's binding", () => {
  const { plaintext } = capturedPlans[1]
  const { preface, body } = toPlanFile(plaintext)
  expect(parse(preface + body)).toMatchObject({ metadata: { summary: plaintext.title }, body: plaintext.body })
  expect(preface).not.toContain('collaboration')
})

test('a preface that says more than reviewers were shown is not written out', () => {
  const payload = { metadata: { a: 1 }, body: 'Text', preface: '---\na: 1\n---\nHidden from reviewers\n' }
  expect(toPlanFile(payload).preface).toBe('---\na: 1\n---\n\n')
})

test.each([['word '.repeat(30)], ['Two\nlines'], ['One sentence. And another']])(
  'a revision from wld with the summary %j is titled by its top-level heading',
  (title) => {
    expect(titleOf({ title, metadata: { summary: title }, body: '\ufeff# Queue the alerts\n' })).toBe(
      'Queue the alerts',
    )
  },
)

test('a body that another client sent with a BOM and CRLF becomes the file that we would have sent', () => {
  expect(toPlanFile({ metadata: {}, body: '\ufeff# Title\r\n' })).toEqual(parse('# Title\n'))
})

test('front matter comes back as it was written, whatever its keys are called', async () => {
  const [cipher, text] = [await createCipher(randomSecret()), '---\nprototype:   true # for now\n---\nText\n']
  const { preface, body } = toPlanFile(
    await decryptPlan(cipher, await cipher.encrypt(toPayload(parse(text), 'id', 'a'))),
  )
  expect(preface + body).toBe(text)
})

test('a title that is read without the parser is the one that the parser finds', () => {
  const piece = fc.constantFrom(
    'Queue',
    'summary',
    ' ',
    '. ',
    ':',
    '1',
    '--',
    '"',
    '(c)',
    'www.a.com',
    '語',
    '*',
    '\n# B',
  )
  fc.assert(
    fc.property(fc.string({ unit: piece, minLength: 1, maxLength: 6 }), (heading) => {
      const file = parse(`# ${heading}\n\nText\n`)
      expect([undefined, chooseTitle(file, 'name')]).toContain(plainTitle(file))
    }),
  )
  expect(plainTitle(parse('# Plan: a queue\n'))).toBe('Plan: a queue')
})
