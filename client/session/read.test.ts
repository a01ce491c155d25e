import { gzipSync } from 'node:zlib'
import fc from 'fast-check'
import { expect, test } from 'vitest'
import { exampleText } from '../../e2e/session/planted.ts'
import { parseTranscript } from './read.ts'

const example = JSON.parse(exampleText)
const parse = (content, name = 'out.json') => parseTranscript(Buffer.from(content), name).source
const refusal = (code, message = /\/export out\.json/) =>
  expect.objectContaining({ code, message: expect.stringMatching(message) })

test.each([
  ['a BOM', `\ufeff${exampleText}`],
  ['CRLF', exampleText.replaceAll('\n', '\r\n')],
  ['blank lines around it', `\n\n${exampleText}\n\n`],
  ['no indentation', JSON.stringify(example)],
  ['UTF-16, as PowerShell saves it', Buffer.from(`\ufeff${exampleText}`, 'utf16le')],
])('an export with %s reads the same', (_, content) => {
  expect(parse(content)).toEqual(example)
})

test.each([
  ["an old wld's HTML", '<!DOCTYPE html><html></html>', refusal('html_export', /Upgrade wld/)],
  ['a newer version', JSON.stringify({ ...example, version: 2 }), refusal('newer_export', /version 2.*Upgrade/)],
  ['JSON of another kind', '{"name": "shop"}', refusal('not_an_export')],
  ['a list', '[1, 2]', refusal('not_an_export')],
  ['a raw transcript', '{"type":"session"}\n{"type":"message"}\n', refusal('not_an_export', /raw transcript/)],
  ['our own JSON export', '{"header": {}, "items": []}', refusal('not_an_export', /session export/)],
  ['Markdown', '# A Plan', refusal('not_an_export', /is not JSON\. In wld/)],
  ['an archive', gzipSync(exampleText), refusal('not_text', /binary/)],
  ['an export without entries', JSON.stringify({ ...example, segments: [{}] }), refusal('damaged_export')],
  [
    'an export with a lost comma',
    exampleText.replace('"version": 1,', '"version": 1'),
    refusal('damaged_export', /line 5/),
  ],
  ['millions of empty values', `[${'0,'.repeat(10_000_001)}0]`, refusal('too_large', /values/)],
])('%s is refused with its cause', (_, content, error) => {
  expect(() => parse(content)).toThrow(error)
})

test('an HTML export under its own name is to be exported again as JSON', () => {
  expect(() => parse('<!DOCTYPE html>', 'out.html')).toThrow(refusal('html_export'))
})

test('wherever a file is cut off, it is called so, and the message quotes none of it', () => {
  const bytes = Buffer.from(exampleText.replaceAll('Retry', '再試行').trim())
  fc.assert(
    fc.property(fc.nat(bytes.length - 1), (length) => {
      expect(() => parse(bytes.subarray(0, length))).toThrow(refusal('cut_off', /^out\.json is (empty|cut off)[^"]*$/))
    }),
    { numRuns: 300 },
  )
})
