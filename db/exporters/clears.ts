// The queries of exports for a clear. Callers hold the lock on the Project.
import { type ClearedBlocks, itemStates } from '../../protocol/exporters/outbox.ts'
import type { Transaction } from '../connection.ts'
import { lastBlock } from './approvals.ts'
import { lockAllDestinations } from './destinations.ts'
import { deleteScope } from './outbox.ts'

/**
 * Erases a Project's items along with its rows, and returns whether some were in a call. The outbox need not remember
 * what was sent, because a cleared row is never stored again.
 */
export async function cancelProjectExports(tx: Transaction, projectId: string): Promise<boolean> {
  const projectIds = [projectId]
  // In a large clear, nearly all items are in these states. No sidecar writes to them, so sends can go on meanwhile.
  await deleteScope(tx, { projectIds, states: ['confirmed', 'rejected'] })
  await lockAllDestinations(tx)
  const inFlight = await deleteScope(tx, { projectIds, states: ['sending'] })
  await deleteScope(tx, { projectIds, states: itemStates })
  return inFlight > 0
}

/**
 * Returns the Project's last block for each device that is this laptop. Each invite makes a laptop a new device, so an
 * earlier device counts if it sent the same history and has been silent since. `replaced` is the history that the
 * collector remembers for the journal.
 */
export async function lastBlocksOfLaptop(
  tx: Transaction,
  projectId: string,
  deviceId: string,
  replaced: string | undefined,
): Promise<ClearedBlocks> {
  const [{ blocks }] = await tx<[{ blocks: ClearedBlocks }]>`
    select jsonb_object_agg(other.id, ${lastBlock(tx)}) as blocks
    from projects, devices as own join devices as other using (person_id)
    where projects.id = ${projectId} and own.id = ${deviceId} and (
      other.id = own.id or other.last_seen_at < own.connected_at and exists (
        select from history_cursors join histories on hash = history
        where device_id = other.id and project_id = projects.id
          and (history = ${replaced ?? null} or history in (select history from history_cursors where device_id = own.id))
      )
    )`
  return blocks
}
