// Writes journals as the format describes them. The rows are model-composed.
import { createHash, randomUUID } from 'node:crypto'
import { appendFileSync, mkdirSync, renameSync, rmSync, writeFileSync } from 'node:fs'
import { basename, join } from 'node:path'
import { findJournals } from '../../agents/wld/journal.ts'
import { tempFolder } from '../support/cleanup.ts'

export const hashOf = (text) => createHash('sha256').update(text).digest('hex')
export const asLines = (...rows) => rows.map((row) => `${JSON.stringify(row)}\n`).join('')

export function createJournal({
  root = join(tempFolder(), 'workflow-metrics'),
  name = 'shop',
  folder,
  epoch = randomUUID(),
} = {}) {
  const cwdHash = hashOf(`/home/ada/${name}`)
  let path = join(root, folder ?? `${name}-${cwdHash}`)
  mkdirSync(path, { recursive: true })
  const writer = {
    root,
    path,
    cwdHash,
    epoch,
    file: join(path, 'metrics.jsonl'),
    journal: () => findJournals(root).find((it) => it.path === path),
    put: (file, value) => writeFileSync(join(path, file), JSON.stringify(value)),
    remove: (file) => rmSync(join(path, file)),
    append: (...rows) => appendFileSync(writer.file, asLines(...rows)),
    appendRaw: (bytes) => appendFileSync(writer.file, bytes),
    setEpoch(next, enabled = true) {
      writer.epoch = next
      writer.put('state.json', { v: 1, historyEpoch: next, collectionEpoch: { id: 'initial-enabled', enabled } })
    },
    boundary: (event = 'collection_epoch') => ({
      v: 1,
      event,
      ts: '2026-10-28T00:00:00.000Z',
      enabled: true,
      collectionEpoch: 'initial-enabled',
      historyEpoch: writer.epoch,
    }),
    usage: (inputTokens = 1, extra = {}) => ({
      v: 2,
      ts: '2026-10-29T12:00:00.000Z',
      eventId: randomUUID(),
      recorderId: `rec_${randomUUID()}`,
      seq: 0,
      category: 'model_usage',
      event: 'model_usage',
      cwdHash,
      provider: 'anthropic',
      model: 'claude-sonnet-4-5',
      backend: 'pi',
      sourceId: 'a1',
      aggregationBasis: 'turn',
      inputCacheBasis: 'excludes_cache',
      inputTokens,
      outputTokens: 0,
      cacheReadTokens: 0,
      cacheWriteTokens: 0,
      measurementAvailability: 'complete',
      historyEpoch: writer.epoch,
      ...extra,
    }),
    /** Gives the folder the newest kind of name. With `isNoted`, it leaves the note that wld writes before. */
    moveTo(projectId, { isNoted = true } = {}) {
      if (isNoted) writer.put('legacy-source.json', { rootHash: cwdHash, historyEpoch: writer.epoch, journalBytes: 0 })
      renameSync(path, join(root, projectId))
      path = join(root, projectId)
      Object.assign(writer, { path, file: join(path, 'metrics.jsonl') })
    },
    /** Writes the record that names a project whose folder is a UUID. */
    describe(displayName, roots = [`/home/ada/${name}`]) {
      const record = join(root, '..', 'projects', basename(path))
      const repositories = [{ checkouts: roots.map((it) => ({ root: it })) }]
      mkdirSync(record, { recursive: true })
      writeFileSync(join(record, 'project.wld.json'), JSON.stringify({ version: 1, displayName, repositories }))
    },
    /** It truncates the file in place, as wld does. */
    clear() {
      writer.put('clear.json', {})
      writer.epoch = randomUUID()
      writeFileSync(writer.file, asLines(writer.boundary('history_epoch')))
      writer.setEpoch(writer.epoch)
      writer.remove('clear.json')
    },
  }
  writer.setEpoch(epoch)
  writer.append(writer.boundary())
  return writer
}
