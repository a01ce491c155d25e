import fc from 'fast-check'
import { expect, test } from 'vitest'
import { redactSession } from '../../client/session/redact.ts'
import { exampleText, fullExample } from '../../e2e/session/planted.ts'
import { readSession } from '../../protocol/session/model.ts'
import { toSession } from './session.ts'

const convert = (document) => redactSession(toSession(document), { home: '' }).apply()
const itemsOf = (...entries) => convert({ segments: [{ entries }] }).items
const message = (id, parentId, fields) => ({ type: 'message', id, parentId, message: fields })
const example = convert(JSON.parse(exampleText))

test('the active Agent speaks, also in the next segment', () => {
  const replies = example.items.filter(({ kind }) => kind === 'assistant')
  expect([...new Set(replies.map(({ segment, speaker }) => `${segment} ${speaker}`))]).toEqual([
    '0 Planner',
    '1 Engineer',
    '2 Engineer',
  ])
})

test('only what is off the way to the last entry is abandoned', () => {
  expect(example.items.filter(({ abandoned }) => abandoned).map(({ id }) => id)).toEqual(['0-10', '0-11-0'])
  const say = (id, parentId) => message(id, parentId, { role: 'user', content: id })
  const abandoned = (...entries) => itemsOf(...entries).flatMap((item) => (item.abandoned ? item.text : []))
  expect(abandoned(say('a', null), say('b', null))).toEqual(['a'])
  expect(abandoned(say('a', 'b'), say('b', 'a'), say('c', 'missing'))).toEqual([])
})

test('a call is joined with its result, its failure and its diff', () => {
  expect(example.items.filter(({ kind }) => kind === 'tool')).toMatchObject([
    { name: 'read', subject: '.env.example', failed: undefined },
    { name: 'bash', failed: true, output: expect.stringContaining('< 503') },
    { name: 'edit', diff: '-await pull();\n+await retry(pull, 3);', output: 'Edited src/sync.ts' },
    { name: 'shell', speaker: 'User', subject: 'printenv SYNC_SECRET' },
    { name: 'task_completed', output: 'Order sync retries three times.' },
    { name: 'write', output: 'Wrote src/sync.test.ts' },
  ])
})

test('a call that was answered on two branches shows the answer of its own', () => {
  const answer = (id) => message(id, 'call', { role: 'toolResult', toolCallId: '1', toolName: 'read', content: id })
  const call = message('call', null, { role: 'assistant', content: [{ type: 'toolCall', id: '1', name: 'read' }] })
  expect(itemsOf(call, answer('left'), answer('kept'))).toMatchObject([
    { output: 'kept' },
    { output: 'left', abandoned: true },
  ])
})

test('older blocks read as newer ones, and what is unknown keeps only its name', () => {
  expect(convert(fullExample()).items.filter(({ segment }) => segment === 3)).toMatchObject([
    { kind: 'thinking', text: 'An older block.' },
    { kind: 'assistant', text: 'Signed.' },
    { kind: 'tool', name: 'fetch', output: 'Fetched.' },
    { kind: 'unknown', type: 'hologram' },
    { kind: 'status', text: 'The provider said no.', failed: true },
    { kind: 'tool', name: 'grep' },
    { kind: 'unknown', type: 'oracle' },
    { kind: 'compaction' },
    { kind: 'status', text: 'A shown notice.' },
    { kind: 'status', text: expect.stringContaining('/fix was expanded') },
    { kind: 'status', text: 'cli: Reconnected.' },
    { kind: 'unknown', type: 'from_the_future' },
  ])
})

test('totals add up every request, and keep an unknown figure apart from 0', () => {
  expect(example.header.totals).toMatchObject({
    requests: 9,
    input: { sum: 17_650 },
    cost: { sum: expect.closeTo(0.06255, 6) },
  })
  const entries = [{ type: 'usage', usage: { input: 5, cacheRead: 0 } }, message('a', null, { role: 'assistant' })]
  expect(convert({ segments: [{ entries }] }).header.totals).toMatchObject({
    input: { sum: 5, missing: 1 },
    cacheRead: { sum: 0, missing: 1 },
    cost: { sum: null, missing: 2 },
  })
})

test('an image inside a text or an argument is left out too', () => {
  const values = { page: '<img src="data:image/png;base64,AAAA">', shot: { type: 'image', data: 'AAAA' } }
  const items = itemsOf(message('a', null, { role: 'assistant', content: [{ type: 'toolCall', arguments: values }] }))
  expect(items[0].input.map(({ value }) => value)).toEqual(['<img src="[image]">', '[image]'])
})

test('with any value in any field, the result is a Session that the viewer reads unchanged', () => {
  const pathsOf = (value, path = []) =>
    Object.entries(typeof value === 'object' && value ? value : {}).flatMap(([key, each]) => [
      [...path, key],
      ...pathsOf(each, [...path, key]),
    ])
  const change = fc.tuple(fc.constantFrom(...pathsOf(fullExample())), fc.jsonValue({ maxDepth: 2 }))
  fc.assert(
    fc.property(fc.array(change, { maxLength: 40, size: 'max' }), (changes) => {
      const document = fullExample()
      for (const [path, value] of changes) {
        const parent = path.slice(0, -1).reduce((each, key) => each?.[key], document)
        if (typeof parent === 'object' && parent) parent[path.at(-1)] = value
      }
      const session = JSON.parse(JSON.stringify(convert(document)))
      expect(readSession(session)).toEqual(session)
    }),
  )
})
