// Merges uploaded transcript rows with the stored ones. Blocks never change, so a changed row is stored anew.
import type { Transaction } from '../../db/connection.ts'
import type { DeviceRow } from '../../db/team/devices.ts'
import { lockProjects } from '../../db/usage/locks.ts'
import { findLedgersOf, type ProjectLedger } from '../../db/usage/projects.ts'
import { addRevisions, findRevisions, type Revision } from '../../db/usage/revisions.ts'
import { blocksById, type StoredRow } from '../../db/usage/rows.ts'
import { groupBy } from '../../protocol/usage/groups.ts'
import { isEarlier, mergeCopies, type TranscriptRow } from '../../protocol/usage/transcript-rows.ts'
import { appendRows } from './append-rows.ts'
import { blocksAtOnce } from './summing.ts'

type StoredCopy = StoredRow & TranscriptRow

/** A row to store. Without a Project, it goes to that of the upload. */
export interface Change {
  row: StoredCopy
  project?: ProjectLedger
}

/**
 * Returns the rows that are new to the team, and a retraction and a revision for each stored row that the upload
 * changes. Only the person who first sent a row can change it, and nobody can once it is cleared.
 */
export async function findChanges(tx: Transaction, device: DeviceRow, uploaded: StoredCopy[]): Promise<Change[]> {
  const copies = new Map<string, StoredCopy>()
  for (const row of uploaded) copies.set(row.eventId, mergeCopies(copies.get(row.eventId) ?? row, row))
  const latest = new Map((await findRevisions(tx, [...copies.keys()])).map((it) => [it.eventId, it]))
  const changes: Change[] = []
  for (const row of copies.values()) if (!latest.has(row.eventId)) changes.push({ row })
  if (latest.size === 0) return changes

  const byLedger = groupBy([...latest.values()], ({ ledger }) => ledger)
  for (const project of await findLedgersOf(tx, device.person.id, [...byLedger.keys()])) {
    for await (const stored of rowsOf(tx, project, byLedger.get(project.ledger) ?? [])) {
      const copy = copies.get(stored.eventId) as StoredCopy
      const merged = mergeCopies(stored, copy)
      if (merged === stored || copy.event !== stored.event) continue
      const revised = { ...merged, line: copy.line, device: stored.device, revision: (stored.revision ?? 0) + 1 }
      changes.push({ row: { ...stored, line: copy.line, isRetraction: true }, project })
      // The earliest copy decides the checkout too.
      changes.push(isEarlier(copy, stored) ? { row: revised } : { row: revised, project })
    }
  }
  return changes
}

async function* rowsOf(tx: Transaction, { ledger }: ProjectLedger, revisions: Revision[]): AsyncGenerator<StoredCopy> {
  const wanted = new Map(revisions.map(({ eventId, revision }) => [eventId, revision]))
  const unread = [...new Set(revisions.map(({ block }) => block))]
  while (unread.length > 0) {
    for (const { rows } of await blocksById(tx, ledger, unread.splice(-blocksAtOnce))) {
      yield* (rows as StoredCopy[]).filter(
        (row) => !row.isRetraction && wanted.get(row.eventId) === (row.revision ?? 0),
      )
    }
  }
}

/** Locks the Projects that the changes go to, and that of the upload, which may not exist yet. */
export function lockChanged(tx: Transaction, changes: Change[], projectId: string): Promise<void> {
  return lockProjects(tx, [...new Set([projectId, ...changes.flatMap(({ project }) => project?.id ?? [])])])
}

export async function storeChanges(tx: Transaction, changes: Change[], ofUpload: ProjectLedger): Promise<void> {
  const revisions: Revision[] = []
  // A row stays with the device that first sent it, and a block has only one.
  const parts = groupBy(changes, ({ row, project = ofUpload }) => `${project.ledger} ${row.device}`)
  for (const part of parts.values()) {
    const project = part[0]?.project ?? ofUpload
    const rows = part.map(({ row }) => row)
    for (const block of await appendRows(tx, project, rows)) {
      for (const { eventId, revision, isRetraction } of block.rows as StoredCopy[]) {
        if (!isRetraction) revisions.push({ eventId, revision: revision ?? 0, ledger: project.ledger, block: block.id })
      }
    }
  }
  if (revisions.length > 0) await addRevisions(tx, revisions)
}
