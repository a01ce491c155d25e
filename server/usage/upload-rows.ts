import { hash } from 'node:crypto'
import type { StoredRow } from '../../db/usage/rows.ts'
import { time } from '../../protocol/usage/field-kinds.ts'
import { allowedRow } from '../../protocol/usage/rows.ts'
import type { DamagedLine, Upload } from '../../protocol/usage/uploads.ts'

// Before every period, and before every clear.
const noTime = new Date(0).toISOString()

/** What the allow-list passes of an upload, by the hash of each row's identity. The first of two copies wins. */
export function checkRows(upload: Upload, device: string): { byKey: Map<string, StoredRow>; refused: number } {
  const isInStretch = (item: { line: number } | null): boolean =>
    item !== null && Number.isInteger(item.line) && item.line > upload.afterLine && item.line <= upload.throughLine
  const rows: StoredRow[] = []
  for (const item of upload.rows) {
    const row = isInStretch(item) && allowedRow(item, item.line)
    if (typeof row === 'object') rows.push(Object.assign(row, { device }))
  }
  for (const item of upload.damaged) if (isInStretch(item)) rows.push(damagedRow(item, device))

  const byKey = new Map<string, StoredRow>()
  for (const row of rows) {
    const key = hash('sha256', identityOf(row, upload.history)).slice(0, 32)
    if (!byKey.has(key)) byKey.set(key, row)
  }
  return { byKey, refused: upload.rows.length + upload.damaged.length - rows.length }
}

function damagedRow({ line, after }: DamagedLine, device: string): StoredRow {
  return { line, v: 0, ts: time(after) ?? noTime, event: 'damaged', device }
}

function identityOf({ v, cwdHash = '', eventId, line }: StoredRow, history: string): string {
  return v === 2 ? `row ${cwdHash} ${eventId}` : `line ${history} ${line}`
}
