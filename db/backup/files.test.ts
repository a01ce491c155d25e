import { spawnSync } from 'node:child_process'
import { randomUUID } from 'node:crypto'
import { mkdtempSync, readdirSync, rmSync, utimesSync, writeFileSync } from 'node:fs'
import { hostname, tmpdir } from 'node:os'
import { join } from 'node:path'
import { Readable } from 'node:stream'
import { expect, onTestFinished, test } from 'vitest'
import { writeBackupFile } from './files.ts'

test('the next backup removes the drafts of killed ones, and no other file', async () => {
  const folder = mkdtempSync(join(tmpdir(), 'planhouse-test-'))
  onTestFinished(() => rmSync(folder, { recursive: true }))
  const draftOf = (pid, host) => `.planhouse-${randomUUID()}-${pid}@${host}.tmp`
  const ended = spawnSync('true').pid
  const kept = [draftOf(process.pid, hostname()), draftOf(ended, 'another-machine'), '.mine.tmp']
  const stale = draftOf(process.pid, 'another-machine')
  for (const name of [...kept, stale, draftOf(ended, hostname())]) writeFileSync(join(folder, name), '')
  for (const name of [stale, '.mine.tmp']) utimesSync(join(folder, name), 0, 0)

  await writeBackupFile(join(folder, 'team.backup'), Readable.from([Buffer.from('rows')]))
  expect(readdirSync(folder).sort()).toEqual([...kept, 'team.backup'].sort())
})
