import fc from 'fast-check'
import { expect, test } from 'vitest'
import { Matcher } from './matcher.ts'

test('it covers exactly what a search for each needle in turn covers', () => {
  const word = (minLength, maxLength) =>
    fc.string({ unit: fc.constantFrom('a', 'b', '語'), minLength, maxLength, size: 'max' })
  const needle = word(1, 6).chain((text) => fc.record({ text: fc.constant(text), kept: fc.nat(text.length - 1) }))
  const covered = (spans) =>
    new Set(spans.flatMap(([start, end]) => Array.from({ length: end - start }, (_, at) => start + at)))
  fc.assert(
    fc.property(fc.array(needle), word(0, 60), (needles, text) => {
      const expected = needles.flatMap((each) =>
        [...text].flatMap((_, at) => (text.startsWith(each.text, at) ? [[at + each.kept, at + each.text.length]] : [])),
      )
      expect(covered(new Matcher(needles).find(text))).toEqual(covered(expected))
    }),
    { numRuns: 500 },
  )
})
