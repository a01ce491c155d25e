import { Failure } from '../protocol/errors.ts'
import { digest } from '../protocol/hashes.ts'
import { uploadLimits } from '../protocol/usage/uploads.ts'
import { type CollectorClient, type Packed, pack } from './client.ts'
import type { Memory, Project } from './selection.ts'
import { type Batch, type Cursor, type Reading, readBatch } from './tail.ts'

/** One upload that the server has stored. */
export interface Progress {
  rows: number
  damaged: number
  /** Sound lines that are stale, another journal's, or of a kind that this version does not know. */
  leftOut: number
  /** Rows and damaged lines that the server did not have. */
  added: number
  refused: number
  /** How much of the journal is sent, from 0 to 1. */
  fraction: number
  /** Whether it begins a history in place of one that was sent before. */
  isNewHistory: boolean
}

export interface Sending {
  version: string
  client: CollectorClient
  memory: Memory
  adopted: ReadonlySet<unknown>
  onProgress(progress: Progress): void
}

/** Why sending stopped. A `torn` journal is sent up to a last line that lacks its end. */
export type Ending = 'sent' | 'torn' | 'empty' | 'clearing' | 'repairing' | 'deselected'

// Bounds the time between two saved places, where lines are huge or blank.
const maxBytes = 16 * 1024 * 1024

type Stretch =
  | Exclude<Reading, Batch>
  | (Omit<Batch, 'rows' | 'damaged'> & { rows: number; damaged: number; packed: Packed | undefined })

/** Sends what is new in a journal. The place is saved only after the server has stored what precedes it. */
export async function sendJournal(project: Project, sending: Sending): Promise<Ending> {
  const { version, client, memory, adopted, onProgress } = sending
  const prepare = (cursor: Cursor | undefined): Promise<Stretch> => prepareStretch(project, cursor, adopted)
  let saved = await memory.cursor(project.folder)
  if (saved?.leftOutBy && saved.leftOutBy !== version) saved = undefined
  let stretch = await prepare(saved)
  let hasRestarted = false
  for (;;) {
    if (stretch.kind === 'changed') {
      stretch = await prepare(saved)
      continue
    }
    if (stretch.kind !== 'read') return stretch.kind
    const { cursor, packed, rows, damaged, size, isAtEnd, linesBefore } = stretch
    const ending = size > cursor.offset ? 'torn' : 'sent'
    if (isAtEnd && !packed) return ending
    // A first collection can take minutes, and the user may think again meanwhile.
    if (!(await memory.selection())?.some((it) => it.folder === project.folder)) return 'deselected'

    const store = async (): Promise<boolean> => {
      if (!packed) return true
      const { throughLine, added, refused } = await client.upload(packed)
      if (throughLine < cursor.lines) return false
      const leftOut = cursor.lines - linesBefore - rows - damaged
      const isNewHistory = saved !== undefined && saved.history !== cursor.history
      saved = { ...cursor, leftOutBy: leftOut > 0 ? version : linesBefore > 0 ? saved?.leftOutBy : undefined }
      await memory.saveCursor(project.folder, saved)
      onProgress({ rows, damaged, leftOut, added, refused, fraction: isAtEnd ? 1 : cursor.offset / size, isNewHistory })
      return true
    }
    const storing = store()
    const next: Promise<Stretch> | undefined = isAtEnd ? undefined : prepare(cursor)
    await Promise.allSettled([storing, next])
    if (await storing) {
      if (!next) return ending
      stretch = await next
    } else {
      // The server lacks earlier lines, as after a restore from a backup.
      if (hasRestarted) throw new Failure('unavailable', 'The server keeps losing rows that it has accepted.')
      hasRestarted = true
      stretch = await prepare(undefined)
    }
  }
}

async function prepareStretch(
  project: Project,
  from: Cursor | undefined,
  adopted: ReadonlySet<unknown>,
): Promise<Stretch> {
  const reading = await readBatch(project, from, { adopted, maxLines: uploadLimits.rows, maxBytes })
  if (reading.kind !== 'read') return reading
  const { rows, damaged, cursor, linesBefore } = reading
  const journal = { folder: digest(project.folder), history: cursor.history, name: project.name }
  const replaces = from?.history === cursor.history ? undefined : from?.history
  const stretch = { replaces, clock: Date.now(), afterLine: linesBefore, throughLine: cursor.lines }
  const packed = cursor.lines > linesBefore ? pack({ ...journal, ...stretch, damaged }, rows) : undefined
  return { ...reading, rows: rows.rows.length, damaged: damaged.length, packed }
}
