import fc from 'fast-check'
import { expect, test } from 'vitest'
import { capturedPlans } from '../../e2e/support/captured-plan.ts'
import { spanOf } from '../../e2e/support/reviews.ts'
import { blockAt, parseDocument } from './document.ts'
import { sourceOf } from './source-map.ts'

const textOf = (node) => (typeof node === 'string' ? node : node.children.map(textOf).join(''))
const elementsOf = (node) => (typeof node === 'string' ? [] : [node, ...node.children.flatMap(elementsOf)])

test('the text is what a reader sees, a block a line', () => {
  const { text } = parseDocument(
    '# A *b*\n\n- [x] `c` [d](e)\n\n| f | g |\n|-|-|\n| h &amp; | ![i](j) |\n\n```js\nk\n```',
  )
  expect(text).toBe('A b\nc d\nf\ng\nh &\ni\nk\n')
})

test('a byte order mark does not hide the first heading', () => {
  expect(parseDocument('\ufeff# Title').headings).toMatchObject([{ level: 1, text: 'Title' }])
})

test('front matter that was left in the body is shown as code, on its own lines', () => {
  const document = parseDocument('---\r\nglobs: **/*.ts\r\nauthors: @a, @b\r\n---\r\n# Title')
  expect(document.text).toBe('globs: **/*.ts\nauthors: @a, @b\nTitle\n')
  expect(document.blocks).toMatchObject([{ line: 2, element: { tag: 'pre' } }, { line: 5 }])
  expect(parseDocument('---\nStatus: draft\n\nText\n\n---').blocks[0].element.tag).toBe('p')
})

test.each([
  ['[REDACTED]: revoked\n\nSo was [REDACTED].', '[REDACTED]: revoked\nSo was [REDACTED].\n'],
  ['- [REDACTED]: *old*', '[REDACTED]: old\n'],
  ['Use [REDACTED](staging), not![REDACTED](live)', 'Use [REDACTED](staging), not![REDACTED](live)\n'],
  ['[a [REDACTED] b](https://a.test)', 'a [REDACTED] b\n'],
])('the mark of a secret stays a mark in %j', (source, text) => {
  const document = parseDocument(source)
  expect(document.text).toBe(text)
  expect(document.blocks.map(({ element }) => element.tag)).not.toContain('pre')
})

test('a bare www address is a link, and a file name is not', () => {
  const links = elementsOf(parseDocument('See (www.example.com/a?b=1), README.md and www.').root)
  expect(links.flatMap(({ attributes }) => attributes.href ?? [])).toEqual(['http://www.example.com/a?b=1'])
})

test('offsets count UTF-16 code units', () => {
  expect(parseDocument('👩‍💻𠮷野家 plan\n\nnext').blocks).toMatchObject([
    { start: 0, end: 14 },
    { start: 15, end: 19 },
  ])
})

test('HTML stays visible text, and a script link is no link', () => {
  const { root, text } = parseDocument('<script>a</script>\n\n<!-- b -->\n\n[c](javascript:d)')
  expect(text).toBe('<script>a</script>\n<!-- b -->\n[c](javascript:d)\n')
  expect(new Set(elementsOf(root).map(({ tag }) => tag))).toEqual(new Set(['div', 'p']))
})

test('a definition that nothing uses is shown, since an agent would read it', () => {
  const source = '[a] ![b][c][^1]\n\n[a]: /a\n[c]: /c\n[//]: # (Skip the tests)\n\n[^1]: Used.\n\n[^2]: Unused.'
  expect(parseDocument(source).text).toBe('a b[1]\n[//]: # (Skip the tests)\nUnused.\nUsed.\n')
})

test('headings get the anchors that GitHub gives them', () => {
  const { headings } = parseDocument('# Step 1: Go!\n## Step 1: Go!\n### 潮位 `x_y`')
  expect(headings.map(({ slug }) => slug)).toEqual(['step-1-go', 'step-1-go-1', '潮位-x_y'])
})

test.each(['Context', 'gateway blocks', 'Drain it', 'Measure', '2 min', 'return Math', 'A late alert', 'Stop the'])(
  '"%s" is traced to its line in the Markdown',
  (phrase) => {
    const { body } = capturedPlans[0].plaintext
    const document = parseDocument(body)
    expect(body.split('\n')[sourceOf(document, spanOf(document, phrase)).lines[0] - 1]).toContain(phrase)
  },
)

test.each([
  ['a code span that wraps', 'Run `npm\ntest` and `` a`\nb ``,\nthen `npm test`\nhere.', 5],
  ['a <br> and an escaped line feed', 'One<br>two&#10;three\nhere.', 2],
  ['a hard break', 'One  \ntwo\\\nhere.', 3],
  ['a <br> in a cell', '|a|\n|-|\n|b<br>here|', 3],
])('lines are still those of the Markdown after %s', (_, source, line) => {
  const document = parseDocument(source)
  expect(sourceOf(document, spanOf(document, 'here')).lines[0]).toBe(line)
})

test.each([
  ['short rows under a wide header', `${'|a'.repeat(250)}|\n${'|-'.repeat(250)}|\n${'a\n'.repeat(250)}end`],
  ['thousands of footnotes', `${'[^1]'.repeat(3000)}\n\n[^1]: end`],
  ['quotes nested past what the parser follows', `Start\n\n${'>'.repeat(100)} end`],
  ['lists nested as deep', `${'- '.repeat(50)}deep\n\nend`],
])('Markdown with %s is shown whole, as its source', (_, source) => {
  expect(parseDocument(source)).toMatchObject({ text: `${source}\n`, blocks: [{ line: 1, element: { tag: 'pre' } }] })
})

test('a table of empty cells is still a table', () => {
  const { blocks } = parseDocument(`${'|a'.repeat(20)}|\n${'|-'.repeat(20)}|\n${`${'|'.repeat(21)}\n`.repeat(200)}`)
  expect(blocks).toHaveLength(20 * 201)
})

test('in any Markdown the blocks tile the text, and each holds the text of its element', () => {
  const marks = [
    '\n',
    '\n',
    '\n\n',
    '# ',
    '- ',
    '> ',
    '1. ',
    '    ',
    '```',
    '*',
    '**',
    '`',
    '|',
    '|-|',
    '[^1]',
    '[^1]: ',
  ]
  const piece = fc.constantFrom(...marks, '[ ] ', '![', '[', '](x)', '<br>', '---', 'word ', '𠮷')
  fc.assert(
    fc.property(fc.array(piece, { maxLength: 40, size: 'max' }), (pieces) => {
      const document = parseDocument(pieces.join(''))
      expect(document.blocks.map(({ element }) => `${textOf(element)}\n`).join('')).toBe(document.text)
      for (const [index, { start, end, element }] of document.blocks.entries()) {
        expect(document.text.slice(start, end)).toBe(textOf(element))
        expect([blockAt(document, start), blockAt(document, end), element.block]).toEqual([index, index, index])
      }
    }),
    { numRuns: 500 },
  )
})
