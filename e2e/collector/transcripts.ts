// Laptops with transcripts, whose collector runs in this process, and what a server has stored of them.
import { mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs'
import { dirname, join, relative } from 'node:path'
import { fileURLToPath } from 'node:url'
import * as v from 'valibot'
import { agents } from '../../agents/list.ts'
import { CollectorClient } from '../../collector/client.ts'
import { Collector } from '../../collector/collector.ts'
import { folderOnDisk, stateOf } from '../../collector/state.ts'
import { Checkouts } from '../../collector/transcripts/checkouts.ts'
import { TranscriptSource } from '../../collector/transcripts/transcript-source.ts'
import { tempFolder } from '../support/cleanup.ts'

const fixtures = fileURLToPath(new URL('../fixtures/agents', import.meta.url))
const homes = { claude: '.claude', codex: '.codex', pi: '.pi/agent' }

export const expected = JSON.parse(readFileSync(join(fixtures, 'expected.json'), 'utf8'))

/** Each sample's bytes, by its path below a home folder. */
export const samples = Object.entries(homes).flatMap(([agent, home]) =>
  readdirSync(join(fixtures, agent), { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map((entry) => join(entry.parentPath, entry.name))
    .map((file) => ({ path: join(home, relative(join(fixtures, agent), file)), bytes: readFileSync(file) })),
)

/** The samples' checkouts do not exist here, so a laptop starts as if it had seen them before they were deleted. */
export function rememberSampleCheckouts(folder) {
  const trees = ['shopfront', 'ledger-api'].flatMap((name) => [name, `${name}-fix`].map((tree) => [tree, name]))
  const known = Object.fromEntries(trees.map((pair) => pair.map((name) => `/home/dev/${name}`)))
  return (typeof folder === 'string' ? folderOnDisk(folder) : folder).write('checkouts.json', known)
}

/** `content` is bytes, or the objects of its lines. */
export function writeIn(home, path, content, flag = 'w') {
  mkdirSync(dirname(join(home, path)), { recursive: true })
  const bytes = Array.isArray(content) ? content.map((line) => `${JSON.stringify(line)}\n`).join('') : content
  writeFileSync(join(home, path), bytes, { flag })
  return join(home, path)
}

/** The variables that put every agent's files in a home folder. */
export function environmentOf(home) {
  return Object.fromEntries(agents.slice(1).map(({ name, usage }) => [usage.variables[0], join(home, homes[name])]))
}

/** `send` is its transport. Each `collect` is a new collector, which knows only what the last one saved. */
export async function givenLaptop(send, connection = { server: '' }) {
  const home = tempFolder()
  const env = environmentOf(home)
  const laptop = { home, planRuns: [], progress: [], write: writeIn.bind(null, home) }
  let disk: Map<string, string>
  // It passes everything through JSON, as a disk does.
  const folder = {
    read: async (name, schema) => (disk.has(name) ? v.parse(schema, JSON.parse(disk.get(name))) : undefined),
    write: async (name, value) => void disk.set(name, JSON.stringify(value)),
  }
  laptop.loseState = () => {
    disk = new Map()
    return rememberSampleCheckouts(folder)
  }
  await laptop.loseState()
  laptop.open = () => {
    const setting = { env, version: '1', checkouts: new Checkouts(folder), planRuns: async () => laptop.planRuns }
    return agents.slice(1).map((agent) => {
      const state = stateOf(folder, { server: '', root: agent.name })
      return new TranscriptSource(agent, agent.usage, state, setting)
    })
  }
  laptop.start = async ({ all = true, ...options } = {}) => {
    const sources = laptop.open()
    for (const source of all ? sources : []) {
      await source.consent.update(() => ({ isNamed: true }))
      await source.selectAll()
    }
    const client = new CollectorClient(send, connection)
    const onProgress = (_, progress) => laptop.progress.push(progress)
    return new Collector({ sources, version: '1', client, now: Date.now, onProgress, ...options })
  }
  laptop.collect = async (options) => (await laptop.start(options)).pass()
  return laptop
}

/** Adds up requests as expected.json does. Each has its `agent` and `project`. */
export function tableOf(requests) {
  const table = new Map()
  for (const request of requests) {
    const key = { agent: request.agent, day: request.ts.slice(0, 10), model: request.model, project: request.project }
    const row = table.get(Object.values(key).join(' ')) ?? { ...key, requests: 0 }
    table.set(Object.values(key).join(' '), row)
    row.requests++
    for (const kind of ['input', 'output', 'cacheRead', 'cacheWrite', 'cacheWrite1h', 'reasoning']) {
      row[kind] = (row[kind] ?? 0) + (request[`${kind}Tokens`] ?? 0)
    }
  }
  return [...table.keys()].sort().map((key) => table.get(key))
}

let serial = 0

/** A line of Claude Code with one response. */
export function claudeResponse({ id = `msg_${++serial}`, usage = { input_tokens: 1 }, content = [], ...line } = {}) {
  const message = { id, role: 'assistant', model: 'claude-sonnet-4-6', content, usage }
  const context = { timestamp: '2026-11-01T12:00:00.000Z', cwd: '/home/dev/shopfront', sessionId: 'run-1' }
  return {
    parentUuid: null,
    isSidechain: false,
    message,
    type: 'assistant',
    uuid: `line-${++serial}`,
    ...context,
    ...line,
  }
}

/** A file of Pi with one request, which is the same in each fork. */
export function piSession(header, tokens = 1) {
  const message = { role: 'assistant', provider: 'openai', model: 'gpt-5.5', usage: { input: tokens } }
  return [
    {
      type: 'session',
      version: 3,
      id: 'run-1',
      timestamp: '2026-11-01T11:00:00.000Z',
      cwd: '/home/dev/shopfront',
      ...header,
    },
    { type: 'message', id: 'a1b2c3d4', timestamp: '2026-11-01T12:00:00.000Z', message },
  ]
}
