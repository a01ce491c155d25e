// These lines are model-composed. They show what the recorded samples in e2e/fixtures/agents do not.
import { readFileSync } from 'node:fs'
import { expect, test } from 'vitest'
import { writeIn } from '../../e2e/collector/transcripts.ts'
import { tempFolder } from '../../e2e/support/cleanup.ts'
import { codexSessions } from './session.ts'

const meta = (id, more) => ({ type: 'session_meta', payload: { id, cwd: '/shop', ...more } })
const event = (type, more) => ({ type: 'event_msg', payload: { type, ...more } })
const item = (type, more) => event('item_completed', { item: { type, ...more } })
const response = (type, more) => ({ type: 'response_item', payload: { type, ...more } })
const text = (text) => [{ type: 'text', text }]

function itemsOf(lines, folder = tempFolder()) {
  const path = writeIn(folder, 'rollout_main.jsonl', [meta('main'), ...lines])
  return codexSessions.read(readFileSync(path, 'utf8'), path).items
}

test('a call of an MCP tool shows once, with its result or its failure, in either kind of file', () => {
  const invocation = { server: 'docs', tool: 'find', arguments: { query: 'rounding' } }
  const items = itemsOf([
    response('function_call', { name: 'mcp__docs__find', call_id: 'a', arguments: '{}' }),
    event('mcp_tool_call_end', { call_id: 'a', invocation, result: { Ok: { content: text('Found.') } } }),
    response('function_call_output', { call_id: 'a', output: 'What the model was given.' }),
    event('mcp_tool_call_end', { call_id: 'b', invocation, result: { Err: 'No server.' } }),
    item('McpToolCall', { id: 'c', ...invocation, result: { content: text('No page.'), isError: true } }),
    item('McpToolCall', { id: 'd', ...invocation, status: 'failed', result: null, error: { message: 'Too slow.' } }),
  ])
  expect(items.map(({ name, output, failed }) => [name, output, failed])).toEqual([
    ['mcp__docs__find', 'Found.', undefined],
    ['docs.find', 'No server.', true],
    ['docs.find', 'No page.', true],
    ['docs.find', 'Too slow.', true],
  ])
})

test('each kind of command shows with its output and exit code', () => {
  const command = ['bash', '-lc', 'make test']
  const output = JSON.stringify({ output: 'No rule.\n', metadata: { exit_code: 2 } })
  const items = itemsOf([
    response('local_shell_call', { call_id: 'a', action: { command } }),
    response('function_call_output', { call_id: 'a', output }),
    response('function_call', { name: 'shell_command', call_id: 'b', arguments: '{"command":"ls"}' }),
    response('function_call_output', { call_id: 'b', output: 'Exit code: 0\nWall time: 0 seconds\nOutput:\nsrc' }),
    event('exec_command_end', {
      call_id: 'c',
      source: 'user_shell',
      command: ['git', 'log'],
      aggregated_output: 'One',
    }),
    item('CommandExecution', { id: 'd', command, status: 'declined' }),
  ])
  expect(items.map(({ speaker, input, output, failed }) => [speaker, input[0].value, output, failed])).toEqual([
    ['Codex', 'make test', 'No rule.\n[exit code 2]', true],
    ['Codex', 'ls', 'src', undefined],
    ['User', 'git log', 'One', undefined],
    ['Codex', 'make test', '', true],
  ])
})

test('a patch that adds and deletes files names each of them', () => {
  const changes = { 'new.js': { type: 'add', content: 'a\nb\n' }, 'old.js': { type: 'delete', content: 'c\n' } }
  expect(itemsOf([item('FileChange', { id: 'a', changes })])[0].diff).toBe('new.js\n+a\n+b\nold.js\n-c')
})

test('a plan, raw thinking, a web search, a change of model and an error each show', () => {
  const items = itemsOf([
    { type: 'turn_context', payload: { model: 'gpt-5.4' } },
    event('agent_reasoning_raw_content', { text: 'Think.' }),
    response('web_search_call', { action: { query: 'rounding' } }),
    { type: 'turn_context', payload: { model: 'gpt-5.5' } },
    item('Plan', { text: '# Round prices' }),
    event('error', { message: 'Out of quota.' }),
  ])
  expect(items).toMatchObject([
    { kind: 'thinking', text: 'Think.' },
    { name: 'web_search', input: [{ name: 'query', value: 'rounding' }] },
    { kind: 'status', text: 'Model: gpt-5.5' },
    { kind: 'assistant', text: '# Round prices', model: 'gpt-5.5' },
    { kind: 'status', text: 'Out of quota.', failed: true },
  ])
})

test('images stay with their prompt and their output', () => {
  const image_url = 'data:image/png;base64,AAAA'
  const items = itemsOf([
    event('user_message', { message: 'Look.', images: [image_url] }),
    item('UserMessage', { content: [{ type: 'image', image_url }] }),
    response('function_call', { name: 'view_image', call_id: 'a', arguments: '{}' }),
    response('function_call_output', { call_id: 'a', output: [{ type: 'input_image', image_url }] }),
  ])
  expect(items.map(({ images }) => images)).toEqual(Array(3).fill([{ mimeType: 'image/png', data: 'AAAA' }]))
})

test('a thread that Codex started by itself stays behind, with its prompt', () => {
  const folder = tempFolder()
  const check = meta('check', { parent_thread_id: 'main', source: { subagent: { other: 'guardian' } } })
  writeIn(folder, 'rollout_check.jsonl', [check, event('user_message', { message: "The vendor's prompt." })])
  expect(itemsOf([event('user_message', { message: 'Hello.' })], folder)).toMatchObject([{ text: 'Hello.' }])
})
