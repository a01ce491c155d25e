import { hash } from 'node:crypto'
import { type StoredRow, sentBy } from '../../db/usage/rows.ts'
import { time } from '../../protocol/usage/field-kinds.ts'
import { unpackRows } from '../../protocol/usage/packed-rows.ts'
import type { Row } from '../../protocol/usage/rows.ts'
import type { DamagedLine, Upload } from '../../protocol/usage/uploads.ts'

// Before every period, and before every clear.
const noTime = new Date(0).toISOString()

/** What the allow-list passes of an upload, by the hash of each row's identity. The first of two copies wins. */
export function checkRows(upload: Upload, device: string): { byKey: Map<string, StoredRow>; refused: number } {
  const rows = unpackRows(upload)
    .concat(upload.damaged.filter((item) => Number.isInteger(item?.line)).map(damagedRow))
    .filter(({ line }) => line > upload.afterLine && line <= upload.throughLine)
  const byKey = new Map<string, StoredRow>()
  for (const row of sentBy(device, rows)) {
    const key = hash('sha256', identityOf(row, upload.history)).slice(0, 32)
    if (!byKey.has(key)) byKey.set(key, row)
  }
  return { byKey, refused: upload.rows.length + upload.damaged.length - rows.length }
}

/** A damaged line is stored as a gap row with a reason of our own. */
function damagedRow({ line, after }: DamagedLine): Row {
  return { line, v: 1, ts: time(after) ?? noTime, event: 'measurement_gap', reason: 'damaged_line' }
}

export function isDamaged(row: Row): boolean {
  return row.v === 1 && row.reason === 'damaged_line'
}

function identityOf({ v, cwdHash = '', eventId, line }: Row, history: string): string {
  return v === 2 ? `row ${cwdHash} ${eventId}` : `line ${history} ${line}`
}
