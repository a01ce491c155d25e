import type { Batch, Cursor, FileLine, Reading } from '../agents/usage-source.ts'
import { Failure } from '../protocol/errors.ts'
import { digest } from '../protocol/hashes.ts'
import { uploadLimits } from '../protocol/usage/uploads.ts'
import { type CollectorClient, type Packed, pack } from './client.ts'
import type { Project } from './source.ts'

export interface LineCounts {
  rows: number
  damaged: number
  /** Valid lines that are stale, another journal's, or of a kind that this version does not know. */
  leftOut: number
  /** Rows and damaged lines that were new to the server. */
  added: number
  refused: number
  /** Rows that the server dropped, because they were written before the project was cleared there. */
  beforeClear: number
}

/** It describes one upload that the server has stored. */
export interface Progress {
  counts: LineCounts
  damagedLines: FileLine[]
  /** How much of the journal is sent, from 0 to 1. */
  fraction: number
  /** Whether the upload begins a history in place of one that was sent before. */
  isNewHistory: boolean
}

export interface SendOptions {
  version: string
  client: CollectorClient
  onProgress(project: Project, progress: Progress): void
}

/** Why sending stopped. A `torn` journal is sent up to a last line that lacks its end. */
export type Ending = 'sent' | 'torn' | 'empty' | 'clearing' | 'repairing' | 'deselected'

// The limit of bytes bounds the time between two saved cursors when lines are huge or blank.
const limits = { maxLines: uploadLimits.rows, maxBytes: 16 * 1024 * 1024 }

/** A batch whose rows are compressed for upload. `packed` is undefined if it has no line. */
type PackedBatch = Omit<Batch, 'rows'> & { rows: number; packed: Packed | undefined }

/** Sends a journal from its saved cursor to its end. Each batch is read while the server stores the one before. */
export async function sendJournal(project: Project, { version, client, onProgress }: SendOptions): Promise<Ending> {
  const { state } = project.source
  let saved = await state.cursor(project.folder)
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
    await state.saveCursor(project.folder, saved)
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
    if (!(await state.choices())?.some(({ folder }) => folder === project.folder)) return 'deselected'
    const storing = store(batch)
    const next: Promise<PackedReading> | undefined = batch.isAtEnd ? undefined : readAndPack(project, batch.cursor)
    await Promise.allSettled([storing, next])
    if (await storing) {
      if (!next) return ending
      batch = await next
    } else {
      if (hasRestarted) throw new Failure('unavailable', 'The server keeps losing rows that it has accepted.')
      hasRestarted = true
      batch = await readAndPack(project, undefined)
    }
  }
  return batch.kind
}

type PackedReading = PackedBatch | { kind: Exclude<Reading['kind'], 'read' | 'changed'> }

async function readAndPack(
  project: Project,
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
