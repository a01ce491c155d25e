import fc from 'fast-check'
import { expect, test } from 'vitest'
import { spanOf } from '../../e2e/support/reviews.ts'
import { packBundle } from '../plans/bundle.ts'
import { parsePlan } from './plan-document.ts'
import { sourceMapOf, sourceOf, spanOfLine } from './source-map.ts'

function markdownOf(body, phrase) {
  const document = parsePlan(body)
  const { file, start, end } = sourceOf(document, spanOf(document, phrase))
  return file.source.slice(start, end)
}

test.each([
  ['Use **the `queue`** and [its docs](a.md) now.', 'queue and its', 'queue`** and [its'],
  ['> - one\n>   two &amp; \\*three', 'one\ntwo & *three', 'one\n>   two &amp; \\*three'],
  ['| a | b |\n|---|---|\n| x \\| y | x |', 'x | y', 'x \\| y'],
  ['Press <kbd>Ctrl</kbd> and $x^2$ or ~old~ text.', 'Ctrl and x^2 or old', 'Ctrl</kbd> and $x^2$ or ~old'],
  ['<table><tr><td>a &lt; b</td></tr></table>', 'a < b', 'a &lt; b'],
  ['| a |\n|---|\n| b | extra cell |', 'extra cell', 'extra cell'],
  ['Text\n\n<!-- a hidden\nremark -->', 'hidden\nremark', 'hidden\nremark'],
])('words are traced to their Markdown in %j', (body, phrase, markdown) => {
  expect(markdownOf(body, phrase)).toBe(markdown)
})

test('words are traced to their file and line, and back', () => {
  const files = [
    { path: 'README.md', text: '# Same\n' },
    { path: 'api/b.md', text: '---\nowner: ada\n---\n\n# Same\n\nLast line\n' },
  ]
  const document = parsePlan(packBundle({ files, images: [] }))
  const { file, lines } = sourceOf(document, spanOf(document, 'Same', 1))
  expect([file.path, lines]).toEqual(['api/b.md', [5, 5]])
  expect(spanOfLine(document, file, 7)).toEqual(spanOf(document, 'Last line'))
})

test('every word of any mix of markup is traced to itself', () => {
  const inline = ['W', '**W**', '`W`', '[W](u)', '![W](i.png)', '<kbd>W</kbd>', '$W$', '~W~', '<!-- W -->', 'W<br>W']
  const line = fc.array(fc.constantFrom(...inline), { minLength: 1, maxLength: 4 }).map((parts) => parts.join(' '))
  const blocks = ['L', '# L', '- L\n  L', '> L\n> L', '> [!NOTE]\n> L', '| L | L |\n|-|-|\n| L | L |', '```\nL\n```']
  const html = ['<details><summary>L</summary>\n\nL\n\n</details>', '<table><tr><td>L<td>L</table>', '[W]: /W']
  const block = fc
    .tuple(fc.constantFrom(...blocks, ...html), line)
    .map(([form, text]) => form.replaceAll('L', () => text))
  fc.assert(
    fc.property(fc.array(block, { maxLength: 5 }), (parts) => {
      let count = 0
      const body = parts.join('\n\n').replaceAll('W', () => `w${count++}w`)
      const document = parsePlan(body)
      const { starts } = sourceMapOf(document)
      const shown = [...document.text.matchAll(/w\d+w/g)]
      expect(shown).toHaveLength(count)
      for (const { 0: word, index } of shown) expect(starts[index]).toBe(body.indexOf(word))
    }),
  )
})
