import { expect, test } from 'vitest'
import { outcomeOf, share } from '../api/support/requests.ts'
import { answer, button, show, signIn } from '../console/console.ts'
import { givenLangfuse } from '../langfuse/given.ts'
import { thread } from '../review/actions.ts'
import { sharedPlan } from '../review/given.ts'
import { collect, givenServer, outsiderOn } from './given.ts'

const afterNow = () => new Date(Date.now() + 1000).toISOString()

test('links and the report move from the private PostgreSQL to another, and back', async () => {
  const team = await givenServer({ DATABASE_URL: '' })
  const { maintainer, reviewer } = await share(team.server, { planId: 'tab\t, line\n\\. and ünïcödé 🎉' })
  await reviewer.comment()
  const laptop = await team.connectLaptop()
  laptop.journalWith(7)
  await collect(laptop)
  const seen = async () => ({
    space: (await reviewer.get()).body,
    revision: (await reviewer.get('/revisions/1')).body,
    comments: await maintainer.comments(),
    usage: (await team.report()).total,
  })
  const before = await seen()

  for (const databaseUrl of [undefined, '']) {
    const file = await team.backUp()
    await team.loseEverything(databaseUrl)
    expect(await team.owner.json('restore', file)).toMatchObject({ spaces: 1, projects: 1, replaced: null })
    await team.start()
    expect(await seen()).toEqual(before)
  }
  expect((await maintainer.push()).revision).toBe(2)
})

test('elsewhere, devices wait for the owner and then send what the backup lacks; sign-ins and invites end', async () => {
  const team = await givenServer()
  const [ada, stolen] = [await team.connectLaptop('Ada'), await team.connectLaptop('Ben')]
  const journal = ada.journalWith(1)
  await collect(ada)
  const [page, invite] = [await signIn(team), await team.owner.json('invite')]
  const file = await team.backUp()
  journal.append(journal.usage(20))
  await collect(ada)

  await team.loseEverything()
  const { stdout } = await team.owner.run('restore', file)
  expect(stdout).toMatch(/Revocations, deletions and clears made after .* UTC are undone/)
  expect(stdout).toContain('2 laptops')
  await team.start()
  expect(await team.tokens()).toBe(1)
  expect((await stolen.run('connect', invite.url)).stderr).toContain('used, expired or withdrawn')
  expect(await page.evaluate(async () => (await fetch('/api/console/me')).status)).toBe(401)

  expect((await team.owner.run('devices', 'confirm')).stderr).toContain('--yes')
  // Restoring once more is no confirmation.
  expect(await team.restore(await team.backUp())).toMatchObject({ isContinuous: true, waitingDevices: 2 })

  await team.owner.json('devices', 'revoke', stolen.device.id)
  const settings = await signIn(team)
  await show(settings, 'view=settings')
  await button(settings, 'Confirm the list').click()
  const collector = ada.start('collect')
  await expect.poll(() => collector.output.stderr).toContain('planhouse devices confirm')
  expect(await team.tokens()).toBe(1)
  await answer(settings, 'Let them in')
  await expect.poll(team.tokens, { timeout: 40_000 }).toBe(21)
  expect((await stolen.run('collect', '--once')).stderr).toContain('no longer accepts')
  await collector.stop()
}, 120_000)

test('over its own database, what was revoked, deleted or frozen stays so', async () => {
  const team = await givenServer()
  const { owner, server } = team
  const [plan, deleted, frozen] = [await share(server), await share(server), await share(server)]
  const [guest, kept, secret] = [
    await plan.maintainer.invite(),
    await plan.reviewer.comment(),
    await plan.reviewer.comment(),
  ]
  const [ada, ben, cy] = [
    await team.connectLaptop('Ada'),
    await team.connectLaptop('Ben'),
    await team.connectLaptop('Cy'),
  ]
  const file = await team.backUp()

  await plan.maintainer.post(`/links/${guest.link.id}/revoke`)
  await plan.maintainer.post(`/comments/${secret.id}/delete`)
  await deleted.maintainer.post('/lifecycle', { action: 'delete' })
  await owner.json('spaces', 'freeze', frozen.space.spaceId)
  await owner.json('devices', 'revoke', ben.device.id)
  await owner.json('people', 'remove', 'Cy', '--keep-history')
  const sql = outsiderOn(server.env)
  const sums = async () => [
    ...(await sql`select id, comment_count, stored_bytes, bytes from spaces, plan_storage order by id`),
  ]
  const sumsBefore = await sums()
  await plan.reviewer.comment()

  const restored = await team.restore(file)
  expect(restored).toMatchObject({ isContinuous: true, waitingDevices: 0 })
  expect(restored.kept).toEqual({
    deletedSpaces: 1,
    deletedComments: 1,
    editedComments: 0,
    revokedLinks: 1,
    revokedDevices: 2,
    removedPeople: 1,
    clearedProjects: 0,
  })
  expect(await outcomeOf(guest.get())).toBe('403 forbidden')
  expect(await plan.reviewer.comments()).toEqual([kept])
  expect(await outcomeOf(deleted.maintainer.get())).toBe('404 not_found')
  expect(await outcomeOf(deleted.replay())).toBe('410 shared_space_gone')
  expect((await frozen.reviewer.get()).body.frozenAt).toBeDefined()
  expect(await sums()).toEqual(sumsBefore)
  expect((await owner.json('people', 'list')).map(({ name }) => name)).toEqual(['Ada', 'Ben'])
  const exits = await Promise.all([ada, ben, cy].map(async (it) => (await it.run('collect', '--once')).code))
  expect(exits).toEqual([0, 1, 1])
  const actions = (await sql`select action from audit_entries order by at, position`).map(({ action }) => action)
  expect(actions.slice(-5)).toEqual(['backed_up', 'space_frozen', 'device_revoked', 'person_removed', 'restored'])

  // What the restore replaced can be put back.
  await team.restore(restored.replaced)
  expect(await plan.reviewer.comments()).toHaveLength(2)
})

test('cleared rows come back neither from the backup nor by upload, and all others do', async () => {
  const team = await givenServer()
  const ada = await team.connectLaptop('Ada')
  const [old, kept] = [ada.journalWith(1, { name: 'old' }), ada.journalWith(10, { name: 'kept' })]
  await collect(ada)
  const file = await team.backUp()

  const newcomer = await team.connectLaptop('Ben')
  newcomer.journalWith(100, { name: 'newer-than-the-backup' })
  newcomer.journalWith(1000, { name: 'newer-and-kept' })
  old.append(old.usage(2))
  kept.append(kept.usage(20))
  await Promise.all([collect(ada), collect(newcomer)])
  await team.owner.json('projects', 'clear', 'old', 'newer-than-the-backup', '--yes')
  const ts = afterNow()
  old.append(old.usage(10_000, { ts }))
  await collect(ada)
  const tokens = async () => {
    const [start, end] = [-1, 2].map((days) => new Date(Date.now() + days * 86_400_000).toISOString().slice(0, 10))
    const { total } = await team.owner.json('report', '--start', start, '--end', end)
    return [await team.tokens(), total.totals.tokens.value ?? 0]
  }
  expect(await tokens()).toEqual([1030, 10_000])

  expect((await team.restore(file)).kept.clearedProjects).toBe(1)
  expect(await tokens()).toEqual([10, 0])
  await Promise.all([collect(ada), collect(newcomer)])
  expect(await tokens()).toEqual([1030, 10_000])
})

test('a Project that is newer than the backup keeps its id, also after a clear on its laptop', async () => {
  const team = await givenServer()
  const ada = await team.connectLaptop('Ada')
  const file = await team.backUp()
  const journal = ada.journalWith(1)
  await collect(ada)
  journal.clear()
  journal.append(journal.usage(20))
  await collect(ada)
  const ids = async () => (await team.owner.json('projects', 'list')).map(({ id }) => id)
  const before = await ids()

  await team.restore(file)
  await collect(ada)
  expect([await ids(), await team.tokens()]).toEqual([before, 20])
})

test('a page that is open goes back in time with its Plan, and then follows it again', async () => {
  const team = await givenServer()
  const plan = await sharedPlan(team.server, 'The first text.')
  await plan.post({ body: 'Before the backup.' })
  const file = await team.backUp()
  await plan.push('A text that is lost.')
  await plan.post({ body: 'After the backup.' })
  const page = await plan.asReviewer()
  await thread(page, 'After the backup.').waitFor()

  await team.restore(file)
  await page.getByText('The first text.').waitFor()
  await plan.post({ body: 'After the restore.' })
  await thread(page, 'After the restore.').waitFor()
  expect(await thread(page, 'Before the backup.').count()).toBe(1)
  expect(await thread(page, 'After the backup.').count()).toBe(0)
})

test('a server that a restore could not see serves nothing from its cache afterwards', async () => {
  const team = await givenServer()
  const { maintainer } = await share(team.server)
  const file = await team.backUp()
  await maintainer.push()
  await maintainer.get('/revisions/2')

  // As if cut off from the database for a while.
  team.server.child.kill('SIGSTOP')
  try {
    await outsiderOn(team.server.env)`
      select pg_terminate_backend(pid) from pg_stat_activity
      where datname = current_database() and application_name = 'planhouse'`
    await team.owner.json('restore', file, '--overwrite')
  } finally {
    team.server.child.kill('SIGCONT')
  }
  await expect.poll(async () => (await maintainer.get()).body.latestRevision).toBe(1)
  const { payloadCiphertext } = await maintainer.push()
  expect((await maintainer.get('/revisions/2')).body.revision).toMatchObject({ payloadCiphertext })
})

test('Langfuse gets nothing twice, and what may have gone goes only on the word of the owner', async () => {
  const [team, langfuse] = [await givenServer({}, []), await givenLangfuse({ lagMs: 0 })]
  const { owner } = team
  const ada = await team.connectLaptop()
  const journal = ada.journalWith(1)
  await collect(ada)
  Object.assign(owner.env, { PUBLIC: langfuse.project.publicKey, SECRET: langfuse.project.secretKey })
  await expect.poll(() => owner.json('exporters', 'list').then(JSON.stringify)).toContain('langfuse')
  const add = `destinations add lf --exporter langfuse --external-project ${langfuse.project.id} --endpoint ${langfuse.url}
    --local-endpoint --all-projects --include-history --credential publicKey=PUBLIC --credential secretKey=SECRET`
  await owner.json(...add.split(/\s+/))
  const status = async () => (await owner.json('destinations', 'status'))[0]
  await expect.poll(status).toMatchObject({ pending: 0, unconfirmed: 0, rejected: 0 })
  await expect.poll(() => langfuse.project.tokens).toBe(1)
  const file = await team.backUp()
  journal.append(journal.usage(20))
  await collect(ada)
  await expect.poll(() => langfuse.project.tokens).toBe(21)
  journal.append(journal.usage(300))

  expect((await team.restore(file)).destinations.paused).toEqual(['lf'])
  await collect(ada)
  expect(await team.tokens()).toBe(321)
  await owner.json('destinations', 'resume', 'lf')
  // Reading back finds the row that went. The one that never did is left.
  await expect.poll(status, { timeout: 60_000 }).toMatchObject({ pending: 0, unconfirmed: 1 })
  expect(langfuse.project.tokens).toBe(21)
  await owner.json('destinations', 'resend', 'lf', '--yes')
  await expect.poll(() => langfuse.project.tokens, { timeout: 30_000 }).toBe(321)
}, 120_000)
