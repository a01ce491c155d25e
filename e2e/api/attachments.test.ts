import { expect, test } from 'vitest'
import { rowBytes } from '../../protocol/plans/storage.ts'
import { clockedServer, day } from './support/clocked-server.ts'
import { noise, outcomeOf, secret, share, times } from './support/requests.ts'
import { sqlOn } from './support/wires.ts'

const server = await clockedServer({ PLANHOUSE_MAX_SPACE_BYTES: '20000', PLANHOUSE_RETENTION_DAYS: '10' })
const sql = sqlOn(server.databaseUrl)
const attachment = (length = 100) => ({ id: secret(), ciphertext: noise(length) })
const totalBytes = async () => Number((await sql`select bytes from plan_storage`)[0].bytes)
const countIn = async ({ spaceId }) => (await sql`select from attachments where space_id = ${spaceId}`).length

test('an attachment is stored and charged once, never changes, and is read only through its own space', async () => {
  const [{ maintainer, reviewer }, other] = [await share(server), await share(server)]
  const [first, before] = [attachment(), await totalBytes()]
  expect(await outcomeOf(reviewer.get(`/attachments/${first.id}`))).toBe('404 not_found')
  expect(await times(4, () => outcomeOf(maintainer.post('/attachments', first)))).toEqual(Array(4).fill('201'))
  await maintainer.post('/attachments', { ...first, ciphertext: noise(50) })

  expect(await totalBytes()).toBe(before + rowBytes + 100)
  expect((await reviewer.get('/attachments')).body).toEqual({ ids: [first.id] })
  expect((await reviewer.get(`/attachments/${first.id}`)).body).toEqual({ ciphertext: first.ciphertext })
  expect(await outcomeOf(other.reviewer.get(`/attachments/${first.id}`))).toBe('404 not_found')
  expect(await outcomeOf(reviewer.get('/attachments/%00'))).toBe('404 not_found')
  expect(await outcomeOf(maintainer.post('/attachments', { ...first, id: 'chart.png' }))).toBe('400 bad_request')
})

test('a space that is full, closed or frozen takes no attachment, and still serves those that it has', async () => {
  const { space, maintainer } = await share(server)
  const first = attachment(10_000)
  await maintainer.post('/attachments', first)
  expect(await outcomeOf(maintainer.post('/attachments', attachment(10_000)))).toBe('409 quota_exceeded')
  await maintainer.post('/lifecycle', { action: 'close' })
  expect(await outcomeOf(maintainer.post('/attachments', attachment()))).toBe('409 conflict')
  await maintainer.post('/reopen')
  await sql`update spaces set frozen_at = now() where id = ${space.spaceId}`
  expect(await outcomeOf(maintainer.post('/attachments', attachment()))).toBe('409 conflict')
  expect([await countIn(space), await outcomeOf(maintainer.get(`/attachments/${first.id}`))]).toEqual([1, '200'])
})

test('attachments go with their space when it is deleted or expires, and their bytes are given back', async () => {
  const [deleted, expired] = [await share(server), await share(server)]
  const before = await totalBytes()
  for (const { maintainer } of [deleted, expired]) await maintainer.post('/attachments', attachment(5000))
  await deleted.maintainer.post('/lifecycle', { action: 'delete' })
  expect([await countIn(deleted.space), await countIn(expired.space)]).toEqual([0, 1])
  server.pass(11 * day)
  await server.restart()
  await expect.poll(() => countIn(expired.space)).toBe(0)
  expect(await totalBytes()).toBeLessThan(before)
})
