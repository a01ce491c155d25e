import { expect, test } from 'vitest'
import { formatOneTimeLink, parseOneTimeLink } from './links.ts'

const link = { server: 'https://example.com/plans', purpose: 'invite', token: `head.body.${'s-_'.repeat(14)}s` }
const url = formatOneTimeLink(link)

test.each([url, `<${url}>`, `"${url}".`, `Join here: ${url}\r\n`, `[invite](${url})`])(
  'reads the link in %j',
  (text) => {
    expect(parseOneTimeLink(text)).toEqual(link)
  },
)

test('a link that is cut short is told apart from what is no link', () => {
  expect(() => parseOneTimeLink(url.slice(0, -1))).toThrow(expect.objectContaining({ code: 'link_cut_short' }))
  expect(() => parseOneTimeLink(link.server)).toThrow(expect.objectContaining({ code: 'not_a_link' }))
})
