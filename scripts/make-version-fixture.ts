// Adds e2e/fixtures/versions/NAME: a backup in which every table holds something, and the laptop that fed it.
// e2e/backup/versions.test.ts opens each such folder for ever after, so run this for each release and keep the old
// ones. After `npm run build`: npx tsx scripts/make-version-fixture.ts NAME. All that it writes is made up.
import { once } from 'node:events'
import { appendFileSync, cpSync, mkdirSync, readdirSync, realpathSync, writeFileSync } from 'node:fs'
import { createServer } from 'node:http'
import type { AddressInfo } from 'node:net'
import { join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { cleanUp, tempFolder } from '../bench/support/cleanup.ts'
import { type BenchServer, type Environment, runCommand, startServer } from '../bench/support/server.ts'
import { tableRules } from '../db/backup/tables.ts'
import { holdProvider, setIdentities } from '../db/team/identities.ts'
import { discardGeneration } from '../db/usage/clear.ts'
import { OldDatabase } from '../e2e/import/old-database.ts'
import { startLangfuse } from '../e2e/langfuse/double.ts'
import { createCipher } from '../protocol/encryption.ts'
import { SpaceClient } from '../protocol/plans/client.ts'
import { parseLink } from '../protocol/plans/link.ts'

const [name] = process.argv.slice(2)
if (!name) throw new Error('Name the fixture, as after the version that makes it.')
const fixture = join('e2e/fixtures/versions', name)
const reportArgs = ['report', '--start', '2026-10-28', '--end', '2026-11-06', '--tz', 'UTC']
const plan = '# Keep the receipts\n\nStore each one for seven years.\n\n![A receipt](receipt.svg)\n'
const comment = 'Ten years in some countries.'

const json = async (env: Environment, ...args: string[]) =>
  JSON.parse(await runCommand([...args, '--json'], env, env.HOME))

const [work, langfuse] = [realpathSync(tempFolder()), await startLangfuse({ lagMs: 0 })]
const root = join(work, 'journals')
const laptop = { HOME: work, PLANHOUSE_HOME: join(work, 'home'), CLAUDE_CONFIG_DIR: join(work, 'claude') }
const checkout = join(work, 'shopfront')
const webhook = createServer((_, response) => response.end()).unref()
await once(webhook.listen(0, '127.0.0.1'), 'listening')
const collect = (): Promise<unknown> => json(laptop, 'collect', '--once', '--all', '--from', root)

try {
  let server = await startServer()
  const reviewerUrl = await sharePlans(server)
  cpSync('e2e/fixtures/journal', root, { recursive: true, filter: (path) => !path.endsWith('expected.json') })
  await json(laptop, 'connect', (await json(server.env, 'invite', 'Ada')).url, '--device', 'laptop')
  await collect()
  await collectTranscript()
  await setUpSpendAndNotices(server)
  await exportAll(server)

  // A restore fills the tables that only a restored database uses.
  await json(server.env, 'backup', join(work, 'earlier'))
  for (const change of ['--add', '--revoke']) await json(laptop, 'links', 'kept.md', change, 'Passing')
  appendFileSync(join(root, readdirSync(root).sort()[0] ?? '', 'metrics.jsonl'), 'a damaged line\n')
  await collect()
  await server.stop()
  await json(server.env, 'restore', join(work, 'earlier'), '--overwrite')
  server = await startServer(server.env, ['--no-exporters'])
  await collect()
  await json(server.env, 'channels', 'test')
  await server.stop()
  await fillTheRest(server)
  const empty = await emptyTables(server)
  if (empty.length > 0) throw new Error(`Put something in ${empty.join(', ')}.`)

  await json(server.env, 'backup', join(work, 'team.backup'))
  const { total } = await json(server.env, ...reportArgs)
  const [destination] = await json(server.env, 'destinations', 'status')
  const expected = {
    server: server.url,
    root,
    transcriptRoot: laptop.CLAUDE_CONFIG_DIR,
    reviewerUrl,
    plan,
    comment,
    reportArgs,
    totals: total.totals,
    destination,
  }
  mkdirSync(fixture, { recursive: true })
  for (const part of ['team.backup', 'journals', 'claude', 'home/connection.json', 'home/collector']) {
    cpSync(join(work, part), join(fixture, part), { recursive: true, force: false, errorOnExist: true })
  }
  writeFileSync(join(fixture, 'expected.json'), `${JSON.stringify(expected, null, 2)}\n`)
} finally {
  await Promise.all([cleanUp(), langfuse.close()])
}

/** Leaves a Plan with an image and a comment, a deleted Plan and an imported one. Returns the link of the first. */
async function sharePlans({ url, env }: BenchServer): Promise<string> {
  for (const file of ['kept.md', 'deleted.md']) writeFileSync(join(work, file), plan)
  writeFileSync(join(work, 'receipt.svg'), '<svg xmlns="http://www.w3.org/2000/svg" width="8" height="8"/>')
  const { reviewerUrl } = await json(laptop, 'share', 'kept.md', '--server', url)
  const link = parseLink(reviewerUrl)
  const payload = { schemaVersion: 1, type: 'global_comment', displayName: 'Ben', body: comment }
  await new SpaceClient(fetch, link).addComment({ ciphertext: await (await createCipher(link.key)).encrypt(payload) })
  await json(laptop, 'share', 'deleted.md', '--server', url)
  await json(laptop, 'unshare', 'deleted.md', '--yes')
  const old = new OldDatabase(join(work, 'old.sqlite'))
  old.share()
  await json(env, 'import', old.close())
  return reviewerUrl
}

async function exportAll({ env }: BenchServer): Promise<void> {
  const { id, publicKey, secretKey } = langfuse.project
  const command = `destinations add langfuse --exporter langfuse --external-project ${id} --endpoint ${langfuse.url}
    --local-endpoint --all-projects --include-history --credential publicKey=publicKey --credential secretKey=secretKey`
  await json({ ...env, publicKey, secretKey }, ...command.split(/\s+/))
  while ((await json(env, 'destinations', 'status'))[0].confirmed === 0) await sleep(500)
}

/** Writes one response of Claude Code, with a tool call. A second call raises the count of the same request. */
function writeResponse(outputTokens: number): void {
  const folder = join(work, 'claude/projects/shopfront')
  const content = [{ type: 'tool_use', id: `toolu_${outputTokens}`, name: 'Read', input: {} }]
  const usage = { input_tokens: 100, output_tokens: outputTokens }
  const message = { id: 'msg_1', role: 'assistant', model: 'claude-sonnet-4-6', content, usage }
  const context = { timestamp: '2026-11-01T12:00:00.000Z', cwd: checkout, sessionId: 'run-1' }
  const line = { type: 'assistant', uuid: `line-${outputTokens}`, message, ...context }
  mkdirSync(folder, { recursive: true })
  appendFileSync(join(folder, 'run-1.jsonl'), `${JSON.stringify(line)}\n`)
}

async function collectTranscript(): Promise<void> {
  mkdirSync(join(checkout, '.git'), { recursive: true })
  for (const outputTokens of [1, 20]) {
    writeResponse(outputTokens)
    await json(laptop, 'collect', '--once', '--all', '--source', 'claude')
  }
}

/** Sets a price, a subscription and a budget, and announces the Plan on a channel. */
async function setUpSpendAndNotices({ env }: BenchServer): Promise<void> {
  await json(env, 'prices', 'set', 'acme/coder', '--input', '3', '--output', '15')
  await json(env, 'subscriptions', 'set', 'claude', '--person', 'Ada')
  await json(env, 'budgets', 'set', '2000')
  const HOOK = `http://127.0.0.1:${(webhook.address() as AddressInfo).port}/hook`
  await json({ ...env, HOOK }, 'channels', 'add', 'team', '--url-from', 'HOOK', '--local-endpoint')
  await json(laptop, 'announce', 'kept.md', '--channel', 'team')
}

/** Leaves a clear unfinished, and what an identity provider would have left. */
function fillTheRest({ withSql }: BenchServer): Promise<void> {
  return withSql((sql) =>
    sql.begin(async (tx) => {
      const [{ id, personId }] = await tx<[{ id: string; personId: string }]>`
        insert into projects (person_id, name, created_at) select id, 'cleared', now() from people
        returning id, person_id`
      await discardGeneration(tx, id, new Date())
      await setIdentities(tx, personId, [{ issuer: 'https://id.example', subject: 'ada' }])
      await holdProvider(tx, new Date())
    }),
  )
}

/** Names the tables that a backup takes rows from, and that have none. */
function emptyTables({ withSql }: BenchServer): Promise<string[]> {
  return withSql(async (sql) => {
    const empty = []
    for (const [table, rule] of Object.entries(tableRules)) {
      if (rule !== 'omitted' && (await sql`select from ${sql(table)} limit 1`).length === 0) empty.push(table)
    }
    return empty
  })
}
