import { spawnSync } from 'node:child_process'
import { readdirSync } from 'node:fs'
import { expect, test } from 'vitest'
import { sharer } from '../session/support.ts'
import { bin, serve } from '../support/processes.ts'
import { pullAsWld } from '../support/wld-rules.ts'
import { author, relay, sharedPlan } from './people.ts'

const [server, empty] = await Promise.all([serve(), serve({ PLANHOUSE_MAX_REVISIONS_PER_SPACE: '2' })])

/** One address, behind which `server` can be exchanged for one that was started on an empty volume. */
async function swappable() {
  const behind = { url: server.url }
  return { url: (await relay(behind)).url, use: ({ url }) => Object.assign(behind, { url }) }
}

test('a file that was shared again while its server had an empty volume returns to its Plan with the data', async () => {
  const address = await swappable()
  const { ada, ...links } = await sharedPlan(address)
  address.use(empty)
  const again = await ada.run('share', 'plan.md')
  expect(again).toMatchObject({ code: 0, stderr: expect.stringContaining('The old keys are kept') })
  expect(again.stdout).not.toContain(links.reviewerUrl)
  address.use(server)
  ada.write('plan.md', '# Second\n')
  expect(await ada.json('push', 'plan.md')).toEqual({ revision: 2, changed: true })
  expect(await ada.json('links', 'plan.md')).toMatchObject(links)
})

test('unshare keeps the keys after a 404, so that it can delete a Plan or a Session that comes back', async () => {
  const [address, ada] = [await swappable(), sharer()]
  const urls = {
    'plan.md': (await ada.json('share', 'plan.md', '--server', address.url)).reviewerUrl,
    'out.json': (await ada.share(address)).url,
  }
  for (const [file, url] of Object.entries(urls)) {
    address.use(empty)
    expect(await ada.json('unshare', file)).toMatchObject({ deleted: false })
    address.use(server)
    expect(await ada.json('unshare', file)).toMatchObject({ deleted: true })
    expect(await ada.refusal('unshare', file)).toContain(`${file} is not shared from this laptop`)
    expect(await ada.refusal('pull', url)).toContain(`This ${file === 'plan.md' ? 'Plan' : 'Session'} does not exist`)
  }
})

test('--forget drops the keys that were kept after a 404', async () => {
  const { ada, maintainerUrl } = await sharedPlan(server)
  await ada.json('links', 'plan.md', '--add', 'Mei')
  await author().json('unshare', maintainerUrl)
  await ada.json('unshare', 'plan.md')
  const files = () => readdirSync(ada.env.PLANHOUSE_HOME, { recursive: true }).filter((name) => name.endsWith('.json'))
  expect(files()).toHaveLength(2)
  await ada.json('unshare', 'plan.md', '--forget')
  expect(files()).toEqual([])
})

test('a full Plan goes on with share --new, and the earlier one can still be maintained', async () => {
  const { ada, reviewerUrl, maintainerUrl } = await sharedPlan(empty)
  ada.write('plan.md', '# Second\n')
  await ada.json('push', 'plan.md')
  ada.write('plan.md', 'word '.repeat(1_000_000))
  expect(await ada.refusal('share', 'plan.md', '--new')).toContain('5 MiB')
  ada.write('plan.md', '# Third\n')
  expect(await ada.refusal('push', 'plan.md')).toContain('planhouse share plan.md --new')
  const next = await ada.json('share', 'plan.md', '--new')
  expect(await pullAsWld(next.maintainerUrl)).toMatchObject({ space: { latestRevision: 1 }, plan: { title: 'Third' } })
  expect(await ada.json('links', reviewerUrl)).toMatchObject({ maintainerUrl })
})

test('push stores nothing while it cannot record the push, and later needs no --force', async () => {
  const { ada, maintainerUrl } = await sharedPlan(server)
  ada.write('plan.md', '# Second\n')
  // With this limit a write is cut short, as on a disk that is nearly full. A record is longer than 512 bytes.
  const limited = ['-c', 'ulimit -f 1; exec "$@"', 'sh', process.execPath, bin, 'push', 'plan.md']
  const { status, stderr } = spawnSync('/bin/sh', limited, { cwd: ada.cwd, env: ada.env, encoding: 'utf8' })
  expect([status, stderr]).toEqual([1, expect.stringContaining('Nothing was pushed. Cannot write')])
  expect((await pullAsWld(maintainerUrl)).space.latestRevision).toBe(1)
  ada.write('plan.md', '# Third\n')
  expect(await ada.json('push', 'plan.md')).toEqual({ revision: 2, changed: true })
})

test("a push whose reply was lost is not taken for someone else's, though the file is edited again", async () => {
  const proxy = await relay(server)
  const { ada } = await sharedPlan(proxy)
  for (const text of ['# Second\n', '# Third\n']) {
    ada.write('plan.md', text)
    proxy.loseNextReply()
    expect(await ada.refusal('push', 'plan.md')).toContain('Cannot reach')
  }
  ada.write('plan.md', '# Fourth\n')
  expect(await ada.json('push', 'plan.md')).toEqual({ revision: 4, changed: true })
})

test('links that are added at once are all saved, and follow the server to a new address', async () => {
  const { ada, maintainerUrl } = await sharedPlan(server)
  const added = await Promise.all(['A', 'B', 'C', 'D'].map((label) => ada.json('links', 'plan.md', '--add', label)))
  const listed = async () => (await ada.json('links', 'plan.md')).links.map(({ url }) => url)
  expect(await listed()).toEqual(expect.arrayContaining(added.map(({ url }) => url)))
  const other = await relay(server)
  const moved = (url) => url.replace(server.url, other.url)
  await ada.json('push', 'plan.md', '--to', moved(maintainerUrl))
  expect(await listed()).toEqual(expect.arrayContaining(added.map(({ url }) => moved(url))))
})
