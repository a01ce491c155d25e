// A server in this process, with a clock that tests can move, and its callers over real HTTP.
import { randomUUID } from 'node:crypto'
import { fileURLToPath } from 'node:url'
import { brotliCompressSync, constants } from 'node:zlib'
import { pino } from 'pino'
import { onTestFinished } from 'vitest'
import { loadConfig } from '../../cli/config/load.ts'
import { openDatabase } from '../../db/open.ts'
import { outbox } from '../../exporters/outbox/outbox.ts'
import { digest } from '../../protocol/hashes.ts'
import { csrfHeader } from '../../protocol/team/console.ts'
import { parseOneTimeLink } from '../../protocol/team/links.ts'
import { RowPacker } from '../../protocol/usage/packed-rows.ts'
import { startServer } from '../../server/start.ts'
import { issueLink } from '../../server/team/links.ts'
import { createToken } from '../../server/team/report-tokens.ts'
import { tempFolder } from '../support/cleanup.ts'
import { createDatabase } from '../support/database.ts'
import { freePort } from '../support/processes.ts'

const built = (name) => fileURLToPath(new URL(`../../dist/${name}`, import.meta.url))

/** It stops with the test, and so frees its connections, unless `stopAt` is `atEnd`. */
export async function startTeam({ databaseUrl, stopAt = onTestFinished, ...env } = {}) {
  const [port, home] = [await freePort(), tempFolder()]
  const { values } = loadConfig({ PLANHOUSE_HOME: home, PLANHOUSE_PORT: String(port), ...env })
  const log = pino({ level: 'error' })
  const team = { url: `http://127.0.0.1:${port}`, time: Date.parse('2026-11-10T12:00:00Z'), localInvite: randomUUID() }
  team.databaseUrl = databaseUrl ?? (await createDatabase())
  const place = { url: team.databaseUrl, home, migrationsFolder: built('migrations') }
  const server = await startServer({
    ...values,
    policy: values,
    outbox,
    log,
    version: '1.2.3',
    localInvite: team.localInvite,
    webFolder: built('web'),
    configSchema: {},
    now: () => new Date(team.time),
    openDatabase: () => openDatabase({ ...place, log, signal: new AbortController().signal }),
  })
  stopAt(server.stop)

  team.context = server.store
  team.sql = server.store.sql
  team.link = async (grants, personName) =>
    tokenOf(await issueLink(server.store, values.publicUrl, { grants, personName }))
  team.redeem = async (invite, personName = 'user') =>
    deviceOf(team, await call(`${team.url}/api/collector/connect`, {}, { invite, personName, deviceName: 'laptop' }))
  team.connect = async (personName) => team.redeem(await team.link('device', personName))
  team.signIn = async (role = 'owner', personName) => browserOf(team, await team.link(role, personName))
  team.reportToken = (personId) =>
    createToken(server.store, { name: 'dashboard', personId, expiresAt: new Date(team.time + 3_600_000) })
  team.owner = await team.signIn()
  return team
}

export const tokenOf = ({ url }) => parseOneTimeLink(url).token

/** Rejects with the refusal's `status` and `code`. */
export async function call(url, headers, body) {
  const encoded = Buffer.isBuffer(body) ? body : JSON.stringify(body)
  const response = await fetch(url, body === undefined ? { headers } : { method: 'POST', headers, body: encoded })
  const reply = await response.json()
  if (!response.ok) throw Object.assign(new Error(reply.message), { status: response.status, code: reply.error })
  return Object.defineProperty(reply, 'headers', { value: response.headers })
}

export async function browserOf(team, token) {
  const me = await call(`${team.url}/api/console/sign-in`, { [csrfHeader]: '1' }, { token })
  const [setCookie] = me.headers.getSetCookie()
  const headers = { cookie: setCookie.split(';')[0], [csrfHeader]: '1' }
  const get = (path) => call(`${team.url}/api/console${path}`, headers)
  return {
    ...me,
    setCookie,
    headers,
    get,
    post: (path, body = {}) => call(`${team.url}/api/console${path}`, headers, body),
    report: (query) =>
      get(`/report?${new URLSearchParams({ start: '2026-10-28', end: '2026-11-20', tz: 'UTC', ...query })}`),
    tokens: async (query) => (await team.owner.report(query)).total.totals.tokens.value,
  }
}

export const compress = (bytes) => brotliCompressSync(bytes, { params: { [constants.BROTLI_PARAM_QUALITY]: 1 } })

function deviceOf(team, connected) {
  const headers = { authorization: `Bearer ${connected.token}` }
  const post = (route, body, extra) => call(`${team.url}/api/collector/${route}`, { ...headers, ...extra }, body)
  const upload = (body) => post('uploads', compress(JSON.stringify(body)), { 'content-encoding': 'br' })
  return {
    ...connected,
    headers,
    post,
    upload,
    send: (journal, afterLine, throughLine) => upload(uploadOf(journal, afterLine, throughLine)),
    status: (journals = [], extra) =>
      post('status', { collectorVersion: '1.2.3', unselectedProjects: 2, journals }, extra),
  }
}

export const identityOf = ({ name, lines }) => ({
  name,
  folder: digest(name),
  history: digest(JSON.stringify(lines[0])),
})

export const statusOf = (journal, extra) => ({
  ...identityOf(journal),
  state: 'readable',
  tornTail: false,
  recording: true,
  ...extra,
})

/** A journal here is `{name, lines}`, and a line is a row or, if damaged, a string. */
export function uploadOf(journal, afterLine = 0, throughLine = journal.lines.length, isSent = (_line) => true) {
  const packer = new RowPacker()
  const damaged = []
  for (let line = afterLine + 1; line <= throughLine; line++) {
    if (!isSent(line) || packer.add(journal.lines[line - 1], line) !== 'damaged') continue
    damaged.push({ line, after: journal.lines.slice(0, line).findLast((it) => it.ts)?.ts })
  }
  return { ...identityOf(journal), afterLine, throughLine, damaged, ...packer.packed }
}

export const boundary = (extra) => ({
  v: 1,
  event: 'collection_epoch',
  ts: '2026-10-27T00:00:00.000Z',
  enabled: true,
  historyEpoch: randomUUID(),
  ...extra,
})

export const row = (event, extra) => ({
  v: 2,
  event,
  ts: '2026-11-01T12:00:00.000Z',
  eventId: randomUUID(),
  recorderId: randomUUID(),
  cwdHash: 'c0ffee00'.repeat(8),
  ...extra,
})

export const usage = (inputTokens, extra) =>
  row('model_usage', {
    inputTokens,
    outputTokens: 0,
    cacheReadTokens: 0,
    cacheWriteTokens: 0,
    inputCacheBasis: 'excludes_cache',
    costAmount: 0,
    costCurrency: 'USD',
    costSource: 'reported',
    ...extra,
  })

export const journalOf = (name, ...rows) => ({ name, lines: [boundary(), ...rows] })
