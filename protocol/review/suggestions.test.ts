import fc from 'fast-check'
import { expect, test } from 'vitest'
import { spanOf } from '../../e2e/support/reviews.ts'
import { normalized } from '../normalized.ts'
import { isMadeIn, withEdits } from './edits.ts'
import { parsePlan } from './plan-document.ts'
import { blankSuggestion, editOf } from './suggestions.ts'

const sourceOf = (markdown, words) => {
  const document = parsePlan(markdown)
  return blankSuggestion(document, spanOf(document, words)).replacement
}

/** The Markdown after a suggestion, or undefined if that does not fit. `suggest` gets what the page starts from. */
function applied(markdown, words, suggest) {
  const document = parsePlan(markdown)
  const span = spanOf(document, words)
  const edit = editOf(document, span, { originalText: words, suggestion: suggest(blankSuggestion(document, span)) })
  return edit && withEdits(markdown, [edit])
}

test.each([
  [
    'Use **bold** and [a link](http://x.test) here.',
    'bold and a link here',
    '**bold** and [a link](http://x.test) here',
  ],
  ['Call `retry()` twice.', 'Call retry', 'Call `retry()`'],
  ['Call `retry()` twice.', 'retry()', 'retry()'],
  ['See [the long guide](g.md).', 'long', 'long'],
  ['See [the long guide](g.md).', 'See the', 'See [the long guide](g.md)'],
  ['> one\n> two', 'one\ntwo', 'one\n> two'],
  ['- one\n- two', 'one\ntwo', 'one\n- two'],
  ['A \\* star &amp; more', '* star & more', '\\* star &amp; more'],
  ['| a | b |\n|---|---|\n| a | *b* c |', 'b c', '*b* c'],
  ['Press <kbd>Ctrl</kbd> now', 'Ctrl now', '<kbd>Ctrl</kbd> now'],
])('in %j, a suggestion on %j starts from %j', (markdown, words, source) => {
  expect(sourceOf(markdown, words)).toBe(source)
})

test('a suggestion keeps the markup that its author left alone', () => {
  const suggest = (blank) => ({ ...blank, replacement: blank.replacement.replace(' and ', ' or ') })
  expect(applied('Use **bold** and [a link](u) here.', 'bold and a link', suggest)).toBe(
    'Use **bold** or [a link](u) here.',
  )
})

test('deleting all the words of a link takes its markup too', () => {
  expect(applied('See [this](u).', 'this', (blank) => ({ ...blank, replacement: '' }))).toBe('See .')
})

test('a suggestion does not fit once the markup under its words has changed', () => {
  expect(applied('Use [it](new) now', 'it now', () => ({ source: '[it](old) now', replacement: 'x' }))).toBeUndefined()
})

test('a suggestion that version 0.1 made on rendered text changes only plain words', () => {
  const [markdown, words] = ['Keep **this** and `that` for a day.', 'this and that for a day']
  expect(applied(markdown, words, () => ({ replacement: 'this and that for a week' }))).toBe(
    'Keep **this** and `that` for a week.',
  )
  expect(applied(markdown, words, () => ({ replacement: 'these or those for a day' }))).toBeUndefined()
  expect(applied(markdown, 'this and', () => ({ replacement: '' }))).toBe('Keep  `that` for a day.')
  expect(applied('See [the guide](u).', 'See the', () => ({ replacement: '' }))).toBeUndefined()
})

test('edits leave the byte order mark and every line end as they are', () => {
  const text = '\ufeffone\r\ntwo\nthree\r\n'
  const edits = [
    { start: 8, end: 13, replacement: '3\n3' },
    { start: 4, end: 7, replacement: '2\n2' },
  ]
  expect(withEdits(text, edits)).toBe('\ufeffone\r\n2\n2\n3\r\n3\r\n')
})

test('an edit gives the same text whatever the line ends', () => {
  const lines = fc.array(fc.tuple(fc.stringMatching(/^[a-c🌊 ]{1,5}$/u), fc.constantFrom('\n', '\r\n', '\r')))
  fc.assert(
    fc.property(lines, fc.nat(), fc.nat(8), (parts, at, length) => {
      const text = parts.flat().join('')
      const plain = normalized(text)
      const start = at % (plain.length + 1)
      const end = Math.min(start + length, plain.length)
      const result = withEdits(text, [{ start, end, replacement: 'x\ny' }])
      expect(normalized(result)).toBe(`${plain.slice(0, start)}x\ny${plain.slice(end)}`)
    }),
  )
})

test.each([
  ['a «five» b', 'ten', 'a ten b', true],
  ['a «five» b', 'ten', 'Then ten more, and b', true],
  ['a «five» b', 'ten', 'a six b', false],
  ['a «five» b', 'five more', 'a five more b', true],
  ['a «five» b', 'five more', 'so a five b', false],
  ['a «five long seconds» b', 'ten short minutes', 'a ten long seconds b', false],
  ['Keep it «very» short', '', 'Keep it  short', true],
  ['Keep «one two three four» short', '', 'Keep one two short', false],
  ['try it\n\ntry «it»\n\ntry it', 'that', 'try it\n\ntry that\n\ntry it', true],
  ['try it\n\ntry «it»\n\ntry it', 'that', 'try that\n\ntry it\n\ntry it', false],
  ['A\nwait «five» s\nB\nwait five s\nC', 'ten', 'A\nwait five s\nB\nwait ten s\nC', false],
])('whether replacing in %j with %j was made in %j: %j', (marked, replacement, later, isMade) => {
  const [start, end] = [marked.indexOf('«'), marked.indexOf('»') - 1]
  const before = marked.replace(/[«»]/g, '')
  expect(isMadeIn(later, before, { start, end, source: before.slice(start, end), replacement })).toBe(isMade)
})
