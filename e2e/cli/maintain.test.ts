import { readdirSync, renameSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { connect } from '../../db/connection.ts'
import { parseLink } from '../../protocol/plans/link.ts'
import { serve } from '../support/processes.ts'
import { pullAsWld } from '../support/wld-rules.ts'
import { author, relay, sharedPlan } from './people.ts'

const server = await serve()
const records = ({ env }) => readdirSync(join(env.PLANHOUSE_HOME, 'plans'))

test('push makes a revision only of a change, also when it is retried after a lost reply', async () => {
  const proxy = await relay(server)
  const { ada, maintainerUrl } = await sharedPlan(proxy)
  expect((await ada.run('push', 'plan.md')).stdout).toContain('Nothing to push')
  ada.write('plan.md', '# Second\n')
  proxy.loseNextReply()
  await ada.refusal('push', 'plan.md')
  expect(await ada.json('push', 'plan.md')).toEqual({ revision: 2, changed: false })
  expect(await pullAsWld(maintainerUrl)).toMatchObject({ space: { latestRevision: 2 }, plan: { title: 'Second' } })
})

test("push does not bury another maintainer's revision unless forced", async () => {
  const [{ ada, maintainerUrl }, ben] = [await sharedPlan(server), author('')]
  await ben.json('pull', maintainerUrl, '--out', 'plan.md')
  ben.write('plan.md', "# Ben's\n")
  await ben.json('push', 'plan.md')
  ada.write('plan.md', "# Ada's\n")
  expect(await ada.refusal('push', 'plan.md')).toContain('The server has revision 2')
  expect(await ada.json('push', 'plan.md', '--force')).toEqual({ revision: 3, changed: true })
})

test('a revision that a restore has lost is neither overwritten by pull nor taken for granted by push', async () => {
  const [{ ada, maintainerUrl }, ben] = [await sharedPlan(server), author('')]
  await ben.json('pull', maintainerUrl, '--out', 'plan.md')
  ada.write('plan.md', "# Ada's\n")
  await ada.json('push', 'plan.md')
  const [sql, { spaceId }] = [connect(server.env.DATABASE_URL), parseLink(maintainerUrl)]
  await sql`delete from revisions where space_id = ${spaceId} and revision = 2`
  await sql`update spaces set latest_revision = 1, version = version + 1 where id = ${spaceId}`
  await sql.end()

  for (const _ of ['before Ben has pushed', 'when his revision has the number of hers']) {
    expect(await ada.refusal('pull', 'plan.md', '--out', 'plan.md')).toContain('the server does not have')
    expect(await ada.refusal('push', 'plan.md')).toContain('no longer has the revision 2')
    ben.write('plan.md', "# Ben's\n")
    await ben.json('push', 'plan.md')
  }
  expect(await ada.json('push', 'plan.md', '--force')).toEqual({ revision: 3, changed: true })
})

test('--to joins a moved file, or a copy on another laptop, to its Plan', async () => {
  const [{ ada, maintainerUrl, reviewerUrl }, ben] = [await sharedPlan(server), author('# Third\n')]
  ada.write('plan.md', '# Second\n')
  renameSync(join(ada.cwd, 'plan.md'), join(ada.cwd, 'moved.md'))
  expect(await ada.refusal('push', 'moved.md')).toContain('--to')
  expect(await ada.json('push', 'moved.md', '--to', 'plan.md')).toEqual({ revision: 2, changed: true })
  expect(await ada.json('links', 'moved.md')).toMatchObject({ reviewerUrl, maintainerUrl })
  expect(await ada.json('list')).toMatchObject([{ path: expect.stringMatching(/moved\.md$/) }])
  expect(await ben.refusal('push', 'plan.md', '--to', reviewerUrl)).toContain('maintainer link')
  expect(await ben.json('push', 'plan.md', '--to', maintainerUrl)).toEqual({ revision: 3, changed: true })
  expect(await ben.json('push', 'plan.md')).toEqual({ revision: 3, changed: false })
})

test('each person gets a labelled link, and revoking one leaves the others working', async () => {
  const { ada, reviewerUrl } = await sharedPlan(server)
  const mei = await ada.json('links', 'plan.md', '--add', 'Mei 林')
  const oren = await ada.json('links', 'plan.md', '--add', 'Oren', '--maintainer')
  expect((await ada.run('links', 'plan.md', '--revoke', 'mei 林')).stdout).toContain('cannot be recalled')
  expect(await ada.refusal('pull', mei.url)).toContain('revoked')
  await Promise.all([ada.json('pull', reviewerUrl), pullAsWld(oren.url)])
  expect((await ada.json('links', 'plan.md')).links.slice(2)).toMatchObject([
    { label: 'Mei 林', revokedAt: expect.any(String) },
    { label: 'Oren', scope: 'maintainer', url: oren.url },
  ])
})

test('a label that fits no link, or two, revokes none', async () => {
  const { ada } = await sharedPlan(server)
  const { id } = await ada.json('links', 'plan.md', '--add', 'Mei')
  await ada.json('links', 'plan.md', '--add', 'Mei')
  expect(await ada.refusal('links', 'plan.md', '--revoke', 'May')).toContain('No link')
  expect(await ada.refusal('links', 'plan.md', '--revoke', 'Mei')).toContain('2 links')
  expect(await ada.json('links', 'plan.md', '--revoke', id.slice(0, 8))).toMatchObject({ id })
})

test('a reviewer link maintains nothing, and learns no maintainer link', async () => {
  const [{ reviewerUrl }, eve] = [await sharedPlan(server), author()]
  for (const [command, ...options] of [['close'], ['reopen'], ['unshare'], ['links', '--add', 'Eve']]) {
    expect(await eve.refusal(command, reviewerUrl, ...options)).toContain('maintainer link')
  }
  expect((await eve.json('links', reviewerUrl)).maintainerUrl).toBeUndefined()
})

test('a closed Plan can be read but not pushed, until it is reopened', async () => {
  const { ada, maintainerUrl } = await sharedPlan(server)
  await ada.json('close', 'plan.md')
  ada.write('plan.md', '# Second\n')
  expect(await ada.json('pull', 'plan.md')).toMatchObject({ status: 'closed' })
  expect(await ada.refusal('push', 'plan.md')).toContain('closed')
  await ada.json('reopen', maintainerUrl)
  expect(await ada.json('push', 'plan.md')).toMatchObject({ revision: 2 })
})

test('unshare deletes the Plan and its keys, but keeps the keys until the server has answered', async () => {
  const proxy = await relay(server)
  const { ada, reviewerUrl } = await sharedPlan(proxy, '# Mine\n')
  proxy.loseNextReply()
  await ada.refusal('unshare', 'plan.md')
  expect(records(ada)).toHaveLength(1)
  expect((await ada.run('unshare', 'plan.md')).stdout).toContain('already gone')
  expect([records(ada), ada.read('plan.md')]).toEqual([[], '# Mine\n'])
  expect(await ada.refusal('pull', reviewerUrl)).toContain('deleted')
})

test('a file whose server is gone for good can be forgotten and shared elsewhere', async () => {
  const old = await serve()
  const { ada } = await sharedPlan(old)
  await old.stop()
  const shareHere = ['share', 'plan.md', '--server', server.url]
  expect(await ada.refusal(...shareHere)).toContain('planhouse unshare plan.md --forget')
  await ada.json('unshare', 'plan.md', '--forget')
  expect((await ada.json(...shareHere)).reviewerUrl).toContain(server.url)
})

test("a reviewer's link to the same id at another address does not take over a file and its keys", async () => {
  const { ada, reviewerUrl, maintainerUrl } = await sharedPlan(server)
  const other = await relay(server)
  const moved = (url) => url.replace(server.url, other.url)
  expect(await ada.refusal('pull', moved(reviewerUrl), '--out', 'plan.md')).toContain('at another address')
  expect((await ada.json('links', 'plan.md')).maintainerUrl).toBe(maintainerUrl)
  await ada.json('pull', moved(maintainerUrl), '--out', 'plan.md')
  expect((await ada.json('links', 'plan.md')).maintainerUrl).toBe(moved(maintainerUrl))
})
