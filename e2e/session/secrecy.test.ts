import { gunzipSync } from 'node:zlib'
import { expect, test } from 'vitest'
import { withDatabase } from '../../db/open.ts'
import { createCipher } from '../../protocol/encryption.ts'
import { parseLink } from '../../protocol/plans/link.ts'
import { relay } from '../cli/people.ts'
import { serve } from '../support/processes.ts'
import { fullExample, plantedExample } from './planted.ts'
import { sharer } from './support.ts'

const everything = ['--include-images', '--include-system-prompts']
const leaks = (text, secrets) => secrets.filter((secret) => text.includes(secret))

/** All that was uploaded, opened without the viewer's schemas, which would drop what they do not know. */
async function decryptUploads(requests, url) {
  const bodies = requests.filter(({ body }) => body).map(({ body }) => JSON.parse(body))
  const revisions = bodies.map((body) => (body.initialRevision ?? body).payloadCiphertext)
  const manifest = await (await createCipher(parseLink(url).key)).decrypt(revisions.pop())
  const cipher = await createCipher(manifest.key)
  const parts = await Promise.all(revisions.map((part) => cipher.decryptBytes(part)))
  return JSON.stringify(manifest) + gunzipSync(Buffer.concat(parts))
}

test("planted secrets are in no decrypted upload, and the server's requests, log and dump hold no text", async () => {
  const server = await serve({ PLANHOUSE_LOG_LEVEL: 'debug' })
  const front = await relay(server)
  const { document, secrets } = plantedExample()
  const ada = sharer(document)
  const { stdout, stderr } = await ada.run(...ada.shareArgs(front, ...everything))
  const url = stdout.trim()

  const uploaded = await decryptUploads(front.requests, url)
  const texts = ['Retry order sync', 'Go with backoff.', 'await retry(pull, 3);', 'You plan changes', 'Seen so far']
  expect(leaks(uploaded, texts)).toEqual(texts)
  expect(secrets.length).toBeGreaterThan(300)
  expect(leaks(uploaded + stderr, secrets)).toEqual([])

  const dump = await withDatabase({ url: server.env.DATABASE_URL, migrationsFolder: 'db/migrations' }, async (sql) => {
    const tables = await sql`select tablename from pg_tables where schemaname = 'public'`
    return JSON.stringify(await Promise.all(tables.map(({ tablename }) => sql`select * from ${sql(tablename)}`)))
  })
  const { key, capability, spaceId } = parseLink(url)
  const log = Object.values(await server.stop()).join('')
  for (const place of [JSON.stringify(front.requests), log, dump]) {
    expect(place).toContain(spaceId)
    expect(leaks(place, [...texts, ...secrets, key, capability, 'out.json'])).toEqual([])
  }
})

test.each(['out.html', 'out.md', 'view.json'])('planted secrets are not in %s, and the rest is', async (name) => {
  const { document, secrets } = plantedExample(name.length)
  const ada = sharer(document)
  await ada.json('session', 'export', 'out.json', name, ...everything)
  expect(leaks(ada.read(name), secrets)).toEqual([])
  for (const text of ['Go with backoff.', 'SYNC_RETRIES=0', 'A queue adds a service to run.']) {
    expect(ada.read(name)).toContain(text)
  }
})

test('what the viewer does not show is not uploaded, and images and system prompts go only when asked for', async () => {
  const server = await serve()
  const upload = async (...options) => {
    const front = await relay(server)
    return decryptUploads(front.requests, (await sharer(fullExample()).share(front, ...options)).url)
  }
  const optional = ['iVBORw0KGgo', 'You plan changes', 'Fix what fails']
  const hidden = ['-marker', 'Read a file.', 'earlier.jsonl', 'call_01', 'a0000001', '00000000-0000-4000']
  expect(leaks(await upload(), [...optional, ...hidden])).toEqual([])
  expect(leaks(await upload(...everything), [...optional, ...hidden])).toEqual(optional)
})
