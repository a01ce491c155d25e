// What a restore keeps of the time after its backup, where the owner's path is not the straight one.
import { expect, test } from 'vitest'
import { recordDecision } from '../../db/decisions.ts'
import { noise, outcomeOf, secret, share } from '../api/support/requests.ts'
import { createDatabase } from '../support/database.ts'
import { forged, givenServer, outsiderOn } from './given.ts'

const sumsOf = async (team) => [
  ...(await outsiderOn(team.owner.env)`
    select id, comment_count, stored_bytes, bytes from spaces, plan_storage order by id`),
]

async function editableComment({ reviewer }) {
  const authorSecret = secret()
  const { id } = await reviewer.comment({ authorSecret })
  return async () => (await reviewer.post(`/comments/${id}/edit`, { ciphertext: noise(25), authorSecret })).body.comment
}

test('a comment that was edited keeps its new text, and a closed Plan stays closed', async () => {
  const team = await givenServer()
  const plan = await share(team.server)
  const edit = await editableComment(plan)
  const file = await team.backUp()
  const { ciphertext, editedAt } = await edit()
  await plan.maintainer.post('/lifecycle', { action: 'close' })
  const sums = await sumsOf(team)

  const { kept } = await team.restore(file)
  expect(await plan.reviewer.comments()).toMatchObject([{ ciphertext, editedAt }])
  expect(await outcomeOf(plan.reviewer.post('/comments', { ciphertext: noise(40) }))).toBe('409 conflict')
  expect(await sumsOf(team)).toEqual(sums)
  expect(kept).toMatchObject({ editedComments: 1, deletedComments: 0 })
})

test('a Plan whose maintainer link was replaced can still be maintained', async () => {
  const team = await givenServer()
  const [plan, other] = [await share(team.server), await share(team.server)]
  const file = await team.backUp()
  const successor = await plan.maintainer.invite('maintainer')
  const first = (await successor.get('/changes')).body.links.find(({ scope }) => scope === 'maintainer')
  await successor.post(`/links/${first.id}/revoke`)
  const sums = await sumsOf(team)
  const intruder = await other.maintainer.invite('maintainer')

  await team.restore(file)
  const outcomes = await Promise.all([plan.maintainer, successor, intruder].map((it) => outcomeOf(it.get())))
  expect(outcomes).toEqual(['403 forbidden', '200', '403 forbidden'])
  expect(await sumsOf(team)).toEqual(sums)
})

test('trying an older backup first brings nothing back with the newer one', async () => {
  const team = await givenServer()
  const plan = await share(team.server)
  const older = await team.backUp()
  const [guest, pasted, later] = [
    await plan.maintainer.invite(),
    await plan.reviewer.comment(),
    await share(team.server),
  ]
  const edit = await editableComment(plan)
  const newer = await team.backUp()
  await plan.maintainer.post(`/links/${guest.link.id}/revoke`)
  await plan.maintainer.post(`/comments/${pasted.id}/delete`)
  const { ciphertext } = await edit()
  await team.owner.json('spaces', 'freeze', later.space.spaceId)

  const { replaced } = await team.restore(older)
  await team.restore(replaced)
  expect(await plan.reviewer.comments()).toMatchObject([{ ciphertext }])

  await team.restore(older)
  expect(await team.restore(newer)).toMatchObject({ isContinuous: true })
  expect(await outcomeOf(guest.get())).toBe('403 forbidden')
  expect(await plan.reviewer.comments()).toEqual([])
  expect((await later.reviewer.get()).body.frozenAt).toBeDefined()
}, 120_000)

test('over a snapshot that is older than the backup, devices wait for the owner', async () => {
  const team = await givenServer()
  const stolen = await team.connectLaptop('Ben')
  const snapshot = await createDatabase()
  const nameOf = (url) => new URL(url).pathname.slice(1)
  await team.stop()
  const sql = outsiderOn({ DATABASE_URL: await createDatabase() })
  await sql`drop database ${sql(nameOf(snapshot))}`
  await sql`create database ${sql(nameOf(snapshot))} template ${sql(nameOf(team.owner.env.DATABASE_URL))}`
  await team.start()
  const file = await team.backUp()
  await team.owner.json('devices', 'revoke', stolen.device.id)

  await team.loseEverything(snapshot)
  expect(await team.restore(file)).toMatchObject({ isContinuous: false, waitingDevices: 1 })
})

test('a Plan whose retention has run out since the backup gets a new term', async () => {
  const team = await givenServer({ PLANHOUSE_RETENTION_DAYS: '30' })
  const [plan, expired] = [await share(team.server), await share(team.server)]
  const sql = outsiderOn(team.owner.env)
  await sql`update spaces set retained_until = now() - interval '1 hour' where id = ${expired.space.spaceId}`
  await sql`update spaces set retained_until = now() + interval '29 days' where id = ${plan.space.spaceId}`
  const file = await team.backUp()
  const old = await forged(file, (head, rows) => {
    const day = (offset) => new Date(Date.now() + offset * 86_400_000).toISOString()
    head.madeAt = day(-40)
    const term = head.tables.find(({ name }) => name === 'spaces').columns.indexOf('retained_until')
    rows.spaces = rows.spaces.replace(/.+/g, (row) =>
      row
        .split('\t')
        .with(term, day(row.includes(plan.space.spaceId) ? -11 : -41))
        .join('\t'),
    )
  })

  await team.loseEverything()
  await team.restore(old)
  expect(await outcomeOf(expired.reviewer.get())).toBe('404 not_found')
  const { outcome, body } = await plan.reviewer.get()
  expect(outcome).toBe('200')
  expect(Date.parse(body.expiresAt)).toBeGreaterThan(Date.now() + 29 * 86_400_000)
})

test('what a server that the restore could not see commits meanwhile is not lost', async () => {
  const team = await givenServer()
  const plan = await share(team.server)
  const file = await team.backUp()
  await team.stop()
  const [unseen, watcher] = [outsiderOn(team.owner.env), outsiderOn(team.owner.env)]
  const { restoring } = await unseen.begin(async (tx) => {
    const [{ id }] = await tx`update links set revoked_at = now() where scope = 'reviewer' returning id`
    await recordDecision(tx, new Date(), { kind: 'link_revoked', subject: id })
    const restoring = team.owner.json('restore', file, '--overwrite')
    const waiting = () => watcher`
      select from pg_stat_activity where datname = current_database() and wait_event_type = 'Lock'`
    await expect.poll(waiting, { timeout: 30_000 }).toHaveLength(1)
    return { restoring }
  })
  await restoring
  await team.start()
  expect(await outcomeOf(plan.reviewer.get())).toBe('403 forbidden')
})

test('decisions are replayed in order, so a reversal stays too', async () => {
  const team = await givenServer()
  const [thawed, frozen] = [await share(team.server), await share(team.server)]
  const ada = await team.connectLaptop('Ada')
  await thawed.maintainer.post('/lifecycle', { action: 'close' })
  await team.owner.json('spaces', 'freeze', thawed.space.spaceId)
  const file = await team.backUp()
  await team.owner.json('spaces', 'unfreeze', thawed.space.spaceId)
  await thawed.maintainer.post('/reopen')
  for (const verb of ['freeze', 'unfreeze', 'freeze']) await team.owner.json('spaces', verb, frozen.space.spaceId)
  await team.owner.json('people', 'remove', 'Ada', '--keep-history')
  const returned = await team.connectLaptop('Ada')

  await team.restore(file)
  await thawed.reviewer.comment()
  expect((await frozen.reviewer.get()).body.frozenAt).toBeDefined()
  const exits = await Promise.all([ada, returned].map(async (it) => (await it.run('collect', '--once')).code))
  expect(exits).toEqual([1, 0])
})
