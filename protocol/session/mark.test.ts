import MarkdownIt from 'markdown-it'
import { expect, test } from 'vitest'
import { withLiteralMarks } from './mark.ts'

test.each([
  ['[REDACTED]: revoked', '<p>[REDACTED]: revoked</p>'],
  ['- [REDACTED]: revoked', '<li>[REDACTED]: revoked</li>'],
  ['Use [REDACTED](staging)', '<p>Use [REDACTED](staging)</p>'],
  ['`[REDACTED]: a` and [REDACTED][1]\n\n[1]: /b', '<code>[REDACTED]: a</code> and [REDACTED][1]'],
  ['```\n[REDACTED]: a\n```\n[REDACTED]: b', '<code>[REDACTED]: a\n</code></pre>\n<p>[REDACTED]: b</p>'],
])('the mark in %j is shown as it is', (markdown, html) => {
  expect(new MarkdownIt().render(withLiteralMarks(markdown))).toContain(html)
})
