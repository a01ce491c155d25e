import { readdirSync, readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import fc from 'fast-check'
import { expect, test, vi } from 'vitest'
import { connect } from '../../db/connection.ts'
import { findSqliteFile, readSqlite } from '../../db/import/sqlite-file.ts'
import { migrate } from '../../db/migrate.ts'
import { Failure } from '../../protocol/errors.ts'
import { importFile } from '../../server/import/import.ts'
import { atEnd, tempFolder } from '../support/cleanup.ts'
import { createDatabase } from '../support/database.ts'
import { oldDatabase } from './given.ts'

const url = await createDatabase()
await migrate(url, 'db/migrations')
const sql = connect(url, { max: 1, query_timeout: 0 })
atEnd(() => sql.end())
const path = join(tempFolder(), 'copy.sqlite')

/** What an import of these bytes would give, or why it fails. It is rolled back. */
async function tryImport(database, log = '') {
  writeFileSync(path, database)
  writeFileSync(`${path}-wal`, log)
  const quotas = { maxRevisionsPerSpace: 10, maxCommentsPerSpace: 10, maxSpaceBytes: 1e6 }
  const options = { now: new Date(), settings: { ...quotas, retentionDays: 30 } }
  const attempt = async (tx) => Promise.reject(await importFile(tx, await findSqliteFile(path), options))
  return sql.begin(attempt).catch((outcome) => outcome)
}

test('a -wal file that is torn or garbled gives exactly the transactions that are whole before that point', async () => {
  const old = oldDatabase()
  // These frames stay in the file, behind the newer ones, and must not count.
  for (let count = 0; count < 8; count++) old.share()
  old.checkpoint()
  const commitEnds = [1, 2, 3].map(() => {
    const before = readFileSync(`${old.path}-wal`)
    old.sql.exec('begin')
    old.comment(old.share())
    old.sql.exec('commit')
    const lastChange = readFileSync(`${old.path}-wal`).findLastIndex((byte, at) => byte !== before[at])
    const [headerBytes, frameBytes] = [32, 24 + old.sql.get('pragma page_size').page_size]
    return headerBytes + frameBytes * Math.ceil((lastChange + 1 - headerBytes) / frameBytes)
  })
  const [database, log] = [readFileSync(old.path), readFileSync(`${old.path}-wal`)]
  old.close()
  expect(log.length).toBeGreaterThan(commitEnds[2])
  const place = fc.oneof(fc.integer({ min: 32, max: commitEnds[2] + 9000 }), fc.constantFrom(...commitEnds))
  await fc.assert(
    fc.asyncProperty(place, fc.boolean(), async (at, isTorn) => {
      const spoiled = isTorn ? log.subarray(0, at) : log.with(at, log[at] ^ 1)
      const whole = commitEnds.filter((end) => end <= at).length
      expect(await tryImport(database, spoiled)).toMatchObject({ spaces: { added: 8 + whole }, comments: whole })
    }),
    { numRuns: 25 },
  )
})

test('a garbled database is refused with a message, or gives every space', async () => {
  const old = oldDatabase()
  for (let count = 0; count < 20; count++) old.comment(old.share())
  const database = readFileSync(old.close())
  const change = fc.tuple(fc.noBias(fc.nat(database.length - 1)), fc.nat(255))
  await fc.assert(
    fc.asyncProperty(fc.array(change, { minLength: 1, maxLength: 4 }), async (changes) => {
      const garbled = Buffer.from(database)
      for (const [at, byte] of changes) garbled[at] = byte
      const outcome = await tryImport(garbled)
      if (!(outcome instanceof Failure)) expect(outcome).toMatchObject({ spaces: { added: 20 }, revisions: 20 })
    }),
    { numRuns: 60 },
  )
})

test('no copy of the -wal file is there for a killed import to leave behind', async ({ onTestFinished }) => {
  const [old, scratch] = [oldDatabase(), tempFolder()]
  old.share()
  vi.stubEnv('TMPDIR', scratch)
  onTestFinished(() => vi.unstubAllEnvs())
  await readSqlite(await findSqliteFile(old.path), async (sqlite) => {
    expect(readdirSync(scratch)).toEqual([])
    expect(sqlite.all('select id from shared_spaces')).toHaveLength(1)
  })
  old.close()
})

test('a database that is written while it is read is refused', async () => {
  const old = oldDatabase()
  const reading = readSqlite(await findSqliteFile(old.path), async () => old.share())
  await expect(reading).rejects.toMatchObject({ code: 'being_written' })
  old.close()
})
