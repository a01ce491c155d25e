// Puts stored rows in the outbox. It follows a cursor, so an upload costs the same with any number of destinations,
// and no crash can come between storing a row and queueing it.
import { isDeepStrictEqual } from 'node:util'
import type { Sql, Transaction } from '../../db/connection.ts'
import { approvalsBehind, lockQueue, readToEndByDevice, saveQueueCursor } from '../../db/exporters/approvals.ts'
import { lockDestination } from '../../db/exporters/destinations.ts'
import { addEntries, type Entry, takeEntries } from '../../db/exporters/outbox.ts'
import { addPayloads } from '../../db/exporters/payloads.ts'
import type { ItemCount } from '../../db/exporters/status.ts'
import { blocksAfter } from '../../db/usage/rows.ts'
import { coveredBy, newEntries } from './new-entries.ts'
import { makePayloads } from './payloads.ts'
import { blocksAtOnce } from './selection.ts'

/** Takes one step for one Project. Returns false if there was nothing to do. */
export async function queueSome(sql: Sql, destinationId: string, now: Date): Promise<boolean> {
  const [next] = await approvalsBehind(sql, destinationId)
  if (!next) return false
  await sql.begin(async (tx) => {
    await lockQueue(tx, destinationId)
    const [approval] = await approvalsBehind(tx, destinationId, next.projectId)
    if (!approval) return
    // This is read before the rows, so that every total which a laptop had sent by then is among them.
    const readToEnd = await readToEndByDevice(tx, approval.projectId)
    const fresh = await blocksAfter(tx, approval.generation, approval.queuedThroughBlock, blocksAtOnce)
    const isCovered = coveredBy(approval)
    const covered = fresh.filter((block) => block.rows.some((row) => isCovered(block, row)))
    const payloads = await makePayloads(tx, approval, covered)

    // Sends went on during the slow part above, and consent may have changed.
    await lockDestination(tx, destinationId)
    const [current] = await approvalsBehind(tx, destinationId, next.projectId)
    if (!isDeepStrictEqual(current, approval)) return
    const { added, replaced } = await newEntries(tx, { approval, fresh, readToEnd }, now)
    await Promise.all([
      addPayloads(tx, payloads),
      takeEntries(tx, replaced, 'held'),
      addEntries(tx, added),
      saveQueueCursor(tx, approval, fresh.at(-1)?.id ?? approval.queuedThroughBlock),
    ])
  })
  return true
}

/**
 * Counts what queueing would add to the outbox, without writing anything. Held items that would leave their state are
 * counted as negative. After `forMs` it gives up, and says that the counts are not complete.
 */
export async function countUnqueued(
  tx: Transaction,
  destinationId: string,
  now: Date,
  { forMs, projectIds }: { forMs: number; projectIds?: string[] },
): Promise<{ counts: ItemCount[]; isComplete: boolean }> {
  const giveUpAt = performance.now() + forMs
  const counts: ItemCount[] = []
  const count = ({ projectId, state, code, wasSent, isCleared, queuedAt }: Entry, items: number): void =>
    void counts.push({ projectId, state, code, wasSent, isCleared, queuedAt, isDismissed: false, items })

  for (const approval of await approvalsBehind(tx, destinationId)) {
    if (projectIds && !projectIds.includes(approval.projectId)) continue
    const readToEnd = await readToEndByDevice(tx, approval.projectId)
    const reviewed: number[] = []
    for (let cursor = approval.queuedThroughBlock, isDone = false; !isDone; ) {
      if (performance.now() > giveUpAt) return { counts, isComplete: false }
      const fresh = await blocksAfter(tx, approval.generation, cursor, blocksAtOnce)
      const { added, replaced } = await newEntries(tx, { approval, fresh, readToEnd, reviewed }, now)
      for (const entry of added) count(entry, entry.places.length)
      for (const entry of replaced) count(entry, -entry.places.length)
      reviewed.push(...replaced.map(({ id }) => id))
      cursor = fresh.at(-1)?.id ?? cursor
      isDone = fresh.length < blocksAtOnce && replaced.length < blocksAtOnce
    }
  }
  return { counts, isComplete: true }
}
