import { expect, test } from 'vitest'
import { collectionGaps, reasonsOf } from './gaps.ts'

// Five days of ten milliseconds each.
const days = [0, 10, 20, 30, 40].map((start) => ({ date: '', start, end: start + 10 }))
const journal = (readTo, extra) => ({
  isSelected: true,
  state: 'readable',
  readToEndAt: readTo && new Date(readTo),
  ...extra,
})

/** A letter for each day: the initial of its gap, or a dot. */
function gapsOf(journals, boundaries = []) {
  const project = { journals, recordedFrom: new Date(15), recordedThrough: new Date(16) }
  const states = boundaries.map(([at, enabled]) => ({ at: new Date(at), enabled }))
  return [...collectionGaps(project, states, days)].map((gaps) => reasonsOf(gaps)[0]?.[0] ?? '.').join('')
}

test.each([
  ['read after the period', [journal(50)], '.....'],
  ['read during a day', [journal(35)], '...nn'],
  ['read at midnight', [journal(30)], '...nn'],
  ['never read to its end', [journal(null)], '.nnnn'],
  ['on two laptops, of which one is silent', [journal(50), journal(25)], '..nnn'],
  ['silent only on a revoked laptop', [journal(50), journal(25, { isRevoked: true })], '.....'],
  ['deselected', [journal(25, { isSelected: false, state: 'unreadable' })], '.....'],
  ['unreadable', [journal(50, { state: 'unreadable' })], 'uuuuu'],
])('a Project that is %s', (_, journals, expected) => expect(gapsOf(journals)).toBe(expected))

test('recording that is turned off marks each day until it is turned on, or the Project is expected no longer', () => {
  expect(gapsOf([journal(50)], [[16, false]])).toBe('.dddd')
  expect(
    gapsOf(
      [journal(50)],
      [
        [16, false],
        [30, true],
      ],
    ),
  ).toBe('.dd..')
  expect(gapsOf([journal(25, { isSelected: false })], [[16, false]])).toBe('.dd..')
})
