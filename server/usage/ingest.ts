import type { Transaction } from '../../db/connection.ts'
import { noteFastClock, noteLinesBack, noteLostLines } from '../../db/exporters/last-restore.ts'
import { wakeSidecars } from '../../db/exporters/sidecar.ts'
import type { DeviceRow } from '../../db/team/devices.ts'
import {
  findJournals,
  type KnownJournal,
  newProjectId,
  projectsWithHistory,
  saveLastRowTime,
  saveUpload,
} from '../../db/usage/journals.ts'
import { lockForUpload } from '../../db/usage/locks.ts'
import { lockProject } from '../../db/usage/projects.ts'
import { isBoundary, type Row } from '../../protocol/usage/rows.ts'
import type { Upload, Uploaded } from '../../protocol/usage/uploads.ts'
import type { ExportStore } from '../context.ts'
import type { Outbox } from '../destinations/outbox.ts'
import { appendRows } from './append-rows.ts'
import { claimRows } from './identity.ts'
import { requireUnrevoked, saveProject } from './journals.ts'
import type { CheckedUpload } from './upload-rows.ts'

/** Stores the rows that are new to the team in a Project of the device's own person, all or none. */
export async function ingest(store: ExportStore, device: DeviceRow, upload: CheckedUpload): Promise<Uploaded> {
  const now = store.now()
  const { rows, ...reply } = await store.sql.begin((tx) => storeUpload(tx, store.outbox, device, upload, now))
  if (rows.length > 0) {
    // The device is written after the commit, because its lock comes before a Project's, and its uploads would queue.
    let latest = ''
    for (const { ts } of rows) if (ts > latest) latest = ts
    await saveLastRowTime(store.sql, device.id, new Date(Math.min(Date.parse(latest), now.getTime())))
  }
  return { ...reply, added: rows.length, refused: upload.refused }
}

async function storeUpload(
  tx: Transaction,
  outbox: Outbox,
  device: DeviceRow,
  upload: CheckedUpload,
  now: Date,
): Promise<Pick<Uploaded, 'throughLine' | 'beforeClear'> & { rows: Row[] }> {
  const { folder, history, name, afterLine } = upload
  const personId = device.person.id
  await lockForUpload(tx, personId, history)
  const [found, projectIds] = await Promise.all([
    findJournals(tx, device, [upload]),
    projectsWithHistory(tx, history),
    requireUnrevoked(tx, device),
  ])
  const known = found[0] as KnownJournal
  if (known.throughLine < afterLine) {
    await noteLostLines(tx, history, device.id, afterLine)
    return { throughLine: known.throughLine, rows: [] }
  }

  const existing = known.project && (await lockProject(tx, known.project.id))
  const id = existing?.id ?? (await newProjectId(tx, personId, history))
  const unseen = await claimRows(tx, upload.rows, history, [id, ...projectIds])
  const rows = existing?.clearedAt ? rowsSinceClear(unseen, existing.clearedAt, lagOf(upload, now)) : unseen
  // A copy of someone else's journal has no new row, and so starts no Project.
  const hasProject = existing !== null || rows.length > 0
  if (hasProject) await saveProject(tx, { id, personId, name, history }, known.project, now)
  if (rows.length > 0) {
    const aheadMs = (upload.clock ?? 0) - now.getTime()
    if (rows.some(marksClear))
      await outbox.clearLaptop(tx, { projectId: id, deviceId: device.id, replaced: upload.replaces }, now)
    if (aheadMs > 0) await noteFastClock(tx, history, device.id, rows, aheadMs)
    await Promise.all([wakeSidecars(tx), appendRows(tx, existing ?? (await lockProject(tx, id)), rows)])
    await noteLinesBack(tx, history, device.id, afterLine)
  }

  const throughLine = Math.max(known.throughLine, upload.throughLine)
  const journal = { deviceId: device.id, folder, name, projectId: hasProject ? id : null, reportedAt: now }
  await saveUpload(tx, journal, { history, throughLine })
  return { throughLine, rows, beforeClear: unseen.length - rows.length || undefined }
}

/** A journal starts with this row after it was cleared on the laptop. */
function marksClear({ event, line }: Row): boolean {
  return line === 1 && event === 'history_epoch'
}

/** How far the clock that dated the rows is behind the server's, in milliseconds. It is negative for a fast clock. */
function lagOf({ clock, writerLagMs = 0 }: Pick<Upload, 'clock' | 'writerLagMs'>, now: Date): number {
  return (clock === undefined ? 0 : now.getTime() - clock) + writerLagMs
}

/**
 * A laptop that was offline can still bring rows from before a clear. Those are dropped, except that a change of the
 * recording state is kept, and dated at the clear.
 */
function rowsSinceClear<T extends Row>(rows: T[], clearedAt: Date, lagMs: number): T[] {
  const clearTime = clearedAt.toISOString()
  for (const row of rows) if (isBoundary(row) && row.ts < clearTime) row.ts = clearTime
  return rows.filter((row) => isBoundary(row) || Date.parse(row.ts) + lagMs > clearedAt.getTime())
}
