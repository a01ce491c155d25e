import { mkdtempSync, rmSync, symlinkSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { findRunwieldDatabases } from './find.ts'

test('the image does not take an old volume that it cannot look into for an empty one', ({ onTestFinished }) => {
  const home = mkdtempSync(join(tmpdir(), 'planhouse-test-'))
  onTestFinished(() => rmSync(home, { recursive: true }))
  // No mode keeps root out, but a loop does.
  const volume = join(home, 'volume')
  symlinkSync(volume, volume)
  const inImage = { PLANHOUSE_IN_IMAGE: '1' }
  expect(findRunwieldDatabases(inImage, home, volume)).toEqual([join(volume, 'runwield-shared-spaces.sqlite')])
  expect(findRunwieldDatabases(inImage, home, join(home, 'missing'))).toEqual([])
  expect(findRunwieldDatabases({}, home, volume)).toEqual([])
})
