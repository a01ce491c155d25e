import fc from 'fast-check'
import { expect, test } from 'vitest'
import { plainText } from './printing.ts'

const printings = [
  (text) => text.replace(/^/gm, '+'),
  (text) => text.replace(/^/gm, '    12→'),
  (text) => text.replace(/^/gm, 'src/a.yaml:7:'),
  (text) => JSON.stringify({ out: text }),
]

test('however a text was printed, its lines are found again where they stand', () => {
  const lines = fc.array(fc.stringMatching(/^[g-z]{2,6}: [a-z]{1,6}$/), { minLength: 2, maxLength: 5 })
  fc.assert(
    fc.property(lines, fc.subarray(printings), (original, chosen) => {
      const printed = chosen.reduce((text, print) => print(text), original.join('\n'))
      const { text, locate } = plainText(printed)
      for (const line of original) {
        expect(text.split('\n')).toContain(line)
        const { start, end } = locate({ start: text.indexOf(line), end: text.indexOf(line) + line.length })
        expect(printed.slice(start, end)).toBe(line)
      }
    }),
  )
})
