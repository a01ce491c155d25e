import fc from 'fast-check'
import { expect, test } from 'vitest'
import { capturedPlans } from '../../e2e/support/captured-plan.ts'
import { marked, spanOf } from '../../e2e/support/reviews.ts'
import { Carrier } from './carry.ts'
import { parseDocument } from './document.ts'

/** The words marked in `before` must land on those marked in `after`, or nowhere if none are. */
function expectCarried(before, after) {
  const [from, to] = [marked(before), marked(after)]
  expect(new Carrier(from.document, to.document).carry(from.span)).toEqual(to.span)
}

test.each([
  ['text is added above', 'Drain «the queue» first.', '# New\n\nMore.\n\nDrain «the queue» first.'],
  ['its paragraph is rewrapped', 'Drain «the\nqueue» first.', 'Drain «the queue»\nfirst.'],
  ['its words are made bold', 'Drain «the queue» first.', 'Drain **«the queue»** first.'],
  ['its paragraph moves', 'One.\n\nDrain «it» first.\n\nTwo.', 'Two.\n\nOne.\n\nDrain «it» first.'],
  [
    'its sentence is edited around it',
    'Before the release we drain «the queue» and stop the workers.',
    'Before the release we drain «the queue», which takes an hour.',
  ],
  [
    'a word in it changes',
    'Drain it from a worker «every ten seconds» until it is empty.',
    'Drain it from a worker «every five seconds» until it is empty.',
  ],
  [
    'its sentence moves into another paragraph',
    'Start. «The gateway drops a message when it restarts mid-send.»\n\nMiddle.\n\nEnd.',
    'Start.\n\nMiddle.\n\nEnd. «The gateway drops a message when it restarts mid-send.»',
  ],
  [
    'a paragraph is put inside it',
    'We «stop all of the workers.\n\nThen we drain the whole queue» by hand.',
    'We «stop all of the workers.\n\nWait.\n\nThen we drain the whole queue» by hand.',
  ],
  ['emoji are added before it', '👩‍💻𠮷野家 «plan» for the spring', '🌊 👩‍💻𠮷野家 «plan» for the spring'],
  [
    'it is made of emoji and rare kanji',
    'The «👩‍💻𠮷野家 plan» is due soon.',
    'Now: The «👩‍💻𠮷野家 plan» is due soon.',
  ],
  ['CJK text around it changes', '潮位警報は«日本語»でも届きます。', '新しい潮位警報は«日本語»でも届きます。'],
  [
    'a row is added above its cell',
    '|a|b|\n|-|-|\n|SMS|yes|\n|Email|«yes»|',
    '|a|b|\n|-|-|\n|Fax|yes|\n|SMS|yes|\n|Email|«yes»|',
  ],
  [
    'another cell of its row changes',
    '|a|b|c|\n|-|-|-|\n|SMS|3|«30 s»|\n|Fax|3|30 s|',
    '|a|b|c|\n|-|-|-|\n|SMS|5|«30 s»|\n|Fax|3|30 s|',
  ],
  ['its row swaps with another', '|a|b|\n|-|-|\n|SMS|yes|\n|Email|«yes»|', '|a|b|\n|-|-|\n|Email|«yes»|\n|SMS|yes|'],
])('a comment follows its words when %s', (_, before, after) => expectCarried(before, after))

test.each([
  ['in one paragraph', 'Try again. Try again. «Try again». Done.', 'First: Try again. Try again. «Try again». Done.'],
  ['as paragraphs', 'Try again\n\nTry again\n\n«Try again»', '# New\n\nTry again\n\nTry again\n\n«Try again»\n\nEnd'],
  [
    'under headings that are renamed',
    '# A\n\nRun the tests.\n\n# B\n\nRun the tests.\n\n# C\n\n«Run the tests».',
    '# 1\n\nRun the tests.\n\n# 2\n\nRun the tests.\n\n# 3\n\n«Run the tests».',
  ],
  [
    'in a code block',
    '```\nretry()\nretry()\n«retry()»\nstop()\n```',
    '```\nstart()\nretry()\nretry()\n«retry()»\nstop()\n```',
  ],
])('the third of three identical phrases stays the third %s', (_, before, after) => expectCarried(before, after))

test('a repeated phrase stays with its heading when a new section repeats it again', () => {
  expectCarried('# A\n\nTest it.\n\n# B\n\n«Test it».', '# A\n\nTest it.\n\n# New\n\nTest it.\n\n# B\n\n«Test it».')
})

test.each([
  ['its paragraph is deleted', 'One.\n\nDrain «the queue».\n\nTwo.', 'One.\n\nTwo.'],
  ['the same words remain elsewhere', 'Drain «the queue».\n\nWatch the queue.', 'Watch the queue.'],
  ['the same words appear in a new sentence', 'We drain «it» on Monday.', 'Nobody has asked for it since May.'],
  [
    'its section goes and a like one stays',
    '# A\n\nRun the tests.\n\n# B\n\n«Run the tests».\n\n# C\n\nShip.',
    '# A\n\nRun the tests.\n\n# C\n\nShip.',
  ],
  [
    'its section goes and a like one follows',
    '# A\n\n«Run the tests».\n\n# B\n\nRun the tests.\n\n# C',
    '# B\n\nRun the tests.\n\n# C',
  ],
  ['one of identical paragraphs goes', 'Top\n\nAgain\n\n«Again»\n\nAgain\n\nEnd', 'Top\n\nAgain\n\nAgain\n\nEnd'],
  ['its row goes', '|a|b|\n|-|-|\n|SMS|«yes»|\n|Email|yes|', '|a|b|\n|-|-|\n|Email|yes|'],
  [
    'its line goes and a near copy stays',
    '```\n«const first = await load(1)»\nconst second = await load(2)\n```',
    '```\nconst second = await load(2)\n```',
  ],
  [
    'its sentence goes and a near copy stays',
    '«Restart the worker in the east region.» Restart the worker in the west region.',
    'Restart the worker in the west region.',
  ],
  ['its row goes and the next starts alike', '|a|b|\n|-|-|\n|«yes»|SMS|\n|yes|Email|', '|a|b|\n|-|-|\n|yes|Email|'],
  [
    'its word is now only part of another',
    'Before the release we «test» it all.',
    'Before the release we attest it all.',
  ],
  [
    'a deletion joins the text before it to the text after its twin',
    'Before any release goes out to the harbours we «run all the integration tests» twice and then run all the integration tests again.\n\nShip.',
    'Before any release goes out to the harbours we run all the integration tests again.\n\nShip.',
  ],
  [
    'its paragraph goes and the next, which starts alike, is edited',
    'The gateway is slow on spring tides.\n\n«Run» all the integration tests of email.\n\nRun all the integration tests with SMS off.',
    'The gateway is slow on spring tides.\n\nRun all the integration tests again, SMS off.',
  ],
  ['the Plan is emptied', 'Drain «the queue».', ''],
])('a comment is outdated, not misplaced, when %s', (_, before, after) => expectCarried(before, after))

const table = (...rows) =>
  `|${'a|'.repeat(rows[0].split('|').length)}\n|${'-|'.repeat(rows[0].split('|').length)}\n|${rows.join('|\n|')}|`

test.each([
  ['the next row is edited', ['SMS|«30s»|on', 'Email|30s|on'], ['E-mail|30s|on']],
  ['a new row takes its place', ['SMS|«30s»|on', 'Email|60s|on'], ['Push|30s|on', 'Email|60s|on']],
  ['the next row gets its value', ['SMS|«30s»|on', 'Email|60s|on'], ['Email|30s|on']],
  ['the rows are numbered again', ['1|SMS|«30s»', '2|Email|30s', '3|Fax|5s'], ['1|Email|30s', '2|Fax|5s']],
  ['the next row gets its first cell', ['done|SMS|«30s»', 'open|Email|30s'], ['done|Email|30s']],
  ['two cells name a row', ['eu|live|«30s»|3', 'eu|test|30s|3'], ['eu|demo|30s|3', 'eu|test|30s|3']],
  [
    'a new row ends in the same long phrase',
    ['SMS|«30s»|backs off with jitter until the gateway answers again'],
    ['Push|30s|backs off with jitter until the gateway answers again'],
  ],
])('a comment in a deleted table row is outdated when %s', (_, before, after) =>
  expectCarried(table(...before), table(...after)),
)

test.each([
  ['the row above it goes', ['1|SMS|60s|on', '2|Email|«30s»|on'], ['1|Email|«30s»|on']],
  ['a column is added', ['SMS|«30s»|on', 'Email|60s|off'], ['SMS|«30s»|on|Ada', 'Email|60s|off|Ben']],
  ['it takes a value that another row has', ['SMS|«30s»|on', 'Email|30s|off'], ['SMS|«30s»|off', 'Email|30s|off']],
  ['its own first cell is reworded', ['«Text messages to staff»|30s'], ['«Text message to staff»|30s']],
])('a comment stays in its table row when %s', (_, before, after) => expectCarried(table(...before), table(...after)))

test('through any edits of a table, a comment is never in another row', () => {
  const value = fc.constantFrom('30s', '30s', '60s')
  const values = fc.tuple(value, value)
  const row = fc.record({ before: fc.option(values), after: fc.oneof(fc.constantFrom('same', null), values) })
  fc.assert(
    fc.property(fc.array(row, { minLength: 2, maxLength: 6 }), (rows) => {
      const named = (side) =>
        rows.flatMap((each, index) => (side(each) ? [`worker-${index}`, ...side(each)].join('|') : []))
      const [from, to] = [({ before }) => before, ({ before, after }) => (after === 'same' ? before : after)].map(
        (side) => parseDocument(table('first|0|0', ...named(side))),
      )
      const nameAt = ({ text }, { start }) =>
        text
          .slice(0, start)
          .match(/worker-\d/g)
          ?.at(-1)
      const carrier = new Carrier(from, to)
      for (const { index } of from.text.matchAll(/\d0s/g)) {
        const span = { start: index, end: index + 3 }
        const found = carrier.carry(span)
        if (found) expect(nameAt(to, found)).toBe(nameAt(from, span))
      }
    }),
    { numRuns: 300 },
  )
})

test("comments on wld's first revision are found in its second", () => {
  const [from, to] = capturedPlans.map(({ plaintext }) => parseDocument(plaintext.body))
  const carrier = new Carrier(from, to)
  for (const [words, nth, now = words] of [
    ['retry', 1],
    ['2 min', 0],
    ['inline send', 0],
    ['every ten seconds', 0, 'every five seconds'],
  ]) {
    expect(carrier.carry(spanOf(from, words, nth))).toEqual(spanOf(to, now, nth))
  }
})

// Each word below is an object, so a test knows where an edit took it whatever its twins do.
const tokens = (words) => words.map((word) => ({ word }))
const refrain = ['run', 'all', 'the', 'integration', 'tests']
const listOf = (item, minLength, maxLength) => fc.noBias(fc.array(item, { minLength, maxLength }))

function applyEdit(paragraphs, { kind, at, to, words }) {
  const next = paragraphs.map((each) => [...each])
  const i = at % next.length
  const j = to % next[i].length
  if (kind === 'insert') next.splice(i, 0, tokens(words))
  if (kind === 'delete') next.splice(i, 1)
  if (kind === 'move') next.splice(to % next.length, 0, ...next.splice(i, 1))
  if (kind === 'join') next.splice(i, 2, next.slice(i, i + 2).flat())
  if (kind === 'split') next.splice(i, 1, next[i].slice(0, j), next[i].slice(j))
  if (kind === 'addWord') next[i].splice(j, 0, { word: 'new' })
  if (kind === 'dropWords') next[i].splice(j, 1 + (at % 6))
  return next.filter((each) => each.length > 0)
}

function render(paragraphs) {
  const spans = new Map()
  let start = 0
  for (const token of paragraphs.flat()) {
    spans.set(token, { start, end: start + token.word.length })
    start += token.word.length + 1
  }
  const source = paragraphs.map((each) => each.map(({ word }) => word).join(' ')).join('\n\n')
  return { document: parseDocument(source), spans }
}

/** Carries selections through random edits of Plans made of these words and the refrain, and counts the outcomes. */
function carryThroughEdits(word, { isRefrainAdded }) {
  const words = word.map((each) => [each])
  const mixed = fc.oneof({ weight: 6, arbitrary: words }, { weight: 1, arbitrary: word.map((w) => [...refrain, w]) })
  const paragraph = (phrase) => listOf(phrase, 6, 16).map((phrases) => phrases.flat())
  const edit = fc.record({
    kind: fc.constantFrom('insert', 'delete', 'move', 'join', 'split', 'addWord', 'dropWords'),
    at: fc.nat(1000),
    to: fc.nat(1000),
    words: paragraph(isRefrainAdded ? mixed : words),
  })
  const counts = { intact: 0, found: 0, misplaced: [] }
  for (const [plan, edits] of fc.sample(fc.tuple(listOf(paragraph(mixed), 5, 9), listOf(edit, 1, 4)), 300)) {
    const before = plan.map(tokens)
    const [from, to] = [render(before), render(edits.reduce(applyEdit, before))]
    const carrier = new Carrier(from.document, to.document)
    const all = before.flat()
    for (let first = 0; first < all.length; first += 3) {
      const selected = all.slice(first, first + 1 + (first % 7))
      const span = { start: from.spans.get(selected[0]).start, end: from.spans.get(selected.at(-1)).end }
      const survivors = selected.map((token) => to.spans.get(token)).filter(Boolean)
      const carried = carrier.carry(span)
      if (survivors.length === selected.length && survivors.at(-1).end - survivors[0].start === span.end - span.start) {
        counts.intact++
        if (carried) counts.found++
      }
      if (carried && !survivors.some(({ start, end }) => start < carried.end && carried.start < end)) {
        counts.misplaced.push([from.document.text, span, to.document.text, carried])
      }
    }
  }
  return counts
}

test('through any edits of a Plan that repeats a phrase, a comment is never on the wrong words', () => {
  const letter = fc.constantFrom(...'abcdefghijklmnopqrstuvwxyz潮𠮷')
  const word = fc.string({ unit: letter, minLength: 4, maxLength: 9 })
  const { intact, found, misplaced } = carryThroughEdits(word, { isRefrainAdded: false })
  expect(misplaced).toEqual([])
  expect(found / intact).toBeGreaterThan(0.995)
})

// Here a phrase is often deleted and written again nearby, and no text shows that it did not move.
test('in a Plan of thirty words and one phrase, under one comment in 500 lands on a twin of its words', () => {
  const vocabulary =
    'the a we it to and of queue worker alert retry gateway table drain send delay limit stop start message tide ' +
    'harbour staff page slow late 潮位 警報 𠮷野家 👩‍💻'
  const { intact, found, misplaced } = carryThroughEdits(fc.constantFrom(...vocabulary.split(' ')), {
    isRefrainAdded: true,
  })
  expect(misplaced.length / intact).toBeLessThan(1 / 500)
  expect(found / intact).toBeGreaterThan(0.995)
})
