// Which Projects may go to a destination, and how far each has been queued. Writers hold the lock on the destination.
import { and, eq, inArray } from 'drizzle-orm'
import type { ClearedBlocks } from '../../protocol/exporters/outbox.ts'
import type { Queryable, Transaction } from '../connection.ts'
import { orm } from '../orm.ts'
import type { Fragment } from '../rows.ts'
import { exportApprovals } from '../schema/exporters.ts'
import { type Entry, hasSettled, readToEndAt } from './outbox.ts'

type Stored = typeof exportApprovals.$inferSelect
export type Approval = Stored & Pick<Entry, 'targetId' | 'generation'>

const ofProjects = (destinationId: string, projectIds: string[]) =>
  and(eq(exportApprovals.destinationId, destinationId), inArray(exportApprovals.projectId, projectIds))

/** The id of a Project's last block, in a query that has `projects`. */
export const lastBlock = (sql: Queryable): Fragment =>
  sql`(select coalesce(max(id), 0) from usage_blocks where generation = projects.generation)`

export function listApprovals(sql: Queryable, destinationId: string): Promise<Stored[]> {
  return orm(sql).select().from(exportApprovals).where(eq(exportApprovals.destinationId, destinationId))
}

/** With `skipsStoredRows`, queueing starts after the blocks that are stored now. Unknown Projects are left out. */
export async function saveApprovals(
  tx: Transaction,
  destinationId: string,
  projectIds: string[],
  { since, skipsStoredRows }: { since: Date | null; skipsStoredRows: boolean },
): Promise<void> {
  await tx`
    insert into export_approvals (destination_id, project_id, since, queued_through_block)
    select ${destinationId}, id, ${since}::timestamptz, ${skipsStoredRows ? lastBlock(tx) : tx`0`}
    from projects where id = any(${projectIds}::uuid[])
    on conflict (destination_id, project_id) do update set
      since = excluded.since, queued_through_block = excluded.queued_through_block`
}

export async function deleteApprovals(tx: Transaction, destinationId: string, projectIds: string[]): Promise<void> {
  await orm(tx).delete(exportApprovals).where(ofProjects(destinationId, projectIds))
}

/** Raises the cleared blocks in every approval of the Project. */
export async function addClearedBlocks(tx: Transaction, projectId: string, blocks: ClearedBlocks): Promise<void> {
  await tx`
    update export_approvals set cleared_blocks = cleared_blocks || (
      select jsonb_object_agg(key, greatest(value::bigint, (cleared_blocks ->> key)::bigint))
      from jsonb_each_text(${JSON.stringify(blocks)}::text::jsonb)
    )
    where project_id = ${projectId}`
}

export async function saveQueueCursor(tx: Transaction, approval: Approval, queuedThroughBlock: number): Promise<void> {
  const which = ofProjects(approval.destinationId, [approval.projectId])
  await orm(tx).update(exportApprovals).set({ queuedThroughBlock }).where(which)
}

/** Makes the target's present destination, if it has one, queue the entry's block again. */
export async function rewindQueueCursor(tx: Transaction, { targetId, projectId, block }: Entry): Promise<void> {
  // The lock keeps a step of that destination's queue from moving the cursor past the block meanwhile.
  await tx`select from destinations where target_id = ${targetId} for update`
  await tx`
    update export_approvals set queued_through_block = least(queued_through_block, ${block - 1})
    where project_id = ${projectId} and destination_id = (select id from destinations where target_id = ${targetId})`
}

/**
 * Lists the approvals that have blocks to queue, or held items that may go now. Those furthest ahead come first. Without
 * `projectId` it looks at every Project.
 */
export function approvalsBehind(sql: Queryable, destinationId: string, projectId?: string): Promise<Approval[]> {
  return sql`
    select approval.*, target_id, generation
    from export_approvals as approval
    join destinations on destinations.id = destination_id
    join projects on projects.id = project_id
    where destination_id = ${destinationId} and ${projectId ? sql`project_id = ${projectId}` : sql`true`} and (
      queued_through_block < ${lastBlock(sql)}
      or project_id = any(array(
        select project_id from export_outbox as held
        where target_id = (select target_id from destinations where id = ${destinationId})
          and state = 'held' and ${hasSettled(sql)}
      ))
    )
    order by queued_through_block desc`
}

const queueLock = 0x71756575

/** Only one transaction at a time queues for a destination. This lock holds up no send. */
export async function lockQueue(tx: Transaction, destinationId: string): Promise<void> {
  await tx`select pg_advisory_xact_lock(${queueLock}, hashtext(${destinationId}))`
}

/** Returns `readToEndAt` for each device of the Project's person, in milliseconds. It is 0 for never. */
export async function readToEndByDevice(tx: Transaction, projectId: string): Promise<Map<string, number>> {
  const times = await tx<{ id: string; at: Date | null }[]>`
    select devices.id, ${readToEndAt(tx, tx`projects.id`, tx`devices.id`)} as at
    from projects join devices using (person_id) where projects.id = ${projectId}`
  return new Map(times.map(({ id, at }) => [id, Number(at)]))
}
