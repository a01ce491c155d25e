import { cancelDeviceExports } from '../../db/exporters/clears.ts'
import { noteFastClock, noteLinesBack, noteLostLines } from '../../db/exporters/doubt.ts'
import { wakeSidecars } from '../../db/exporters/sidecar.ts'
import type { DeviceRow } from '../../db/team/devices.ts'
import { findCursor, saveCursor } from '../../db/usage/journals.ts'
import { lockProject } from '../../db/usage/projects.ts'
import type { StoredRow } from '../../db/usage/rows.ts'
import type { Uploaded } from '../../protocol/usage/uploads.ts'
import type { Store } from '../context.ts'
import { appendRows } from './append-rows.ts'
import { claimRows } from './identity.ts'
import { adoptJournal } from './journals.ts'
import { isBoundary } from './rules/add-up.ts'
import type { CheckedUpload } from './upload-rows.ts'

/** Stores the new rows of an upload and brings the Project's sums up to date, in one transaction. */
export async function ingest(store: Store, device: DeviceRow, upload: CheckedUpload): Promise<Uploaded> {
  const { refused, clock = 0 } = upload
  const aheadMs = clock - store.now().getTime()
  const projectId = await adoptJournal(store, device, upload)
  return store.sql.begin(async (tx) => {
    // One round trip, in this order: the cursor is read under the lock.
    const [project, cursor] = await Promise.all([lockProject(tx, projectId), findCursor(tx, upload.history, device.id)])
    if (cursor < upload.afterLine) {
      await noteLostLines(tx, upload.history, device.id, upload.afterLine)
      return { throughLine: cursor, added: 0, refused }
    }

    const unseen = await claimRows(tx, projectId, upload)
    const rows = project.clearedAt ? sinceClear(unseen, project.clearedAt.toISOString()) : unseen
    if (rows.some(marksClear)) await cancelDeviceExports(tx, projectId, device.id, upload.replaces)
    if (aheadMs > 0) await noteFastClock(tx, upload.history, device.id, rows, aheadMs)
    if (rows.length > 0) await Promise.all([wakeSidecars(tx), appendRows(tx, project, device, rows)])

    const throughLine = Math.max(cursor, upload.throughLine)
    await Promise.all([
      saveCursor(tx, upload.history, device.id, throughLine),
      rows.length > 0 && noteLinesBack(tx, upload.history, device.id, upload.afterLine),
    ])
    return { throughLine, added: rows.length, refused }
  })
}

/** wld starts a journal with this row when it is cleared on the laptop. */
function marksClear({ event, line }: StoredRow): boolean {
  return line === 1 && event === 'history_epoch'
}

/** A laptop that was offline can still bring rows from before a clear. Of those only the state of recording counts. */
function sinceClear(rows: StoredRow[], clearedAt: string): StoredRow[] {
  const kept = rows.filter((row) => row.ts > clearedAt || isBoundary(row))
  for (const row of kept) if (row.ts < clearedAt) row.ts = clearedAt
  return kept
}
