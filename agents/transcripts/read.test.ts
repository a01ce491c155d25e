import { appendFileSync, readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import fc from 'fast-check'
import { describe, expect, test } from 'vitest'
import { claudeResponse, expected, piSession, samples, tableOf, writeIn } from '../../e2e/collector/transcripts.ts'
import { tempFolder } from '../../e2e/support/cleanup.ts'
import { mergeCopies } from '../../protocol/usage/transcript-rows.ts'
import { claudeUsage } from '../claude/usage.ts'
import { codexUsage } from '../codex/usage.ts'
import { piUsage } from '../pi/usage.ts'
import { maxLineBytes } from './lines.ts'
import { readTranscript } from './read.ts'

const formats = { claude: claudeUsage, codex: codexUsage, pi: piUsage }
const folder = tempFolder()
const file = join(folder, 'transcript.jsonl')

/** It merges what it reads, and passes each cursor through JSON. */
function givenReader(format, firstLines = {}) {
  const merged = new Map()
  const emit = (row) => merged.set(row.identity, mergeCopies(merged.get(row.identity) ?? { ...row }, { ...row }))
  const read = async (path, cursor) => {
    const next = await readTranscript(format, path, cursor, { emit, firstLineOf: (name) => firstLines[name] ?? {} })
    return JSON.parse(JSON.stringify(next))
  }
  return {
    read,
    rows: () => JSON.parse(JSON.stringify([...merged.values()].sort((a, b) => (a.identity < b.identity ? -1 : 1)))),
  }
}

async function rowsOf(format, content, firstLines) {
  const reader = givenReader(format, firstLines)
  await reader.read(writeIn(folder, 'transcript.jsonl', content))
  return reader.rows()
}

const transcripts = samples
  .map((sample) => ({ ...sample, agent: /\w+/.exec(sample.path)[0] }))
  .filter(({ path, agent }) => formats[agent].isTranscript(path))
const plain = transcripts.filter(({ path }) => !path.endsWith('.zst'))

test('the samples give their expected table, in any order of files', async () => {
  for (const { path, bytes } of transcripts) writeIn(folder, path, bytes)
  const property = fc.asyncProperty(
    fc.shuffledSubarray(transcripts, { minLength: transcripts.length }),
    async (files) => {
      const requests = []
      for (const [agent, format] of Object.entries(formats)) {
        const reader = givenReader(format)
        for (const { path } of files.filter((it) => it.agent === agent)) await reader.read(join(folder, path))
        const own = reader.rows().filter(({ event }) => event === 'model_usage')
        requests.push(...own.map((row) => ({ ...row, agent, project: /shopfront|ledger-api/.exec(row.directory)[0] })))
      }
      expect(tableOf(requests)).toEqual(expected.rows)
    },
  )
  await fc.assert(property, { numRuns: 8 })
})

test('a file gives the same rows however its bytes arrive', async () => {
  const cuts = fc.array(fc.double({ min: 0, max: 1, noNaN: true }), { minLength: 8, maxLength: 30 })
  const property = fc.asyncProperty(fc.constantFrom(...plain), cuts, async ({ agent, bytes }, shares) => {
    const whole = await rowsOf(formats[agent], bytes)
    const reader = givenReader(formats[agent])
    writeFileSync(file, '')
    let [cursor, written] = [undefined, 0]
    for (const end of [...shares, 1].map((share) => Math.round(share * bytes.length)).sort((a, b) => a - b)) {
      appendFileSync(file, bytes.subarray(written, end))
      written = end
      cursor = await reader.read(file, cursor)
    }
    expect(reader.rows()).toEqual(whole)
  })
  await fc.assert(property, { numRuns: 40 })
})

test('skimming a line gives what parsing it does, and so does a file that an editor has saved', async () => {
  for (const { agent, bytes } of plain) {
    const parsed = await rowsOf({ ...formats[agent], skim: undefined }, bytes)
    const lines = String(bytes).trim().split('\n')
    const spaced = lines.map((line) => `${JSON.stringify(JSON.parse(line), null, 1).replace(/\n\s*/g, ' ')}\n`).join('')
    for (const content of [bytes, `\ufeff${lines.join('\r\n\r\n')}\r\n`, spaced]) {
      expect(await rowsOf(formats[agent], content)).toEqual(parsed)
    }
  }
})

test('a file that was rewritten is read again, even at the same length', async () => {
  const reader = givenReader(claudeUsage)
  const padding = { type: 'mode', mode: 'x'.repeat(5000) }
  const cursor = await reader.read(writeIn(folder, 'transcript.jsonl', [claudeResponse({ id: 'a' }), padding]))
  writeFileSync(file, readFileSync(file, 'utf8').replace('"id":"a"', '"id":"b"'))
  await reader.read(file, cursor)
  expect(reader.rows().map(({ identity }) => identity)).toEqual(['a', 'b'])
})

test('a long line counts, even past the limit of what is held in memory', async () => {
  const long = (id, length) => claudeResponse({ id, content: [{ type: 'text', text: 'x'.repeat(length) }] })
  const rows = await rowsOf(claudeUsage, [long('a', 3_000_000), long('b', maxLineBytes + 2_000_000), long('c', 1)])
  expect(rows.map(({ identity, reason }) => reason ?? identity).sort()).toEqual(['a', 'b', 'c'])
})

test('a count that is no number marks its line as damaged, and a null does not', async () => {
  const lineWith = (output_tokens) => [claudeResponse({ id: 'z', usage: { input_tokens: 1, output_tokens } })]
  expect(await rowsOf(claudeUsage, lineWith('7'))).toMatchObject([{ reason: 'damaged_line' }, { inputTokens: 1 }])
  expect(await rowsOf(claudeUsage, lineWith(null))).toMatchObject([{ inputTokens: 1, outputTokens: 0 }])
})

test('a compressed file that is cut short waits, and one that is damaged is named', async () => {
  const { bytes } = transcripts.find(({ path }) => path.endsWith('.zst'))
  const read = (content) => givenReader(codexUsage).read(writeIn(folder, 'a.jsonl.zst', content))
  for (const length of [0, 3, 20, 900]) expect(await read(bytes.subarray(0, length))).toMatchObject({ lines: 0 })
  await expect(read('Some text, which no zstd wrote.')).rejects.toMatchObject({ code: 'unreadable_journal' })
})

describe('Claude Code', () => {
  test('a later line raises a request, which keeps its first time and directory', async () => {
    const later = { timestamp: '2026-11-02T00:00:00.000Z', cwd: '/elsewhere', requestId: 'another' }
    const lines = [
      claudeResponse({ id: 'a', usage: { input_tokens: 9, output_tokens: 1 } }),
      claudeResponse({ id: 'a', usage: { input_tokens: 2, output_tokens: 50 }, ...later }),
    ]
    const first = { ts: '2026-11-01T12:00:00.000Z', directory: '/home/dev/shopfront' }
    expect(await rowsOf(claudeUsage, lines)).toMatchObject([{ inputTokens: 9, outputTokens: 50, ...first }])
  })

  test("an advisor's iterations are further requests, and other iterations are not", async () => {
    const advice = { type: 'advisor_message', model: 'claude-opus-5-6', input_tokens: 20 }
    const line = claudeResponse({
      id: 'a',
      usage: { input_tokens: 1, iterations: [{ type: 'message', input_tokens: 1 }, advice, advice] },
    })
    const rows = await rowsOf(claudeUsage, [line, line])
    expect(rows.map((it) => `${it.model} ${it.inputTokens}`)).toEqual([
      'claude-sonnet-4-6 1',
      'claude-opus-5-6 20',
      'claude-opus-5-6 20',
    ])
  })

  test("a progress line's copy of a subagent's message counts once", async () => {
    const own = claudeResponse({ id: 'a', isSidechain: true, agentId: 'scout', cwd: '/own' })
    const progress = { type: 'progress', cwd: '/parent', data: { message: { ...own, cwd: undefined } } }
    expect(await rowsOf(claudeUsage, [progress, own, progress])).toMatchObject([
      { inputTokens: 1, subagentId: 'scout', directory: '/own' },
    ])
  })

  test('a failure is seen wherever its flag stands, and an output cannot fake one', async () => {
    const content = ['a', 'b', 'c', 'd', 'e', 'f'].map((id) => ({ type: 'tool_use', id, name: 'Bash' }))
    const result = (tool_use_id, more) => ({ tool_use_id, type: 'tool_result', content: 'x'.repeat(1000), ...more })
    const line = (...content) => ({ type: 'user', message: { role: 'user', content }, uuid: 'u' })
    const rows = await rowsOf(claudeUsage, [
      claudeResponse({ usage: {}, content }),
      line(result('a', { is_error: true })),
      line({ tool_use_id: 'b', type: 'tool_result', is_error: true, content: 'x' }),
      line(result('c', { content: '"is_error":true}]},"uuid":"' })),
      line(result('d', { is_error: true }), result('e')),
    ])
    expect(rows.map(({ outcome }) => outcome)).toEqual(['error', 'error', 'success', 'error', 'success', undefined])
  })
})

describe('Codex', () => {
  const line = (type, payload, timestamp = '2026-11-01T12:00:00.000Z') => ({ timestamp, type, payload })
  const meta = (more) => line('session_meta', { id: 'thread', cwd: '/shop', ...more })
  const turn = (turn_id, started_at) => line('event_msg', { type: 'task_started', turn_id, started_at })
  const record = (response_id, input_tokens) => line('token_usage_record', { response_id, usage: { input_tokens } })
  const total = (all, last) => {
    const info = { total_token_usage: { input_tokens: all }, last_token_usage: { input_tokens: last } }
    return line('event_msg', { type: 'token_count', info })
  }
  const inputsOf = async (...lines) =>
    (await rowsOf(codexUsage, lines)).map((it) => it.inputTokens).sort((a, b) => a - b)

  test('each turn of a resumed old file counts by its records or else by its totals', async () => {
    const old = [meta(), turn('1'), total(1, 1), total(1, 1), total(21, 20)]
    expect(await inputsOf(...old, turn('2'), total(21, 20), record('r', 300), total(321, 300))).toEqual([1, 20, 300])
  })

  test('a turn without records that follows one with them does not count its last request again', async () => {
    const recorded = [meta(), turn('1'), record('r', 1), total(1, 1)]
    expect(await inputsOf(...recorded, turn('2'), total(1, 1), total(21, 20))).toEqual([1, 20])
  })

  test("a fork's first total is its parent's, and equal totals of two turns are two requests", async () => {
    expect(await inputsOf(meta(), turn('1'), total(21, 20), total(321, 300))).toEqual([300])
    expect(await inputsOf(meta({ history_base: {} }), turn('1'), total(1, 1), record('r', 20))).toEqual([20])
    const reader = givenReader(codexUsage)
    for (const id of ['1', '2']) await reader.read(writeIn(folder, 'transcript.jsonl', [meta(), turn(id), total(1, 1)]))
    expect(reader.rows()).toHaveLength(2)
  })

  test("without its parent, a replay keeps its turn's start, run and directory, and no model is guessed", async () => {
    const lines = [
      meta({ forked_from_id: 'parent' }),
      meta({ id: 'parent', cwd: '/private' }),
      turn('1', Date.parse('2026-10-05T08:00:00Z') / 1000),
      total(1, 1),
    ]
    const rows = await rowsOf(codexUsage, [
      ...lines,
      turn('2', Date.parse('2026-11-01T12:00:00Z') / 1000),
      total(21, 20),
    ])
    expect(rows.map(({ ts, runId, directory, model }) => [ts.slice(0, 10), runId, directory, model])).toEqual([
      ['2026-10-05', 'parent', '/private', undefined],
      ['2026-11-01', 'thread', '/shop', undefined],
    ])
  })

  test("a subagent's subagent belongs to the first thread's run", async () => {
    const spawnedBy = (id, parent_thread_id) =>
      meta({ id, source: { subagent: { thread_spawn: { parent_thread_id } } } })
    const rows = await rowsOf(codexUsage, [spawnedBy('inner', 'outer'), record('r', 1)], {
      outer: spawnedBy('outer', 'first'),
    })
    expect(rows).toMatchObject([{ runId: 'first', subagentId: 'inner' }])
  })
})

describe('Pi', () => {
  test('a copy belongs to the checkout and run of the oldest header', async () => {
    const fork = (id, day, parentSession) =>
      piSession({ id, timestamp: `2026-11-0${day}T00:00:00.000Z`, cwd: `/${id}`, parentSession })
    const firstLines = { middle: fork('middle', 2, 'first')[0], first: piSession()[0] }
    expect(await rowsOf(piUsage, fork('last', 3, 'middle'), firstLines)).toMatchObject([
      { runId: 'run-1', directory: '/home/dev/shopfront' },
    ])
  })

  test("usage entries and tool results count, and a result's own usage stands for its subagents", async () => {
    const [header, entry] = piSession()
    const details = { results: [{ messages: [entry.message] }] }
    const rows = await rowsOf(piUsage, [
      header,
      entry,
      {
        ...entry,
        id: 'b',
        type: 'usage',
        message: undefined,
        provider: 'google',
        model: 'gemini',
        usage: { input: 20 },
      },
      { ...entry, id: 'c', message: { role: 'toolResult', details, usage: { input: 300 } } },
      { ...entry, timestamp: '2026-11-01T13:00:00.000Z' },
    ])
    expect(rows.map((it) => `${it.model} ${it.inputTokens}`)).toEqual([
      'gpt-5.5 1',
      'gpt-5.5 1',
      'gemini 20',
      'gpt-5.5 300',
    ])
  })
})
