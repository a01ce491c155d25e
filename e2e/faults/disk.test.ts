import { existsSync, statSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { expect, test } from 'vitest'
import { startEmbedded } from '../../db/embedded/start.ts'
import { silent } from '../../db/open.ts'
import { create, newSpace, noise, outcomeOf, request, share, tally } from '../api/support/requests.ts'
import { atEnd } from '../support/cleanup.ts'
import { journalOf, uploadOf, usage } from '../usage/team.ts'
import { examine } from '../watch/examine.ts'
import { eventually, patient, record } from './support/form.ts'
import { smallDisk } from './support/small-disk.ts'
import { onPrivateDatabase, postgresPids, serveTeam } from './support/team-server.ts'
import { expectSoundDatabase, Writer } from './support/writer.ts'

const full = '507 storage_full'
const largeBytes = 2_000_000

async function onSmallDisk(skip, start = (home) => serveTeam({ DATABASE_URL: '', PLANHOUSE_HOME: home })) {
  const disk = (await smallDisk(400)) ?? skip('this user may mount no tmpfs')
  const home = join(disk.path, 'home')
  const team = await start(home)
  const writer = new Writer(team, ['503 unavailable', full])
  await writer.everyKind()
  return { disk, home, team, writer }
}

async function expectRefusals({ team, writer }) {
  const { link } = writer.spaces.at(-1)
  const upload = { capability: team.deviceToken, body: uploadOf(journalOf('late', usage(1))) }
  const replies = await Promise.all([
    create(team),
    link.post('/revisions', { payloadCiphertext: noise(60) }),
    link.post('/comments', { ciphertext: noise(60) }),
    request(`${team.url}/api/collector/uploads`, upload),
  ])
  expect(tally(replies)).toEqual({ [full]: 4 })
  expect(replies[0].body.message).toContain('disk is full')
}

/** Also those that note when their caller was last seen. */
async function expectReads({ home, team, writer }) {
  await onPrivateDatabase(home, (sql) => sql`update sign_ins set last_seen_at = last_seen_at - interval '1 hour'`)
  await writer.verify()
  const body = { collectorVersion: '1.0.0', unselectedProjects: 0, journals: [] }
  expect(await outcomeOf(request(`${team.url}/api/collector/status`, { capability: team.deviceToken, body }))).toBe(
    '200',
  )
}

async function expectRecovery(task, { home, writer }) {
  await writer.everyKind()
  await writer.verify()
  record(task, {
    'acknowledged writes read back': writer.acknowledged,
    'tables and indexes checked': await onPrivateDatabase(home, expectSoundDatabase),
  })
}

const ballastIn = (home) => join(home, 'postgres', 'ballast')
const hasBallast = (home) => eventually(() => expect(statSync(ballastIn(home)).size).toBe(32 * 1024 * 1024))

test.concurrent('Plans fill the disk, and the owner deletes some', patient, async ({ task, skip }) => {
  const given = await onSmallDisk(skip)
  const { team, home } = given
  await hasBallast(home)
  const stored = []
  for (;;) {
    const { outcome, body } = await create(team, newSpace({ payloadCiphertext: noise(largeBytes) }))
    if (outcome === full) break
    expect(outcome).toBe('201')
    stored.push(body.spaceId)
  }
  await expectRefusals(given)
  await expectReads(given)
  // The oldest, whose pages lie before others, so that no file can shrink.
  for (const id of stored.slice(0, -2)) await team.owner.post(`/spaces/${id}/delete`)
  const { reviewer } = await eventually(() => share(team))
  await reviewer.comment()
  expect((await examine(team.server.env)).disk.status).toBe('warning')
  for (let count = 1; count < stored.length / 2; count++) await given.writer.space(largeBytes)
  record(task, { 'Plans of 2 MB until refused': stored.length })
  await expectRecovery(task, given)
})

test.concurrent('another program fills the disk, and everything crashes on it', patient, async ({ task, skip }) => {
  const given = await onSmallDisk(skip)
  const { disk, team, home, writer } = given
  await writer.everyKind()
  await hasBallast(home)
  const crashPostgres = async () => process.kill((await postgresPids(home)).postmaster, 'SIGKILL')
  await crashPostgres()
  await team.server.stop('SIGKILL')
  disk.fill()
  await team.startAgain()
  expect(existsSync(ballastIn(home))).toBe(false)
  await expectRefusals(given)
  await expectReads(given)
  expect((await examine(team.server.env)).disk.status).toBe('failure')
  expect(await outcomeOf(writer.spaces.shift().link.post('/lifecycle', { action: 'delete' }))).toBe('200')

  // It takes the ballast's room too. PostgreSQL goes on reading, but after a crash it may not start.
  disk.fill()
  await expectRefusals(given)
  await writer.verify()
  await crashPostgres()
  await eventually(async () => expect(await outcomeOf(writer.spaces[0].link.get())).toBe('503 unavailable'))
  disk.empty()
  await expectRecovery(task, given)
})

test.concurrent('the disk of an external PostgreSQL fills', patient, async ({ task, skip }) => {
  const given = await onSmallDisk(skip, async (home) => {
    const { address, stop } = await startEmbedded(home, silent, new AbortController().signal)
    atEnd(stop)
    const host = encodeURIComponent(dirname(address.path))
    return serveTeam({
      DATABASE_URL: `postgres://${address.username}:${address.password}@localhost/postgres?host=${host}`,
    })
  })
  given.disk.fill()
  const { outcome, body } = await create(given.team, newSpace({ payloadCiphertext: noise(largeBytes) }))
  expect([outcome, body.message]).toEqual([full, expect.stringContaining('disk is full')])
  await given.writer.verify()
  given.disk.empty()
  await expectRecovery(task, given)
})
