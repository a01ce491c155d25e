// These lines are model-composed. They show what the recorded samples in e2e/fixtures/agents do not.
import { readFileSync } from 'node:fs'
import { expect, test } from 'vitest'
import { writeIn } from '../../e2e/collector/transcripts.ts'
import { tempFolder } from '../../e2e/support/cleanup.ts'
import { claudeSessions } from './session.ts'

/** Each line follows the one before it, unless it names its parent. */
const chained = (lines, prefix = 'line') =>
  lines.map((line, index) => ({
    uuid: `${prefix}-${index}`,
    parentUuid: index > 0 ? `${prefix}-${index - 1}` : null,
    sessionId: 'run',
    ...line,
  }))
const user = (content, more) => ({ type: 'user', message: { content }, ...more })
const assistant = (content, more) => ({ type: 'assistant', message: { content }, ...more })
const call = (id, name, input) => assistant([{ type: 'tool_use', id, name, input }])

function read(lines, folder = tempFolder()) {
  const path = writeIn(folder, 'run.jsonl', chained(lines))
  return claudeSessions.read(readFileSync(path, 'utf8'), path)
}

test('a slash command shows as it was typed, and its output and a notice as statuses', () => {
  const { header, items } = read([
    user(
      '<command-name>/model</command-name>\n<command-message>model</command-message><command-args>opus</command-args>',
    ),
    user('<local-command-caveat>Do not answer.</local-command-caveat>'),
    { type: 'system', subtype: 'local_command', content: '<local-command-stdout>Set to opus</local-command-stdout>' },
    user('<task-notification><output-file>/tmp/a</output-file><summary>Tests ended</summary></task-notification>'),
    user('A skill has these instructions.', { isMeta: true }),
    user('Go on.'),
  ])
  expect(items.map(({ kind, text }) => `${kind}: ${text}`)).toEqual([
    'user: /model opus',
    'status: Set to opus',
    'status: Tests ended',
    'user: Go on.',
  ])
  expect(header.name).toBe('Go on.')
})

test("the user's title comes before the agent's", () => {
  const titles = [
    { type: 'ai-title', aiTitle: 'Made up' },
    { type: 'custom-title', customTitle: 'Typed' },
  ]
  expect(read([user('Hello.'), titles[0]]).header.name).toBe('Made up')
  expect(read([user('Hello.'), titles[1], titles[0]]).header.name).toBe('Typed')
})

test('withheld thinking is left out, a tool that the server ran has its result, and a new block is named', () => {
  const { items } = read([
    assistant([
      { type: 'redacted_thinking', data: 'opaque' },
      { type: 'server_tool_use', id: 'a', name: 'web_search', input: { query: 'rounding' } },
      { type: 'web_search_tool_result', tool_use_id: 'a', content: [{ type: 'web_search_result', url: 'x' }] },
      { type: 'hologram', text: 'unread' },
    ]),
  ])
  expect(items).toMatchObject([
    { name: 'web_search', output: '[web_search_result block]' },
    { kind: 'unknown', type: 'hologram' },
  ])
})

test('images stay with their prompt and their result, and a result without its call still shows', () => {
  const image = { type: 'image', source: { type: 'base64', media_type: 'image/png', data: 'AAAA' } }
  const images = [{ mimeType: 'image/png', data: 'AAAA' }]
  const { items } = read([user([image]), user([{ type: 'tool_result', tool_use_id: 'gone', content: [image] }])])
  expect(items).toMatchObject([
    { kind: 'user', images },
    { name: 'result', images },
  ])
})

test('edits that have no result yet show the diff of their arguments', () => {
  const edits = [
    { old_string: 'a', new_string: 'b' },
    { old_string: 'c', new_string: '' },
  ]
  expect(read([call('a', 'MultiEdit', { edits })]).items[0].diff).toBe('-a\n+b\n…\n-c')
})

test('a summary shows without the instructions around it', () => {
  const summary =
    'This session is being continued.\nPrices were rounded.\n\nPlease continue the conversation from where it ended.'
  expect(read([user(summary, { isCompactSummary: true })]).items).toMatchObject([
    { kind: 'compaction', text: 'Prices were rounded.' },
  ])
})

test("a subagent whose lines are in its parent's file shows apart, and abandons nothing", () => {
  const at = (second) => ({ timestamp: `2026-11-01T12:00:0${second}.000Z` })
  const { items } = read([
    { ...call('a', 'Task', {}), ...at(1) },
    user('Find callers.', { isSidechain: true, parentUuid: null, ...at(2) }),
    assistant('None.', { isSidechain: true, ...at(3) }),
    assistant('Done.', { parentUuid: 'line-0', ...at(4) }),
  ])
  expect(items.map((it) => [it.name ?? it.text, it.subagent, it.abandoned])).toEqual([
    ['Task', undefined, undefined],
    ['Find callers.', 'Subagent', undefined],
    ['None.', 'Subagent', undefined],
    ['Done.', undefined, undefined],
  ])
})

test('a subagent that has not finished follows the call that its description names', () => {
  const folder = tempFolder()
  writeIn(folder, 'run/subagents/agent-x.jsonl', chained([user('Look.', { isSidechain: true })], 'sub'))
  writeIn(folder, 'run/subagents/agent-x.meta.json', JSON.stringify({ toolUseId: 'a', description: 'Scout' }))
  const { items } = read([call('a', 'Agent', {}), call('b', 'Read', {})], folder)
  expect(items.map((it) => it.subagent ?? it.name)).toEqual(['Agent', 'Scout', 'Read'])
})
