import { readdirSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { expect, test } from 'vitest'
import { readSession } from '../../protocol/session/model.ts'
import { listSessions } from './find.ts'
import { isTranscript, parseTranscript, readTranscript } from './read.ts'
import { redactSession } from './redact.ts'

const root = fileURLToPath(new URL('../../e2e/fixtures/agents', import.meta.url))
const env = {
  CLAUDE_CONFIG_DIR: join(root, 'claude'),
  CODEX_HOME: join(root, 'codex'),
  PI_CODING_AGENT_DIR: join(root, 'pi'),
}
const saved = listSessions(env, () => true)
const pathOf = (id) => saved.find((it) => it.id.includes(id)).path
const redacted = (raw) => redactSession(raw, { home: '/home/dev' }).apply()
const open = async (id) => redacted(await readTranscript(pathOf(id), env))
const fromLines = (lines) =>
  redacted(parseTranscript(Buffer.from(lines.map((line) => JSON.stringify(line)).join('\n')), join(root, 'none.jsonl')))

/** A line for each item. */
const outlineOf = ({ items }) =>
  items.map((item) =>
    [
      item.abandoned && '(abandoned)',
      item.subagent && `[${item.subagent}]`,
      item.kind === 'tool' ? `${item.name} ${item.subject}` : `${item.kind}: ${item.text}`,
      item.failed && '(failed)',
    ]
      .filter(Boolean)
      .join(' '),
  )

test('the list has each Session once, latest first, and no subagent', () => {
  expect(
    saved
      .map(({ source }) => source)
      .sort()
      .join(),
  ).toBe([...Array(5).fill('claude'), ...Array(6).fill('codex'), ...Array(4).fill('pi')].join())
  expect(saved[0]).toMatchObject({ source: 'codex', title: 'Check the totals.', directory: '/home/dev/ledger-api-fix' })
})

test('the totals of all Sessions are those of the usage report, with each request once', async () => {
  const sums = {}
  for (const { source, path } of saved) {
    const { totals } = (await readTranscript(path, env)).header
    sums[source] ??= { requests: 0, input: 0, output: 0, cacheRead: 0, cacheWrite: 0 }
    for (const name of Object.keys(sums[source])) sums[source][name] += totals[name].sum ?? totals[name]
  }
  const { totals } = JSON.parse(readFileSync(join(root, 'expected.json'), 'utf8'))
  expect(totals).toMatchObject(['claude', 'codex', 'pi'].map((agent) => ({ agent, ...sums[agent] })))
})

test('the cost is at list price, and agrees with the one that Claude Code wrote down', async () => {
  const own = readFileSync(pathOf('fed95584'), 'utf8').match(/(?<="totalCostUSD":)[\d.]+/g)
  const { cost, isCostEstimated } = (await open('fed95584')).header.totals
  expect({ ...cost, isCostEstimated }).toEqual({
    sum: expect.closeTo(Number(own.at(-1)), 7),
    missing: 0,
    isCostEstimated: true,
  })
})

test("no file gives away its secret or a vendor's prompt, and the viewer knows every item", async () => {
  const paths = readdirSync(root, { recursive: true }).filter((path) => /\.jsonl(\.zst)?$/.test(path))
  for (const path of paths) {
    const session = JSON.parse(JSON.stringify(redacted(await readTranscript(join(root, path), env))))
    const shown = session.items.filter(({ kind }) => kind !== 'branch_summary')
    expect(JSON.stringify(session)).not.toMatch(/q7Lw2Xv9Rk4Tz8Mb3Nc6Hd5F|\/home\/dev|b3BhcXVl|c2lnbmF0dXJl/)
    expect(JSON.stringify(shown), path).not.toMatch(/vendor text|system-reminder|environment_context|"unknown"/)
    expect(readSession(session)).toEqual(session)
  }
})

test.each([
  ['Claude Code', 'e4126ef8'],
  ['an older Claude Code', '66c94a6f'],
  ['Codex', '81fe'],
  ['an older Codex', '9404'],
  ['Pi', '7758'],
])('%s shows its thinking, a secret file, a failed command and an edit', async (_, id) => {
  const { items } = await open(id)
  const tool = (subject) => items.find((item) => item.subject?.endsWith(subject))
  expect(items.find(({ kind, subagent }) => kind === 'thinking' && !subagent).text).toMatch(
    /^Rounding down loses money/,
  )
  expect(tool('.env').output).toContain('PAYMENT_TOKEN=[REDACTED]')
  expect(tool('sh test.sh')).toMatchObject({ failed: true, output: expect.stringContaining('cannot open test.sh') })
  expect(items.filter(({ failed }) => failed)).toHaveLength(1)
  expect(items.filter(({ diff }) => diff).map(({ diff }) => diff)).toEqual([
    expect.stringMatching(/^-.*return Math\.floor.*\n\+.*return Math\.round/m),
  ])
})

test.each([
  ['e4126ef8', 'Agent Find callers', 'Find callers'],
  ['66c94a6f', 'Task Find callers', 'Find callers'],
  ['6d42', 'spawn_agent List the callers of price.', 'Turing'],
  ['9404', 'spawn_agent List the callers of price.', 'Turing'],
  ['ac59', 'spawn_agent callers', 'Confucius /root/callers'],
  ['9919', 'subagent scout', 'scout'],
])("in %s, a subagent's own work follows the call that started it", async (id, call, label) => {
  const outline = outlineOf(await open(id))
  const work = outline.filter((line) => line.startsWith('['))
  expect(outline.slice(outline.indexOf(call) + 1, outline.indexOf(call) + 1 + work.length)).toEqual(work)
  expect(work.at(-1)).toBe(`[${label}] assistant: Nothing calls it.`)
  expect(work.join()).not.toContain('Ask a subagent')
})

test.each(['9cb9c670', 'ab6d', '9404', '954f'])(
  'the fork %s shows what it inherited, and its compaction',
  async (id) => {
    const { header, items } = await open(id)
    expect(header.totals.inheritedRequests).toBeGreaterThan(0)
    expect(header.name).toMatch(/^What|^Ask/)
    expect(items.findLast(({ kind }) => kind === 'compaction').text).toContain('rounding of prices was looked at')
  },
)

test('errors and interruptions show as such', async () => {
  expect(outlineOf(await open('f019f2b6')).filter((line) => line.endsWith('(failed)'))).toEqual([
    'status: API Error: 400 Scripted failure. (failed)',
    'status: Trying again after an API error. 529 Scripted failure. (failed)',
    'status: The reply was stopped. (failed)',
  ])
  expect(outlineOf(await open('ae36')).filter((line) => line.endsWith('(failed)'))).toEqual([
    expect.stringContaining('Scripted failure.'),
    'status: The reply was stopped. (failed)',
  ])
})

const claudeLine = (uuid, parentUuid, type, content, id = uuid) => ({
  uuid,
  parentUuid,
  type,
  sessionId: 'run',
  message: { content, id: type === 'assistant' ? id : undefined },
})

test('a rewind in Claude Code abandons a branch, and parallel calls do not', () => {
  const call = (id) => [{ type: 'tool_use', id, name: 'Read', input: { file_path: id } }]
  const result = (id) => [{ type: 'tool_result', tool_use_id: id, content: `text of ${id}` }]
  const session = fromLines([
    claudeLine('1', null, 'user', 'Read both.'),
    claudeLine('2', '1', 'assistant', call('a'), 'both'),
    claudeLine('3', '2', 'assistant', call('b'), 'both'),
    claudeLine('4', '3', 'user', result('b')),
    claudeLine('5', '2', 'user', result('a')),
    claudeLine('6', '5', 'user', 'Delete them.'),
    claudeLine('7', '6', 'assistant', 'Sure?'),
    claudeLine('8', '5', 'user', 'Keep them.<system-reminder>Be brief.</system-reminder>'),
  ])
  expect(outlineOf(session)).toEqual([
    'user: Read both.',
    'Read a',
    'Read b',
    '(abandoned) user: Delete them.',
    '(abandoned) assistant: Sure?',
    'user: Keep them.',
  ])
  expect(session.items.flatMap(({ output }) => output ?? [])).toEqual(['text of a', 'text of b'])
})

test("a user's own command is a tool call, so the secret file that it prints is redacted", () => {
  const { items } = fromLines([
    claudeLine('1', null, 'user', '<bash-input>cat deploy.key</bash-input>'),
    claudeLine('2', '1', 'user', '<bash-stdout>marmalade</bash-stdout><bash-stderr></bash-stderr>'),
  ])
  expect(items).toMatchObject([{ speaker: 'User', subject: 'cat deploy.key', output: '[REDACTED]' }])
})

test('a turn that Codex rolled back is abandoned, and a fork says if its start is gone', () => {
  const event = (payload) => ({ type: 'event_msg', payload })
  const session = fromLines([
    { type: 'session_meta', payload: { id: 'b', history_base: { thread_id: 'a', end_ordinal_exclusive: 9 } } },
    event({ type: 'user_message', message: 'One.' }),
    event({ type: 'user_message', message: 'Two.' }),
    event({ type: 'thread_rolled_back', num_turns: 1 }),
    event({ type: 'user_message', message: 'Three.' }),
  ])
  expect(outlineOf(session)).toEqual([
    expect.stringContaining('was not found'),
    'user: One.',
    '(abandoned) user: Two.',
    'user: Three.',
  ])
})

test.each(['f019f2b6', 'ae36', '9919'])('%s reads the same however it was saved, or while it is written', (id) => {
  const text = readFileSync(pathOf(id), 'utf8')
  const read = (content) => redacted(parseTranscript(Buffer.from(content), pathOf(id)))
  for (const variant of [`\ufeff${text}`, text.replaceAll('\n', '\r\n\r\n'), text.trim(), `${text}{"type":"us`])
    expect(read(variant)).toEqual(read(text))
  expect(read(text.replace(/\n(?=.*\n$)/, '\n{"cut\n')).items.at(-1).text).toMatch(/1 damaged line/)
  expect(isTranscript(Buffer.from(text))).toBe(true)
  expect(isTranscript(Buffer.from(`# A Plan\n\n${text}`))).toBe(false)
})
