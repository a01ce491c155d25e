import { type StoredRow, sentBy } from '../../db/usage/rows.ts'
import { time } from '../../protocol/usage/field-kinds.ts'
import { unpackRows } from '../../protocol/usage/packed-rows.ts'
import type { Row } from '../../protocol/usage/rows.ts'
import type { DamagedLine, Upload } from '../../protocol/usage/uploads.ts'

// Before every period, and before every clear.
const noTime = new Date(0).toISOString()

/** What the allow-list passes of an upload. */
export function checkRows(upload: Upload, device: string): StoredRow[] {
  const rows = unpackRows(upload)
    .concat(upload.damaged.filter((item) => Number.isInteger(item?.line)).map(damagedRow))
    .filter(({ line }) => line > upload.afterLine && line <= upload.throughLine)
  return sentBy(device, rows)
}

/** A damaged line is stored as a gap row with a reason of our own. */
function damagedRow({ line, after }: DamagedLine): Row {
  return { line, v: 1, ts: time(after) ?? noTime, event: 'measurement_gap', reason: 'damaged_line' }
}

export function isDamaged(row: Row): boolean {
  return row.v === 1 && row.reason === 'damaged_line'
}
