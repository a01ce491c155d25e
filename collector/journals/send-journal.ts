import type { Batch, Cursor, Journal, Reading } from '../../agents/usage-source.ts'
import { digest } from '../../protocol/hashes.ts'
import { uploadLimits } from '../../protocol/usage/uploads.ts'
import { type Packed, pack, serverLosesRows } from '../client.ts'
import { covers } from '../consent.ts'
import type { LaptopProject, SendEnding, SendOptions } from '../source.ts'
import type { Cursors } from './cursors.ts'

export interface JournalProject extends LaptopProject {
  journal: Journal
}

// The limit of bytes bounds the time between two saved cursors when lines are huge or blank.
const limits = { maxLines: uploadLimits.rows, maxBytes: 16 * 1024 * 1024 }

/** A batch whose rows are compressed for upload. `packed` is undefined if it has no line. */
type PackedBatch = Omit<Batch, 'rows'> & { rows: number; packed: Packed | undefined }

/** Sends a journal from its saved cursor to its end. Each batch is read while the server stores the one before. */
export async function sendJournal(
  project: JournalProject,
  cursors: Cursors,
  { version, client, onProgress }: SendOptions,
): Promise<SendEnding> {
  let saved = await cursors.read(project.folder)
  if (saved?.leftOutBy && saved.leftOutBy !== version) saved = undefined

  /** Resolves to false if the server lacks the lines before the batch, as after a restore from a backup. */
  async function store(batch: PackedBatch): Promise<boolean> {
    const { packed, cursor, rows, damagedLines, linesBefore } = batch
    if (!packed) return true
    const { throughLine, added, refused, beforeClear = 0 } = await client.upload(packed)
    if (throughLine < cursor.lines) return false
    const damaged = damagedLines.length
    const leftOut = cursor.lines - linesBefore - rows - damaged
    const isNewHistory = saved !== undefined && saved.history !== cursor.history
    const leftOutEarlierBy = linesBefore > 0 ? saved?.leftOutBy : undefined
    saved = { ...cursor, leftOutBy: leftOut > 0 ? version : leftOutEarlierBy }
    await cursors.save(project.folder, saved)
    const counts = { rows, damaged, leftOut, added, refused, beforeClear }
    const fraction = batch.isAtEnd ? 1 : cursor.offset / batch.size
    onProgress(project, { counts, damagedLines, fraction, isNewHistory })
    return true
  }

  let batch = await readAndPack(project, saved, { isFirst: true })
  let hasRestarted = false
  while (batch.kind === 'read') {
    const ending = batch.size > batch.cursor.offset ? 'torn' : 'sent'
    if (batch.isAtEnd && !batch.packed) return ending
    // A first collection can take minutes, and the user may deselect the project meanwhile.
    if (!covers(await project.source.consent.read(), project)) return 'deselected'
    const storing = store(batch)
    const next: Promise<PackedReading> | undefined = batch.isAtEnd ? undefined : readAndPack(project, batch.cursor)
    await Promise.allSettled([storing, next])
    if (await storing) {
      if (!next) return ending
      batch = await next
    } else {
      if (hasRestarted) throw serverLosesRows()
      hasRestarted = true
      batch = await readAndPack(project, undefined)
    }
  }
  return batch.kind
}

type PackedReading = PackedBatch | { kind: Exclude<Reading['kind'], 'read' | 'changed'> }

async function readAndPack(
  project: JournalProject,
  from: Cursor | undefined,
  { isFirst = false } = {},
): Promise<PackedReading> {
  const reading = await project.journal.read(from, limits)
  if (reading.kind === 'changed') return readAndPack(project, from)
  if (reading.kind !== 'read') return { kind: reading.kind }
  const { rows, damaged, cursor, linesBefore } = reading
  const head = {
    folder: digest(project.folder),
    history: cursor.history,
    name: project.name,
    replaces: from?.history === cursor.history ? undefined : from?.history,
    clock: Date.now(),
    // A file's time is that of its last row only if the file has just grown. A copy, for one, is younger than its rows.
    writerLagMs: isFirst && linesBefore > 0 ? reading.writerLagMs : undefined,
    afterLine: linesBefore,
    throughLine: cursor.lines,
    damaged,
  }
  return { ...reading, rows: rows.rows.length, packed: cursor.lines > linesBefore ? pack(head, rows) : undefined }
}
