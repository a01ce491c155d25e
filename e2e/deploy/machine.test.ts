// Machines that a test cannot make: their file system is mocked.
import * as fs from 'node:fs'
import { expect, test, vi } from 'vitest'
import { findBinaries } from '../../db/embedded/binaries.ts'
import { prepareFolder } from '../../db/embedded/folder.ts'
import { tempFolder } from '../support/cleanup.ts'

vi.mock('node:fs', { spy: true })

test('a home on NFS is refused', () => {
  vi.mocked(fs.statfsSync).mockReturnValueOnce({ type: 0x6969 })
  expect(() => prepareFolder(tempFolder())).toThrow(expect.objectContaining({ code: 'home_on_network' }))
})

test('a machine without PostgreSQL is told how to install it', ({ onTestFinished }) => {
  vi.mocked(fs.existsSync).mockImplementation((path) => path.endsWith('/apt-get'))
  onTestFinished(() => vi.mocked(fs.existsSync).mockRestore())
  expect(() => findBinaries()).toThrow(/needs PostgreSQL 15 or later.*has none.*apt-get install.*DATABASE_URL/s)
})
