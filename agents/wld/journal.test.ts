import { randomUUID } from 'node:crypto'
import { mkdirSync, realpathSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { beforeEach, expect, test, vi } from 'vitest'
import { createJournal, hashOf } from '../../e2e/collector/journal-writer.ts'
import { tempFolder } from '../../e2e/support/cleanup.ts'
import { unpackRows } from '../../protocol/usage/packed-rows.ts'
import { wldHome } from './home.ts'
import { findJournals } from './journal.ts'

beforeEach(() => {
  vi.stubEnv('HOME', tempFolder())
  return vi.unstubAllEnvs
})

async function tokensIn(writer) {
  const { rows } = await writer.journal().read(undefined, { maxLines: 100, maxBytes: 1e6 })
  return unpackRows(rows).flatMap((row) => row.inputTokens ?? [])
}

test('journals of every naming are found, and staging folders and other files are not', () => {
  const { root, cwdHash } = createJournal({ name: 'my-shop' })
  createJournal({ root, folder: '--home-ada-api--' })
  createJournal({ root, folder: `--web-${'a'.repeat(32)}--` })
  createJournal({ root, folder: '6513270e-269e-4d37-b2a7-4de452e6b438' }).describe('Ledger API')
  createJournal({ root, folder: `my-shop-${cwdHash}.adopting-${randomUUID()}` })
  createJournal({ root, folder: `${randomUUID()}.adopting-${randomUUID()}` })
  mkdirSync(join(root, 'notes'))
  writeFileSync(join(root, 'recording.guard'), '')
  expect(findJournals(root).map((it) => it.name ?? it.folder)).toEqual([
    '--home-ada-api--',
    `--web-${'a'.repeat(32)}--`,
    'Ledger API',
    'my-shop',
  ])
})

test.each([
  ['/home/ada/shop', 'shop'],
  ['x'.repeat(200), 'x'.repeat(80)],
  ['two\nlines', undefined],
  [7, undefined],
])('the display name %j gives the name %j', (displayName, name) => {
  const writer = createJournal({ folder: randomUUID() })
  writer.describe(displayName)
  expect(writer.journal().name).toBe(name)
})

test('a journal is under a folder if all its checkouts are, wherever their worktrees lie', () => {
  const home = realpathSync(tempFolder())
  const [work, shop, worktree, diary] = ['work', 'work/acme/shop', 'fix', 'work-diary'].map((it) => join(home, it))
  for (const path of [join(shop, '.git/worktrees/fix'), worktree, diary]) mkdirSync(path, { recursive: true })
  writeFileSync(join(worktree, '.git'), `gitdir: ${shop}/.git/worktrees/fix\n`)
  const labelled = (path) => createJournal({ folder: `shop-${hashOf(path)}` }).journal()
  expect([shop, diary].map((path) => labelled(path).isUnder(work))).toEqual([true, false])

  const isUnderWork = (roots) => {
    const writer = createJournal({ folder: randomUUID() })
    writer.describe('shop', roots)
    return writer.journal().isUnder(work)
  }
  expect(isUnderWork([shop, worktree, wldHome('worktrees', 'deleted')])).toBe(true)
  expect([[shop, diary], [diary], []].map(isUnderWork)).toEqual([false, false, false])
})

test('a journal named by a UUID keeps the rows of all its checkouts, even beside their older folders', async () => {
  const older = createJournal()
  const writer = createJournal({ root: older.root, folder: randomUUID() })
  writer.append(writer.usage(1), writer.usage(2, { cwdHash: hashOf('/home/ada/clone') }))
  expect(await tokensIn(writer)).toEqual([1, 2])
})

test.each([
  ['a label', undefined, {}],
  ['a UUID', randomUUID(), { sourceRootHash: hashOf('/home/ada/shop') }],
])('a shared journal gives up rows only once wld has copied them to a folder named by %s', async (_, folder, extra) => {
  const shared = createJournal({ folder: '--home-ada-shop--' })
  shared.append(shared.usage(1), shared.usage(2, { cwdHash: hashOf('/home/ada-shop') }))
  const split = createJournal({ root: shared.root, folder })
  expect(await tokensIn(shared)).toEqual([1, 2])
  split.put('legacy-adoption.json', {
    legacyHistoryEpoch: shared.epoch,
    historyEpoch: split.epoch,
    offset: 0,
    ...extra,
  })
  expect(await tokensIn(shared)).toEqual([2])
})

test("wld's own export is noticed after the move to a UUID, by the project's id or by its former path", () => {
  const [writer, projectId] = [createJournal(), randomUUID()]
  const isExportedWith = (grant) => {
    mkdirSync(wldHome(), { recursive: true })
    writeFileSync(
      wldHome('settings.json'),
      JSON.stringify({ metricsExport: { destinations: [{ projects: [grant] }] } }),
    )
    return writer.journal().isExportedByAgent()
  }
  const older = { projectRoot: '/home/ada/shop', historyEpoch: writer.epoch, offset: 0 }
  expect(writer.journal().isExportedByAgent()).toBe(false)
  expect(isExportedWith(older)).toBe(true)
  writer.moveTo(projectId)
  expect(isExportedWith(older)).toBe(true)
  expect(isExportedWith({ ...older, historyEpoch: randomUUID() })).toBe(false)
  expect(isExportedWith({ ...older, projectRoot: '/home/ada/api' })).toBe(false)
  expect(isExportedWith({ ...older, projectRoot: '/moved', projectId })).toBe(true)
  expect(isExportedWith({ ...older, projectId: randomUUID() })).toBe(false)
  expect(isExportedWith('half edited')).toBe(undefined)
})

test('recording is unknown once the global toggle was used after the last activity', () => {
  const writer = createJournal()
  expect(writer.journal().isRecording()).toBe(true)
  writer.setEpoch(writer.epoch, false)
  expect(writer.journal().isRecording()).toBe(false)
  writeFileSync(join(writer.root, 'recording.json'), '{"generation":"second"}')
  expect(writer.journal().isRecording()).toBe(null)
  writer.put('state.json', { collectionEpoch: { enabled: true }, recordingGeneration: 'second' })
  expect(writer.journal().isRecording()).toBe(true)
})
