import { execFileSync } from 'node:child_process'
import { randomUUID } from 'node:crypto'
import { readdirSync, readFileSync, renameSync, rmSync, statSync, truncateSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import fc from 'fast-check'
import { expect, test } from 'vitest'
import { asLines, createJournal, hashOf } from '../../e2e/collector/journal-writer.ts'
import { digest } from '../../protocol/hashes.ts'
import { unpackRows } from '../../protocol/usage/packed-rows.ts'
import { maxLineBytes } from './lines.ts'
import { lastRowTimeOf, readBatch } from './tail.ts'

/** Each call reads on to the end, and gives the input tokens of the usage rows and the damaged line numbers. */
function tailOf(writer, options) {
  const place = {}
  return async () => {
    const seen = { tokens: [], damaged: [] }
    for (;;) {
      const limits = { adopted: new Set(), maxLines: 1000, maxBytes: 4e6, ...options }
      const reading = await readBatch(writer.journal(), place.cursor, limits)
      if (reading.kind !== 'read') return { ...reading, ...seen }
      place.cursor = reading.cursor
      seen.tokens.push(...unpackRows(reading.rows).flatMap((row) => row.inputTokens ?? []))
      seen.damaged.push(...reading.damaged.map((it) => it.line))
      if (reading.isAtEnd) return { ...reading, ...seen, hasTornTail: reading.size > reading.cursor.offset }
    }
  }
}

/** Reads a journal of one usage row, and runs `interfere` in the middle: each old-style row is looked up. */
function readDuring(interfere) {
  const writer = createJournal({ folder: '--home-ada-shop--' })
  writer.append(writer.usage(1))
  return tailOf(writer, { adopted: { has: () => void interfere(writer) } })()
}

async function givenReadJournal(options) {
  const writer = createJournal(options)
  writer.append(writer.usage(1), writer.usage(2))
  const read = tailOf(writer)
  const first = await read()
  expect(first.tokens).toEqual([1, 2])
  return { writer, read, history: first.cursor.history }
}

test('a row is read once, and reading leaves the folder as it was', async () => {
  const { writer, read } = await givenReadJournal()
  writer.append(writer.usage(3))
  const look = () => ['.', ...readdirSync(writer.path)].map((it) => [it, statSync(join(writer.path, it)).ctimeMs])
  const before = look()
  expect((await read()).tokens).toEqual([3])
  expect((await read()).tokens).toEqual([])
  expect(look()).toEqual(before)
})

test('nothing is read during an unfinished clear', async () => {
  const { writer, read } = await givenReadJournal()
  writer.append(writer.usage(3))
  writer.put('clear.json', {})
  expect(await read()).toMatchObject({ kind: 'clearing', tokens: [] })
})

test('a clear starts a new history, even if the file has already regrown past the offset', async () => {
  const { writer, read, history } = await givenReadJournal()
  writer.clear()
  writer.append(writer.usage(7), writer.usage(8), writer.usage(9))
  const { tokens, cursor } = await read()
  expect(tokens).toEqual([7, 8, 9])
  expect(cursor.history).not.toBe(history)
})

test.each([
  ['begins', 'clearing', (writer) => writer.put('clear.json', {})],
  ['begins and ends', 'changed', (writer) => writer.clear()],
])('a batch is void if a clear %s while it is read', async (_, kind, interfere) => {
  expect(await readDuring(interfere)).toMatchObject({ kind, tokens: [] })
})

test('a writer that only appends does not void a batch', async () => {
  const append = (writer) => writer.put('state.json', { historyEpoch: writer.epoch, journalBytes: Math.random() })
  expect((await readDuring(append)).tokens).toEqual([1])
})

test("a newer release's first epoch continues the history", async () => {
  const writer = createJournal({ epoch: null })
  writer.remove('state.json')
  writer.append(writer.usage(1))
  const read = tailOf(writer)
  await read()
  writer.setEpoch(randomUUID())
  writer.append(writer.usage(2))
  expect((await read()).tokens).toEqual([2])
})

test('a repair is waited for, and the place is kept', async () => {
  const { writer, read } = await givenReadJournal()
  const { size } = statSync(writer.file)
  writer.appendRaw('{"v":2,"ts":"2026-')
  writer.put('repair.json', { end: size })
  expect((await read()).kind).toBe('repairing')
  truncateSync(writer.file, size)
  writer.append(writer.boundary('measurement_gap'), writer.usage(3))
  writer.remove('repair.json')
  expect(await read()).toMatchObject({ tokens: [3], damaged: [], hasTornTail: false })
})

test.each([
  ['a shorter one', (writer) => asLines(writer.boundary(), writer.usage(5)), [5]],
  ['one with another start', (writer) => asLines(...[5, 6, 7].map((it) => writer.usage(it))), [5, 6, 7]],
  [
    'a longer one with the same start',
    (writer) => asLines(writer.boundary(), ...[5, 6, 7].map((it) => writer.usage(it))),
    [5, 6, 7],
  ],
])('a file overwritten by %s is read from its start', async (_, content, tokens) => {
  const { writer, read } = await givenReadJournal()
  writeFileSync(writer.file, content(writer))
  expect(await read()).toMatchObject({ tokens, linesBefore: 0 })
})

test('a file moved into place is read from its start, however alike its ends are', async () => {
  const writer = createJournal()
  writer.append(writer.usage(1234), writer.usage(2, { padding: 'x'.repeat(9000) }))
  const read = tailOf(writer)
  await read()
  writeFileSync(`${writer.file}.new`, readFileSync(writer.file, 'utf8').replace(':1234,', ':4321,'))
  renameSync(`${writer.file}.new`, writer.file)
  expect((await read()).tokens).toEqual([4321, 2])
})

test('a last line without its end is left unread, even if it parses', async () => {
  const { writer, read } = await givenReadJournal()
  writer.appendRaw(JSON.stringify(writer.usage(3)))
  expect(await read()).toMatchObject({ tokens: [], hasTornTail: true })
  writer.appendRaw('\n')
  expect(await read()).toMatchObject({ tokens: [3], hasTornTail: false })
})

test('damaged lines are counted and skipped', async () => {
  const { writer, read } = await givenReadJournal()
  writer.appendRaw('{"v":2,\n[1]\nnull\n{"a":1}{"b":2}\n')
  writer.append(writer.usage(0, { event: 7 }), writer.usage(0, { ts: 'yesterday' }), writer.usage(3))
  expect(await read()).toMatchObject({ tokens: [3], damaged: [4, 5, 6, 7, 8, 9] })
})

test('a damaged line is named as an editor numbers it, also after blank lines of an earlier batch', async () => {
  const { writer, read } = await givenReadJournal()
  writer.appendRaw('\n\n')
  await read()
  writer.appendRaw('garbage\n')
  expect(await read()).toMatchObject({ damaged: [4], damagedLines: [{ file: writer.file, line: 6 }] })
})

test('a line of 1 MiB is a row, and a longer one is damage', async () => {
  const { writer, read } = await givenReadJournal()
  const sized = (tokens, bytes) => {
    const row = writer.usage(tokens, { padding: '' })
    return JSON.stringify({ ...row, padding: 'x'.repeat(bytes - JSON.stringify(row).length) })
  }
  writer.appendRaw(`${sized(3, maxLineBytes)}\r\n${sized(4, maxLineBytes + 1)}\n${sized(5, 3 * maxLineBytes)}`)
  expect(await read()).toMatchObject({ tokens: [3], damaged: [5], hasTornTail: true })
  writer.appendRaw(`\n${asLines(writer.usage(6))}`)
  expect(await read()).toMatchObject({ tokens: [6], damaged: [6] })
})

test('rows of another epoch are stale, and rows without one are kept', async () => {
  const { writer, read } = await givenReadJournal()
  writer.append(writer.usage(3, { historyEpoch: randomUUID() }), writer.usage(4, { historyEpoch: undefined }))
  expect((await read()).tokens).toEqual([4])
})

test('rows copied by an adoption count under the epoch that they came with', async () => {
  const writer = createJournal()
  const legacyHistoryEpoch = randomUUID()
  writer.append(writer.usage(1, { historyEpoch: legacyHistoryEpoch }))
  const offset = statSync(writer.file).size
  writer.put('legacy-adoption.json', { legacyHistoryEpoch, historyEpoch: writer.epoch, offset })
  writer.append(writer.usage(2, { historyEpoch: legacyHistoryEpoch }))
  expect((await tailOf(writer)()).tokens).toEqual([1])
})

test('an old-style journal gives up the rows of a checkout that has a folder of its own', async () => {
  const writer = createJournal({ folder: '--home-ada-shop--' })
  writer.append(writer.usage(1), writer.usage(2, { cwdHash: hashOf('/home/ada-shop') }))
  expect((await tailOf(writer, { adopted: new Set([writer.cwdHash]) })()).tokens).toEqual([2])
})

test('journals that start with the same damage are different histories', async () => {
  const histories = [createJournal(), createJournal()].map(async (writer) => {
    writeFileSync(writer.file, `garbage\n${asLines(writer.usage())}`)
    return (await tailOf(writer)()).cursor.history
  })
  expect(new Set(await Promise.all(histories)).size).toBe(2)
})

test.each([
  ['is missing', (writer) => rmSync(writer.file)],
  ['has no bytes', (writer) => writeFileSync(writer.file, '')],
  ['has half a first line', (writer) => writeFileSync(writer.file, '{"v":1,')],
])('a journal whose file %s is empty', async (_, change) => {
  const writer = createJournal()
  change(writer)
  expect((await tailOf(writer)()).kind).toBe('empty')
})

test.each([
  ['is UTF-16', ({ file }) => writeFileSync(file, readFileSync(file, 'utf8'), 'utf16le'), /UTF-8/],
  ['ends its lines with CR', ({ file }) => writeFileSync(file, '{}\r{}\r'), /LF-ended/],
  ['is a pipe', ({ file }) => rmSync(file) ?? execFileSync('mkfifo', [file]), /not a file/],
  ['has a damaged state', ({ path }) => writeFileSync(join(path, 'state.json'), '{"v":'), /state\.json is damaged/],
])('a journal that %s is unreadable, not empty', async (_, change, message) => {
  const writer = createJournal()
  change(writer)
  const failure = { code: 'unreadable_journal', message: expect.stringMatching(message) }
  await expect(tailOf(writer)()).rejects.toMatchObject(failure)
})

test('the last row is the last whole and valid one', async () => {
  const { writer } = await givenReadJournal()
  writer.appendRaw(`garbage\n${JSON.stringify(writer.usage(3, { ts: '2026-12-01T00:00:00.000Z' }))}`)
  expect(await lastRowTimeOf(writer.journal())).toBe(writer.usage().ts)
})

test('damage is dated by the row before it, also one of an earlier batch', async () => {
  const { writer } = await givenReadJournal()
  const limits = { adopted: new Set(), maxLines: 10, maxBytes: 1e6 }
  const { cursor } = await readBatch(writer.journal(), undefined, limits)
  writer.appendRaw('garbage\n')
  expect((await readBatch(writer.journal(), cursor, limits)).damaged).toEqual([{ line: 4, after: writer.usage().ts }])
})

test('the same lines are read however the bytes arrive, are batched, or were saved', async () => {
  const writer = createJournal()
  const line = fc.oneof(fc.nat(), fc.constantFrom('', ' ', 'damagé 🙂'))
  const saving = fc.record({ bom: fc.constantFrom('', '\ufeff'), end: fc.constantFrom('\n', '\r\n') })
  const cuts = fc.array(fc.integer({ min: 1, max: 700 }), { maxLength: 8 })
  const first = JSON.stringify(writer.boundary())
  await fc.assert(
    fc.asyncProperty(fc.array(line), saving, cuts, fc.integer({ min: 1, max: 5 }), async (lines, how, sizes, max) => {
      const textOf = (it) => (typeof it === 'string' ? it : JSON.stringify(writer.usage(it, { é: '🙂'.repeat(99) })))
      let rest = Buffer.from(how.bom + [first, ...lines.map(textOf), ''].join(how.end))
      writeFileSync(writer.file, '')
      const read = tailOf(writer, { maxLines: max })
      const readings = []
      for (const size of [...sizes, rest.length]) {
        writer.appendRaw(rest.subarray(0, size))
        rest = rest.subarray(size)
        readings.push(await read())
      }
      const counted = [first, ...lines].filter((it) => String(it).trim())
      expect(readings.flatMap((it) => it.tokens)).toEqual(lines.filter((it) => typeof it === 'number'))
      expect(readings.flatMap((it) => it.damaged)).toEqual(
        counted.flatMap((it, index) => (it === 'damagé 🙂' ? [index + 1] : [])),
      )
      expect(readings.at(-1).cursor).toMatchObject({ history: digest(first), lines: counted.length })
    }),
    { numRuns: 60 },
  )
})
