import { type StoredRow, sentBy } from '../../db/usage/rows.ts'
import { time } from '../../protocol/usage/field-kinds.ts'
import { type PackedRows, unpackRows } from '../../protocol/usage/packed-rows.ts'
import type { Row } from '../../protocol/usage/rows.ts'
import { isTranscriptRow } from '../../protocol/usage/transcript-rows.ts'
import type { DamagedLine, Upload } from '../../protocol/usage/uploads.ts'

// Before every period, and before every clear.
const noTime = new Date(0).toISOString()

/** An upload without its packed rows, which would else stay in memory while it waits for the database. */
export interface CheckedUpload extends Omit<Upload, 'layouts' | 'rows' | 'damaged'> {
  /** What the allow-list passes. */
  rows: StoredRow[]
  refused: number
}

export function checkUpload({ layouts, rows: packed, damaged, ...stretch }: Upload, device: string): CheckedUpload {
  const rows = unpackRows({ layouts, rows: packed })
    .concat(unpackRows(asGapRows(damaged)))
    .filter(({ line }) => line > stretch.afterLine && line <= stretch.throughLine)
    .filter(isOfTranscripts(stretch) ? isUploadedCopy : (row) => !isTranscriptRow(row))
  return { ...stretch, rows: sentBy(device, rows), refused: packed.length + damaged.length - rows.length }
}

export function isOfTranscripts({ source = 'wld' }: Pick<Upload, 'source'>): boolean {
  return source !== 'wld'
}

const eventId = /^[0-9a-f]{32}$/

/** Only the server makes revisions and retractions. */
function isUploadedCopy(row: Row): boolean {
  if (!isTranscriptRow(row) || row.revision !== undefined || row.isRetraction !== undefined) return false
  return eventId.test(row.eventId) && eventId.test(row.formerId ?? row.eventId)
}

/** A damaged line is stored as a gap row with a reason of our own. */
function asGapRows(damaged: DamagedLine[]): PackedRows {
  return {
    layouts: [{ v: 1, event: 'measurement_gap', fields: ['reason'] }],
    rows: damaged.map((item) => [0, item?.line, time(item?.after) ?? noTime, 'damaged_line']),
  }
}
