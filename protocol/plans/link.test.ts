import fc from 'fast-check'
import { expect, test } from 'vitest'
import { capturedSpace } from '../../e2e/support/captured-plan.ts'
import { readLink } from '../../e2e/support/wld-rules.ts'
import { Failure } from '../errors.ts'
import { formatLink, normalizeServerUrl, parseLink } from './link.ts'

const { reviewerUrl: url, spaceId, contentKey: key, reviewerCapability: capability } = capturedSpace
const link = { server: 'http://127.0.0.1:18482', spaceId, key, capability }
const secret = fc.uint8Array({ minLength: 32, maxLength: 32 }).map((bytes) => Buffer.from(bytes).toString('base64url'))
const anyLink = fc.record({
  server: fc.constantFrom('https://example.com', 'http://[::1]:8080', 'https://example.com/p/team/plans'),
  spaceId: fc.uuid(),
  key: secret,
  capability: secret,
})

function outcome(text) {
  try {
    return parseLink(text)
  } catch (error) {
    if (error instanceof Failure) return error.code
    throw error
  }
}

test("we read and write wld's links to the letter", () => {
  expect(parseLink(url)).toEqual(link)
  expect(formatLink(link, 'reviewer')).toBe(url)
})

test('any link that we write reads back, here and in wld', () => {
  fc.assert(
    fc.property(anyLink, (each) => {
      const { capability: cap, ...rest } = each
      expect(parseLink(formatLink(each, 'maintainer'))).toEqual(each)
      expect(readLink(formatLink(each, 'maintainer'))).toEqual({ ...rest, cap, role: 'maintainer' })
    }),
  )
})

test.each([
  ['a full stop', `${url}.`],
  ['brackets', `(${url})`],
  ['angle brackets', `<${url}>`],
  ['Markdown', `[the Plan](${url})`],
  ['a sentence', `Please read ${url} today\r\n`],
  ['tracking after it', `${url}&utm_source=x`],
  ['tracking before its fragment', url.replace('#', '?utm_source=x#')],
  ['HTML escapes', url.replaceAll('&', '&amp;')],
  ['percent escapes', url.replaceAll('&', '%26').replaceAll('=', '%3D')],
  ['an escaped "#"', url.replace('#', '%23')],
  ["a shell's backslashes", url.replace(/[#&=]/g, '\\$&')],
  ["Markdown's backslashes", url.replaceAll('_', '\\_')],
  ['a slash after the id', url.replace('#', '/#')],
  ['an upper-case id', url.replace(spaceId, spaceId.toUpperCase())],
  ['its values in another order', `${url.split('#')[0]}#role=reviewer&cap=${capability}&key=${key}.`],
])('a link with %s just opens', (_, text) => {
  expect(outcome(text)).toEqual(link)
})

test('no junk after a link changes it', () => {
  fc.assert(
    fc.property(anyLink, fc.string({ unit: 'binary' }), (each, junk) => {
      expect(parseLink(formatLink(each, 'reviewer') + junk)).toEqual(each)
    }),
  )
})

test('a link cut anywhere before the end of its secrets is refused, and the cause is named', () => {
  const cutAt = (length) => outcome(url.slice(0, length))
  for (let length = 0; length < url.indexOf('&role'); length++) {
    expect(['not_a_link', 'link_cut_short', 'no_fragment']).toContain(cutAt(length))
  }
  expect(cutAt(url.indexOf('/p/'))).toBe('not_a_link')
  expect(cutAt(url.indexOf('#') - 1)).toBe('link_cut_short')
  expect(cutAt(url.indexOf('#'))).toBe('no_fragment')
  expect(cutAt(url.indexOf('&cap') - 1)).toBe('link_cut_short')
  expect(cutAt(url.indexOf('&role'))).toEqual(link)
})

test('a refusal never repeats the secrets', () => {
  expect(() => parseLink(url.slice(0, url.indexOf('&role') - 1))).toThrow(
    expect.objectContaining({ message: expect.not.stringContaining(key) }),
  )
})

test.each([
  ['HTTPS://Example.com:443/plans//', 'https://example.com/plans'],
  ['http://localhost:8080/', 'http://localhost:8080'],
  ['localhost:8080', undefined],
  ['ftp://example.com', undefined],
  ['https://example.com/?a=1', undefined],
  ['https://ada:secret@example.com', undefined],
])('the server URL %s is %s', (text, expected) => {
  expect(normalizeServerUrl(text)).toBe(expected)
})
