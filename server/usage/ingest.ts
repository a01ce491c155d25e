import type { Transaction } from '../../db/connection.ts'
import { wakeSidecars } from '../../db/exporters/sidecar.ts'
import type { DeviceRow } from '../../db/team/devices.ts'
import {
  findJournals,
  type KnownJournal,
  newProjectId,
  projectsWithHistory,
  saveClaimedLine,
  saveLastRowTime,
  saveUpload,
} from '../../db/usage/journals.ts'
import { isLostRace } from '../../db/usage/keys.ts'
import { lockForUpload } from '../../db/usage/locks.ts'
import { lockProject } from '../../db/usage/projects.ts'
import { Refusal } from '../../protocol/errors.ts'
import { isBoundary, type Row } from '../../protocol/usage/rows.ts'
import { maxLine, type Upload, type Uploaded } from '../../protocol/usage/uploads.ts'
import type { ExportStore } from '../context.ts'
import type { Outbox } from '../destinations/outbox.ts'
import { appendRows } from './append-rows.ts'
import { claimRows } from './identity.ts'
import { requireUnrevoked, saveProject } from './journals.ts'
import { findChanges, lockKnownCopies, storeChanges } from './revisions.ts'
import { type CheckedUpload, isOfTranscripts } from './upload-rows.ts'

/** Stores the rows that are new to the team in a Project of the device's own person, all or none. */
export async function ingest(store: ExportStore, device: DeviceRow, upload: CheckedUpload): Promise<Uploaded> {
  const now = store.now()
  const attempt = (triesLeft: number): ReturnType<typeof storeUpload> =>
    store.sql
      .begin((tx) => storeUpload(tx, store.outbox, device, upload, now))
      .catch((error) => {
        // Another upload has just stored some of the same transcript rows, which the next attempt sees.
        if (!isLostRace(error) || triesLeft === 0) throw error
        return attempt(triesLeft - 1)
      })
  const { rows, ...reply } = await attempt(4)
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
  const { folder, history, name, source, afterLine } = upload
  const personId = device.person.id
  await lockForUpload(tx, personId, history)
  const [found, projectIds] = await Promise.all([
    findJournals(tx, device, [upload]),
    projectsWithHistory(tx, history),
    requireUnrevoked(tx, device),
  ])
  const known = found[0] as KnownJournal
  if (known.throughLine < afterLine) {
    await saveClaimedLine(tx, history, device.id, afterLine)
    return { throughLine: known.throughLine, rows: [] }
  }

  const sender = { personId, projectId: known.project?.id }
  const copies = isOfTranscripts(upload) ? await lockKnownCopies(tx, sender, upload.rows) : undefined
  const existing = known.project && (await lockProject(tx, known.project.id))
  if (existing && existing.source !== (source ?? 'wld')) {
    throw new Refusal('bad_request', `This journal holds the usage of ${existing.source}.`)
  }
  const id = existing?.id ?? (await newProjectId(tx, personId, history))
  const unseen = copies ? upload.rows : await claimRows(tx, upload.rows, history, [id, ...projectIds])
  const uncleared = existing?.clearedAt ? rowsSinceClear(unseen, existing.clearedAt, lagOf(upload, now)) : unseen
  const changes = copies && (await findChanges(tx, copies, uncleared))
  const rows = changes?.map(({ row }) => row).filter((row) => !row.isRetraction) ?? uncleared
  // A copy of someone else's journal has no new row, and so starts no Project.
  const hasProject = existing !== null || rows.length > 0
  if (hasProject) await saveProject(tx, { id, personId, name, history, source }, known.project, now)
  if (rows.length > 0) {
    if (rows.some(marksClear))
      await outbox.clearLaptop(tx, { projectId: id, deviceId: device.id, replaced: upload.replaces }, now)
    const project = existing ?? (await lockProject(tx, id))
    await wakeSidecars(tx)
    await (changes ? storeChanges(tx, changes, project) : appendRows(tx, project, rows))
  }

  const throughLine = copies
    ? Math.min(known.throughLine + Math.max(0, upload.throughLine - afterLine), maxLine)
    : Math.max(known.throughLine, upload.throughLine)
  const projectId = hasProject ? id : null
  const journal = { deviceId: device.id, folder, name, source: source ?? 'wld', projectId, reportedAt: now }
  await saveUpload(tx, { ...journal, clockAheadMs: clockAhead(upload, now) }, { history, throughLine })
  return { throughLine, rows, beforeClear: unseen.length - uncleared.length || undefined }
}

/** A journal starts with this row after it was cleared on the laptop. */
function marksClear({ event, line }: Row): boolean {
  return line === 1 && event === 'history_epoch'
}

/** The limit keeps an absurd clock from making a time that PostgreSQL cannot hold. */
function clockAhead({ clock }: Pick<Upload, 'clock'>, now: Date): number {
  return clock === undefined ? 0 : Math.min(Math.max(clock, 0), Date.parse('9999')) - now.getTime()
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
