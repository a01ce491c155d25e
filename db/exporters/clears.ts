// What a clear, on the server or on a laptop, does to exports. Callers hold the lock on the Project.
import type { Transaction } from '../connection.ts'
import type { Fragment } from '../rows.ts'
import { dropUnsent, lastBlock } from './consent.ts'
import { inSteps, isResendable } from './parcels.ts'

/** By device: the last block before a clear on that laptop. */
export type VoidBlocks = Record<string, number>

/** Also one that is being added. */
async function lockAllDestinations(tx: Transaction): Promise<void> {
  await tx`lock table destinations in exclusive mode`
}

/** For a clear on the server. Only the fences stay. Returns whether a call was in flight. */
export async function cancelProjectExports(tx: Transaction, projectId: string): Promise<boolean> {
  // In a large clear these are nearly all. Nothing else writes them, so sends can go on meanwhile.
  await leaveFences(tx, tx`project_id = ${projectId} and state in ('confirmed', 'rejected')`)
  await lockAllDestinations(tx)
  const { wasInFlight } = await dropUnsent(tx, tx`project_id = ${projectId}`)
  await leaveFences(tx, tx`project_id = ${projectId}`)
  return wasInFlight
}

async function leaveFences(tx: Transaction, which: Fragment): Promise<void> {
  for (const some of await inSteps(tx, tx`${which} and ledger is not null`)) {
    await tx`
      update export_parcels set ledger = null, names = null, due_at = case when state = 'sending' then due_at end
      where ${some}`
  }
}

/**
 * For a clear on a laptop: none of the rows that it has sent so far will go, queued or not. `replaced` is the history
 * that its collector remembers for the journal.
 */
export async function cancelDeviceExports(
  tx: Transaction,
  projectId: string,
  deviceId: string,
  replaced?: string,
): Promise<void> {
  await lockAllDestinations(tx)
  // Each invite makes a laptop a new device. An earlier one sent the same history, and has been silent since.
  const [{ blocks }] = await tx<[{ blocks: VoidBlocks }]>`
    select jsonb_object_agg(other.id, ${lastBlock(tx)}) as blocks
    from projects, devices as own join devices as other using (person_id)
    where projects.id = ${projectId} and own.id = ${deviceId} and (
      other.id = own.id or other.last_seen_at < own.connected_at and exists (
        select from history_cursors join histories on hash = history
        where device_id = other.id and project_id = projects.id
          and (history = ${replaced ?? null} or history in (select history from history_cursors where device_id = own.id))
      )
    )`
  await voidBlocks(tx, projectId, blocks)
}

/** At one target, or at all. */
export async function voidBlocks(
  tx: Transaction,
  projectId: string,
  blocks: VoidBlocks,
  targetId?: number,
): Promise<void> {
  const through = tx`${JSON.stringify(blocks)}::text::jsonb`
  const atTarget = targetId === undefined ? tx`true` : tx`target_id = ${targetId}`
  await tx`
    update export_approvals set void_through_block = void_through_block || (
      select jsonb_object_agg(key, greatest(value::bigint, (void_through_block ->> key)::bigint))
      from jsonb_each_text(${through})
    )
    where project_id = ${projectId} and destination_id in (select id from destinations where ${atTarget})`
  const isVoid = tx`${atTarget} and project_id = ${projectId} and exists (
    select from usage_blocks
    where ledger = export_parcels.ledger and id = block and id <= (${through} ->> device_id::text)::bigint
  )`
  await dropUnsent(tx, isVoid)
  // A call in flight keeps this code if it ends uncertain.
  for (const some of await inSteps(tx, tx`${isVoid} and (state = 'sending' or ${isResendable(tx)})`)) {
    await tx`update export_parcels set code = 'cleared', due_at = case when state = 'sending' then due_at end where ${some}`
  }
}
