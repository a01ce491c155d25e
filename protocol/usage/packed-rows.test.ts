import fc from 'fast-check'
import { expect, test } from 'vitest'
import { time } from './field-kinds.ts'
import { isSound, RowPacker, unpackRows } from './packed-rows.ts'
import { allowedEvent, kinds } from './rows.ts'
import { uploadLimits } from './uploads.ts'

const ts = '2026-11-01T12:00:00.000Z'
const usage = { v: 2, ts, event: 'model_usage', eventId: 'a' }
const textOf = (packer) => JSON.stringify(packer.packed)

function packed(...lines) {
  const packer = new RowPacker()
  for (const [index, line] of lines.entries()) packer.add(line, index + 1)
  return JSON.parse(textOf(packer))
}

const leaving = (...lines) => unpackRows(packed(...lines)).map((row) => ({ ...row }))

/** What the server reads back from a block of the rows in an upload. */
function stored(upload) {
  const packer = new RowPacker({ isChecked: true })
  for (const row of unpackRows(upload)) packer.add(row, row.line)
  return unpackRows(JSON.parse(textOf(packer)), { isChecked: true })
}

test('free text leaves in no field, known or unknown, of any row', () => {
  const text = '/home/ada/secret plan'
  const fields = Object.fromEntries([...Object.keys(kinds), 'details', 'planName'].map((field) => [field, text]))
  const packer = new RowPacker()
  for (const [v, event] of [
    [2, 'model_usage'],
    [2, 'execution_finished'],
    [2, text],
    [1, 'triage_reported'],
    [1, text],
  ]) {
    packer.add({ ...fields, coverage: { usage: text, [text]: text }, eventId: 'a', v, event, ts }, 1)
  }
  expect(packer.packed.rows).toHaveLength(4)
  expect(textOf(packer)).not.toContain('secret')
})

test('null stays null and 0 stays 0, while a value of the wrong kind is left out', () => {
  const given = { inputTokens: null, outputTokens: 0, cacheReadTokens: -1, cacheWriteTokens: -2, reasoningTokens: '3' }
  expect(leaving({ ...usage, ...given })).toStrictEqual([{ line: 1, ...usage, inputTokens: null, outputTokens: 0 }])
})

test('a line without a time or an id is damage, and one of a later version or event is only unknown', () => {
  const lines = [
    [],
    null,
    { ...usage, ts: 1 },
    { ...usage, eventId: '' },
    { ...usage, v: 3 },
    { ...usage, event: 'new' },
  ]
  expect(lines.map((line) => new RowPacker().add(line, 1))).toEqual([...Array(4).fill('damaged'), 'unknown', 'unknown'])
  expect(lines.map(isSound)).toEqual([...Array(4).fill(false), true, true])
})

test('other spellings of a time give the same time, and one that is ambiguous or not real gives none', () => {
  for (const text of ['2026-11-01T12:00:00Z', '2026-11-01 17:45:00.000000+05:45', '2026-11-01t12:00z']) {
    expect(time(text)).toBe(ts)
  }
  const days = ['2026-02-29', '2028-02-30', '2026-04-31', '2026-13-01'].map((day) => `${day}T12:00:00.000Z`)
  expect([...days, '2026-11-01T12:00:00', '2026-11-01', '11/01/2026'].filter(time)).toEqual([])
  expect(time('2028-02-29T12:00:00.000Z')).toBeDefined()
})

const value = fc.constantFrom('a', 'b', 'turn', 'not an id', ts, -1, -2, 0, 7, null, true, undefined)
const lines = fc.array(
  fc.record({
    ...Object.fromEntries(
      ['eventId', 'recorderId', 'model', 'outcome', 'usageKind', 'endedAt', 'inputTokens'].map((field) => [
        field,
        value,
      ]),
    ),
    v: fc.constantFrom(1, 2, 2, 2),
    ts: fc.constantFrom(ts, ts, ts, 'never'),
    event: fc.constantFrom('model_usage', 'execution_finished', 'tool_exposure', 'unlisted'),
  }),
  { maxLength: 40, size: 'max' },
)

test('a row is the same whatever it is packed with, and however often', () => {
  fc.assert(
    fc.property(lines, (some) => {
      const rows = leaving(...some)
      expect(rows).toEqual(some.flatMap((line, index) => leaving(line).map((row) => ({ ...row, line: index + 1 }))))
      expect(stored(packed(...some))).toEqual(rows)
    }),
  )
})

test("an event that only a newer collector knows is left out, and changes no other row's fields", () => {
  const upload = packed(
    { ...usage, model: 'old' },
    { ...usage, event: 'response_latency', model: 'new' },
    { ...usage, model: 'new' },
  )
  upload.layouts[1].event = 'newer'
  expect(unpackRows(upload).map(({ model }) => model)).toEqual(['old', 'new'])
})

test('whatever a device sends, only rows that the allow-list would pass come out', () => {
  const { layouts } = packed(usage)
  const row = fc
    .array(fc.oneof(value, fc.jsonValue()), { maxLength: 40, size: 'max' })
    .map((rest) => [0, 1, ts, ...rest])
  fc.assert(
    fc.property(fc.array(fc.oneof(row, fc.jsonValue())), fc.array(fc.jsonValue()), (rows, junk) => {
      const upload = { layouts: [...layouts, ...junk], rows }
      const unpacked = unpackRows(upload)
      expect(leaving(...unpacked)).toEqual(unpacked.map((row, index) => ({ ...row, line: index + 1 })))
      expect(stored(upload)).toEqual(unpacked)
    }),
  )
})

test('each value that the allow-list passes is written as JSON would write it', () => {
  const names = fc.oneof(fc.string(), fc.stringMatching(/^a[a-z"\\é\n]{0,3}$/), fc.constant('a'.repeat(128)))
  const numbers = fc.oneof(fc.nat(), fc.maxSafeNat(), fc.double({ min: 0, max: 1e9 }), fc.constantFrom(9, 10, 2 ** 31))
  fc.assert(
    fc.property(fc.array(fc.oneof(names, numbers), { maxLength: 30 }), (values) => {
      const { fields } = allowedEvent(2, 'model_usage')
      const all = (value) => Object.fromEntries(fields.map((field) => [field, value(field)]))
      const lines = values.map((value) => ({ ...all(() => value), ...usage }))
      const expected = values.map((value, index) => ({
        ...all((field) => kinds[field](value)),
        ...usage,
        line: index + 1,
      }))
      expect(leaving(...lines)).toEqual(expected)
    }),
  )
})

test.each([
  'claude-sonnet-4-5@20250929',
  'opus[1m]',
  'arn:aws:bedrock:us-east-1:123456789012:inference-profile/us.anthropic.claude-opus-4-1-20250805-v1:0',
  '@cf/meta/llama-3.1-8b-instruct',
  '01-ai/Yi-34B-Chat',
  'llama3.1:8b-instruct-q4_K_M',
])('the model %s keeps its name', (model) => {
  expect(leaving({ ...usage, model, provider: '302ai' })).toMatchObject([{ model, provider: '302ai' }])
})

test.each(['/models/a.gguf', '~/models/a.gguf', '../a', 'C:\\models', 'two words', 'a\n', 'a'.repeat(129)])(
  'a path or free text such as %j does not leave as a model',
  (model) => expect(leaving({ ...usage, model })[0]).not.toHaveProperty('model'),
)

test('a full upload of the longest rows is within the limit of bytes', () => {
  const longest = allowedEvent(2, 'model_usage').fields.map((field) => kinds[field]('a'.repeat(128)) ?? 'x'.repeat(26))
  expect((JSON.stringify(longest).length + 64) * uploadLimits.rows).toBeLessThan(uploadLimits.bytes)
})
