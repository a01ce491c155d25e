import fc from 'fast-check'
import { expect, test } from 'vitest'
import { received, spanOf, written } from '../../e2e/support/reviews.ts'
import { packBundle } from '../plans/bundle.ts'
import { aboutSelection } from './compose.ts'
import { fileAt, parseDocument } from './document.ts'
import { locate } from './locate.ts'
import { Placer } from './placer.ts'
import { elementsIn, parsePlan } from './plan-document.ts'
import { buildThreads } from './threads.ts'

/** The tree in short, as in "p(Press kbd(K))". */
function shapeOf(node) {
  if (typeof node === 'string') return node
  const name = [node.tag, ...(node.attributes.class?.split(' ') ?? [])].join('.')
  return `${name}(${node.children.map(shapeOf).join('')})`
}
const shown = (body) => parsePlan(body).root.children.map(shapeOf).join(' ')

test.each([
  ['> [!WARNING]\n> Careful', 'blockquote.alert.alert-warning(p(strong.alert-title(Warning)\nCareful))'],
  ['> [!WARNING] on one line', 'blockquote(p([!WARNING] on one line))'],
  ['Press <kbd>K</kbd>, H<SUB>2</SUB>O', 'p(Press kbd(K), Hsub(2)O)'],
  ['<details>\n<summary>More</summary>\n\n*Text*\n\n</details>', 'details(summary(More)p(em(Text)))'],
  ['<table><tr><td>a<td>b &amp; c</table>', 'table(tr(td(a)td(b & c)))'],
  ['<img src="a.png" alt="A chart" width=20>', 'div.run(img(A chart))'],
  ['~old~ and ~~older~~', 'p(s(old) and s(older))'],
  ['About ~5 to ~10 in ~/src', 'p(About ~5 to ~10 in ~/src)'],
  ['So $x_1 * y_2$ and $`a`$', 'p(So code.math(x_1 * y_2) and code.math(a))'],
  ['$$\n- a\n$$', 'pre(- a)'],
  ['It costs $5 and $10', 'p(It costs $5 and $10)'],
  ['From $5-$10, in $HOME/$USER', 'p(From $5-$10, in $HOME/$USER)'],
  ['A <!-- aside --> B', 'p(A details.folded(<!-- aside -->) B)'],
  ['[a]\n\n[a]: /x\n[b]: /y', 'p(a(a)) details.folded(pre([a]: /x\n[b]: /y))'],
  ['[a]\n\n[a]: /x\n[a]: /again', 'p(a(a)) details.folded(pre([a]: /x\n[a]: /again))'],
  ['```js title="a b"\ncode\n```', 'details.folded(pre(js title="a b")) pre(code)'],
  ['| a |\n|---|\n| b | c |', 'table(thead(tr(th(a)))tbody(tr(td(b)))) details.folded(pre(c))'],
  ['<script>run()</script>', 'p(<script>run()</script>)'],
  ['A Vec<String> of <task>', 'p(A Vec<String> of <task>)'],
  ['A <span hidden>B</span>', 'p(A details.folded(<span hidden>)span(B))'],
])('%j reads as on GitHub, and hides nothing', (body, shape) => {
  expect(shown(body)).toBe(shape)
})

test('whatever the tags, no word is lost, only allowed attributes are kept, and an element holds words or blocks', () => {
  const tags = ['div', 'details', 'summary', 'table', 'tr', 'td', 'li', 'p', 'b', 'a', 'pre', 'h2', 'iframe']
  const piece = fc.constantFrom(
    ...tags.flatMap((tag) => [`<${tag}>`, `</${tag}>`, `<${tag} onclick="W" style="W">`]),
    'W',
    'W',
    '\n',
    '\n\n',
    '**',
    '> ',
    '- ',
    '<!--',
    '-->',
    '$',
    '~',
    '`',
    '<a href="javascript:W">',
  )
  fc.assert(
    fc.property(fc.array(piece, { maxLength: 25, size: 'max' }), (pieces) => {
      let count = 0
      const { root, text, blocks } = parsePlan(pieces.join('').replaceAll('W', () => `w${count++}w`))
      expect(new Set(text.match(/w\d+w/g)).size).toBe(count)
      const elements = elementsIn(root)
      expect(JSON.stringify(elements.map(({ attributes }) => attributes))).not.toMatch(/onclick|"style"|javascript/)
      expect(elements.filter(({ block }) => block !== undefined)).toEqual(blocks.map(({ element }) => element))
      for (const { element } of blocks) expect(elementsIn(element).filter((it) => 'block' in it)).toHaveLength(1)
    }),
    { numRuns: 300 },
  )
})

test('links between files lead to their headings, and an image that the text does not show is named', () => {
  const files = [
    { path: 'README.md', text: '[a](api/) [b](api/b.md#Same) [c](#same) [d](gone.md) [e](/docs/api/b.md)\n\n# Same' },
    { path: 'api/b.md', text: '# Same\n\n![](../x.png)' },
  ]
  const images = ['x.png', 'some words'].map((path) => ({ path, hash: 'a'.repeat(64), size: 1 }))
  const { root, text } = parsePlan(packBundle({ files, images }))
  const values = (name) => elementsIn(root).flatMap(({ attributes }) => attributes[name] ?? [])
  expect(values('href')).toEqual(['#api/b.md#', '#api/b.md#same', '#README.md#same', 'gone.md', '#api/b.md#'])
  expect(values('path')).toEqual(['x.png'])
  expect(text).toContain('some words')
})

test.each([
  ['the queue', 1, 'the queue', 1],
  ['<kbd>Ctrl</kbd> now', 0, 'Ctrl now', 0],
  ['$n^2$', 0, 'n^2', 0],
  ['remark', 0, 'remark', 0],
  ['[!NOTE]', 0, 'Note', 0],
  ['<details>', 0, 'More', 0],
])('a comment that version 0.1 stored on %j stays on its words', (quote, nth, words, nthNow) => {
  const body =
    '<!-- a remark -->\n\n> [!NOTE]\n> Drain the queue in $n^2$ steps.\n\n<details>\n\n<summary>More</summary>\n\n' +
    'Drain the queue with <kbd>Ctrl</kbd> now.\n\nDrain the queue.\n\n</details>'
  const [then, now] = [parseDocument(body), parsePlan(body)]
  const payload = written(aboutSelection(then, 1, spanOf(then, quote, nth)))
  expect(locate(now, payload)).toEqual(spanOf(now, words, nthNow))
})

const form = '# Risks\n\nNothing is known about them so far.\n'
test.each([
  ['stays in its file when a copy appears above', { 'b.md': form }, { 'a.md': form, 'b.md': form }, 'b.md'],
  ['follows its file to a new name', { 'a.md': 'Other', 'b.md': form }, { 'a.md': 'Other', 'c.md': form }, 'c.md'],
  ['does not pass to a twin of its file', { 'b.md': form, 'c.md': form }, { 'c.md': form }, undefined],
])('a thread %s', async (_, before, after, path) => {
  const [origin, target] = [before, after].map((files) =>
    parsePlan(packBundle({ files: Object.entries(files).map(([path, text]) => ({ path, text })), images: [] })),
  )
  const [thread] = buildThreads([await received(written(aboutSelection(origin, 1, spanOf(origin, 'is known'))))])
  const { span } = new Placer(target).place(thread, origin)
  expect(span && [fileAt(target, span.start).path, target.text.slice(span.start, span.end)]).toEqual(
    path && [path, 'is known'],
  )
})
