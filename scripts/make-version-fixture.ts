// Adds e2e/fixtures/versions/NAME: a backup in which every table holds something, and the laptop that fed it.
// e2e/backup/versions.test.ts opens each such folder for ever after, so run this for each release and keep the old
// ones. After `npm run build`: npx tsx scripts/make-version-fixture.ts NAME. All that it writes is made up.
import { appendFileSync, cpSync, mkdirSync, readdirSync, realpathSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { cleanUp, tempFolder } from '../bench/support/cleanup.ts'
import { type BenchServer, type Environment, runCommand, startServer } from '../bench/support/server.ts'
import { askForTest } from '../db/exporters/sidecar.ts'
import { Migrations } from '../db/levels.ts'
import { discardGeneration } from '../db/usage/clear.ts'
import { OldDatabase } from '../e2e/import/old-database.ts'
import { startLangfuse } from '../e2e/langfuse/double.ts'
import { createCipher } from '../protocol/encryption.ts'
import { SpaceClient } from '../protocol/plans/client.ts'
import { parseLink } from '../protocol/plans/link.ts'
import { csrfHeader } from '../protocol/team/console.ts'
import { parseOneTimeLink } from '../protocol/team/links.ts'

const [name] = process.argv.slice(2)
if (!name) throw new Error('Name the fixture, as after the version that makes it.')
const fixture = join('e2e/fixtures/versions', name)
const reportArgs = ['report', '--start', '2026-10-28', '--end', '2026-11-06', '--tz', 'UTC']
const plan = '# Keep the receipts\n\nStore each one for seven years.\n'
const comment = 'Ten years in some countries.'

const json = async (env: Environment, ...args: string[]) =>
  JSON.parse(await runCommand([...args, '--json'], env, env.HOME))

const [work, langfuse] = [realpathSync(tempFolder()), await startLangfuse({ lagMs: 0 })]
const [root, laptop] = [join(work, 'journals'), { HOME: work, PLANHOUSE_HOME: join(work, 'home') }]
const collect = (): Promise<unknown> => json(laptop, 'collect', '--once', '--all', '--from', root)

try {
  let server = await startServer()
  const reviewerUrl = await sharePlans(server)
  cpSync('e2e/fixtures/journal', root, { recursive: true, filter: (path) => !path.endsWith('expected.json') })
  await json(laptop, 'connect', (await json(server.env, 'invite', 'Ada')).url, '--device', 'laptop')
  await collect()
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
  await signIn(server)
  await json(server.env, 'invite')
  await server.stop()
  await leaveWorkUnfinished(server)

  await json(server.env, 'backup', join(work, 'team.backup'))
  const { total } = await json(server.env, ...reportArgs)
  const [destination] = await json(server.env, 'destinations', 'status')
  const expected = {
    server: server.url,
    root,
    reviewerUrl,
    plan,
    comment,
    reportArgs,
    totals: total.totals,
    destination,
  }
  mkdirSync(fixture, { recursive: true })
  for (const part of ['team.backup', 'journals', 'home/connection.json', 'home/collector']) {
    cpSync(join(work, part), join(fixture, part), { recursive: true, force: false, errorOnExist: true })
  }
  writeFileSync(join(fixture, 'expected.json'), `${JSON.stringify(expected, null, 2)}\n`)
} finally {
  await Promise.all([cleanUp(), langfuse.close()])
}

/** Leaves a Plan with a comment, a deleted Plan and an imported one. Returns the link of the first. */
async function sharePlans({ url, env }: BenchServer): Promise<string> {
  for (const file of ['kept.md', 'deleted.md']) writeFileSync(join(work, file), plan)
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

async function signIn({ url, env }: BenchServer): Promise<void> {
  const body = JSON.stringify({ token: parseOneTimeLink((await json(env, 'login')).url).token })
  await fetch(`${url}/api/console/sign-in`, { method: 'POST', headers: { [csrfHeader]: '1' }, body })
}

/** Leaves a clear and a connection test unfinished, and then checks that no table is empty. */
function leaveWorkUnfinished({ withSql }: BenchServer): Promise<void> {
  return withSql(async (sql) => {
    const [{ id }] = await sql<[{ id: string }]>`
      insert into projects (person_id, name, created_at) select id, 'cleared', now() from people returning id`
    await sql.begin((tx) => discardGeneration(tx, id, new Date()))
    await askForTest(sql, (await sql<[{ id: string }]>`select id from destinations`)[0].id)
    for (const table of await new Migrations('db/migrations').tablesIn(sql)) {
      if ((await sql`select from ${sql(table)} limit 1`).length === 0) throw new Error(`Put something in ${table}.`)
    }
  })
}
