import { readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { withDatabase } from '../../db/open.ts'
import { createLaptop, serve } from '../support/processes.ts'
import { capabilityHash, readLink, seal } from '../support/wld-rules.ts'
import { holder, request, secret } from './support/requests.ts'
import { relay } from './support/wires.ts'

const marker = 'heliotrope-marker'

test("a Plan's text, key and capabilities are in no log or database, and only capabilities in a request", async () => {
  const server = await serve({ DATABASE_URL: '', PLANHOUSE_LOG_LEVEL: 'debug' })
  const home = server.env.PLANHOUSE_HOME
  const wire = await relay({ host: '127.0.0.1', port: Number(server.env.PLANHOUSE_PORT) })
  const front = { url: `http://127.0.0.1:${wire.port}` }

  const laptop = createLaptop()
  const write = (text) =>
    writeFileSync(join(laptop.cwd, `${marker}.md`), `---\nsummary: ${marker}\n---\n# ${marker}\n${text}\n`)
  write('First.')
  const shared = await laptop.json('share', `${marker}.md`, '--server', front.url)
  const [{ spaceId, key, cap }, maintainer] = [shared.reviewerUrl, shared.maintainerUrl].map(readLink)
  write(`Then ${marker}.`)
  await laptop.json('push', `${marker}.md`)
  const authorSecret = secret()
  const ciphertext = seal(key, { schemaVersion: 1, type: 'global_comment', displayName: marker, body: marker })
  await holder(front, spaceId, cap).comment({ ciphertext, authorSecret })
  expect((await laptop.run('pull', shared.reviewerUrl)).stdout).toContain(marker)

  expect(wire.sent()).toContain(ciphertext)
  const outsideAuthorization = wire.sent().replace(/^authorization: .*/gim, '')
  for (const text of [marker, key, cap, maintainer.cap]) expect(outsideAuthorization).not.toContain(text)
  for (const text of [marker, key]) expect(wire.sent()).not.toContain(text)

  // What mail programs and careless clients make of a link or a comment.
  for (const rest of [`%23key=${key}&cap=${cap}`, `?key=${key}&cap=${cap}`, `/${key}`]) {
    await request(`${server.url}/p/${spaceId}${rest}`)
  }
  for (const body of [{ ciphertext, body: marker }, `{"body": ${marker}`]) {
    await holder(server, spaceId, cap).post('/comments', body)
  }

  const dump = await withDatabase({ url: undefined, home, migrationsFolder: 'db/migrations' }, async (sql) => {
    const tables = await sql`select tablename from pg_tables where schemaname = 'public'`
    return JSON.stringify(await Promise.all(tables.map(({ tablename }) => sql`select * from ${sql(tablename)}`)))
  })
  const { stdout, stderr } = await server.stop()
  // The write-ahead log is among them, with all that was ever stored.
  const files = readdirSync(home, { recursive: true }).map((name) => join(home, name))
  const disk = Buffer.concat(files.filter((file) => statSync(file).isFile()).map((file) => readFileSync(file)))

  expect(stdout).toContain(`/api/spaces/${spaceId}/comments`)
  for (const text of [ciphertext, capabilityHash(cap)])
    expect([dump.includes(text), disk.includes(text)]).toEqual([true, true])
  for (const [name, text] of Object.entries({ marker, key, cap, maintainer: maintainer.cap, authorSecret })) {
    const found = Object.entries({ stdout, stderr, dump, disk }).filter(([, place]) => place.includes(text))
    expect(found.map(([place]) => `${name} in ${place}`)).toEqual([])
  }
})
