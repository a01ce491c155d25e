import fc from 'fast-check'
import { expect, test } from 'vitest'
import { Matcher } from './matcher.ts'

test('it covers exactly what a search for each needle in turn covers', () => {
  const word = (minLength, maxLength) =>
    fc.string({ unit: fc.constantFrom('a', 'b', '語'), minLength, maxLength, size: 'max' })
  const covered = (ranges) =>
    new Set(ranges.flatMap(({ start, end }) => Array.from({ length: end - start }, (_, at) => start + at)))
  fc.assert(
    fc.property(fc.array(word(1, 6)), word(0, 60), (needles, text) => {
      const expected = needles.flatMap((needle) =>
        [...text].flatMap((_, start) => (text.startsWith(needle, start) ? { start, end: start + needle.length } : [])),
      )
      expect(covered([...new Matcher(needles).find(text)])).toEqual(covered(expected))
    }),
    { numRuns: 500 },
  )
})
