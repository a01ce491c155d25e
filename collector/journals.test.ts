import { randomUUID } from 'node:crypto'
import { mkdirSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { createJournal } from '../e2e/collector/journal-writer.ts'
import { findJournals } from './journals.ts'
import { isRecording } from './writer-state.ts'

test('journals of every naming are found, and staging folders and other files are not', () => {
  const { root, cwdHash } = createJournal({ name: 'my-shop' })
  createJournal({ root, folder: '--home-ada-api--' })
  createJournal({ root, folder: `--web-${'a'.repeat(32)}--` })
  createJournal({ root, folder: `my-shop-${cwdHash}.adopting-${randomUUID()}` })
  mkdirSync(join(root, 'notes'))
  writeFileSync(join(root, 'recording.guard'), '')
  expect(findJournals(root).map((it) => it.checkout ?? it.folder)).toEqual([
    '--home-ada-api--',
    `--web-${'a'.repeat(32)}--`,
    { name: 'my-shop', cwdHash },
  ])
})

test('recording is unknown once the global toggle was used after the last activity', () => {
  const writer = createJournal()
  expect(isRecording(writer.journal())).toBe(true)
  writer.setEpoch(writer.epoch, false)
  expect(isRecording(writer.journal())).toBe(false)
  writeFileSync(join(writer.root, 'recording.json'), '{"generation":"second"}')
  expect(isRecording(writer.journal())).toBe(null)
  writer.put('state.json', { collectionEpoch: { enabled: true }, recordingGeneration: 'second' })
  expect(isRecording(writer.journal())).toBe(true)
})
