// Merges uploaded transcript rows with the stored ones. Blocks never change, so a changed row is stored anew.
import type { Transaction } from '../../db/connection.ts'
import { lockOwnGenerations, type ProjectGeneration } from '../../db/usage/projects.ts'
import { addRevisions, findRevisions, type RequestRevision } from '../../db/usage/revisions.ts'
import { blocksById, type StoredRow } from '../../db/usage/rows.ts'
import { groupBy } from '../../protocol/usage/groups.ts'
import { isEarlier, mergeCopies, type TranscriptRow } from '../../protocol/usage/transcript-rows.ts'
import { appendRows } from './append-rows.ts'
import { blocksAtOnce } from './summing.ts'

type StoredCopy = StoredRow & TranscriptRow

/** A row to store. Without a Project, it goes to that of the upload. */
export interface Change {
  row: StoredCopy
  project?: ProjectGeneration
}

/** What the team already has of an upload's rows. */
export interface KnownCopies {
  /** The latest revision of each row, by its id. */
  latest: Map<string, RequestRevision>
  /** Only the person who first sent a row can change it, and nobody can once it is cleared. */
  changeable: ProjectGeneration[]
}

/** It locks every Project that the upload can change, so it comes before any other lock on one. */
export async function lockKnownCopies(
  tx: Transaction,
  sender: { personId: string; projectId: string | undefined },
  rows: StoredRow[],
): Promise<KnownCopies> {
  const ids = rows.map(({ eventId }) => eventId).concat(rows.flatMap(({ formerId }) => formerId ?? []))
  const revisions = await findRevisions(tx, ids as string[])
  const latest = new Map(revisions.map((revision) => [revision.eventId, revision]))
  const generations = new Set(revisions.map(({ generation }) => generation))
  return { latest, changeable: generations.size > 0 ? await lockOwnGenerations(tx, sender, [...generations]) : [] }
}

/** Returns the rows that are new to the team, and a retraction and a revision for each stored row that they change. */
export async function findChanges(
  tx: Transaction,
  { latest, changeable }: KnownCopies,
  rows: StoredRow[],
): Promise<Change[]> {
  const copies = new Map<string, StoredCopy>()
  for (const row of rows as StoredCopy[]) {
    if (row.formerId && latest.has(row.formerId)) row.eventId = row.formerId
    const other = copies.get(row.eventId)
    copies.set(row.eventId, other ? mergeCopies(other, row) : row)
  }
  const changes: Change[] = []
  for (const row of copies.values()) if (!latest.has(row.eventId)) changes.push({ row })

  const known = [...latest.values()].filter(({ eventId }) => copies.has(eventId))
  const byGeneration = groupBy(known, ({ generation }) => generation)
  for (const project of changeable) {
    for await (const stored of rowsOf(tx, project, byGeneration.get(project.generation) ?? [])) {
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

async function* rowsOf(
  tx: Transaction,
  { generation }: ProjectGeneration,
  revisions: RequestRevision[],
): AsyncGenerator<StoredCopy> {
  const wanted = new Map(revisions.map(({ eventId, revision }) => [eventId, revision]))
  const unread = [...new Set(revisions.map(({ block }) => block))]
  while (unread.length > 0) {
    for (const { rows } of await blocksById(tx, generation, unread.splice(-blocksAtOnce))) {
      yield* (rows as StoredCopy[]).filter(
        (row) => !row.isRetraction && wanted.get(row.eventId) === (row.revision ?? 0),
      )
    }
  }
}

export async function storeChanges(tx: Transaction, changes: Change[], ofUpload: ProjectGeneration): Promise<void> {
  const revisions: RequestRevision[] = []
  // A row stays with the device that first sent it, and a block has only one.
  const parts = groupBy(changes, ({ row, project = ofUpload }) => `${project.generation} ${row.device}`)
  for (const part of parts.values()) {
    const project = part[0]?.project ?? ofUpload
    const rows = part.map(({ row }) => row)
    for (const block of await appendRows(tx, project, rows)) {
      for (const { eventId, revision, isRetraction } of block.rows as StoredCopy[]) {
        if (!isRetraction)
          revisions.push({ eventId, revision: revision ?? 0, generation: project.generation, block: block.id })
      }
    }
  }
  if (revisions.length > 0) await addRevisions(tx, revisions)
}
