// What the database knows of its last restore. exporters/outbox/maybe-sent.ts draws the conclusions.
import { and, eq, getTableColumns, gt } from 'drizzle-orm'
import type { Queryable, Transaction } from '../connection.ts'
import { orm } from '../orm.ts'
import { lastRestore } from '../schema/exporters.ts'
import { histories, historyCursors, journals } from '../schema/usage.ts'

export async function findLastRestore(sql: Queryable): Promise<typeof lastRestore.$inferSelect | undefined> {
  return (await orm(sql).select().from(lastRestore))[0]
}

/** Also raises the ids of new blocks above every cursor, because a block below a cursor would never be sent. */
export async function saveLastRestore(tx: Transaction, restoredAt: Date): Promise<void> {
  await tx`
    insert into last_restore (restored_at, through_block)
    select ${restoredAt}, setval('usage_blocks_id_seq', greatest(
      nextval('usage_blocks_id_seq'),
      (select max(id) from usage_blocks),
      (select max(queued_through_block) from export_approvals),
      (select max(value::bigint) from export_approvals, jsonb_each_text(cleared_blocks))
    ))
    on conflict (is_only) do update set
      restored_at = greatest(last_restore.restored_at, excluded.restored_at), through_block = excluded.through_block`
}

/** Lists the lines of the Project's histories that a device has sent a second time. They are in blocks up to `lastBlock`. */
export function listClaimedLines(tx: Transaction, projectId: string): Promise<(typeof historyCursors.$inferSelect)[]> {
  return orm(tx)
    .select(getTableColumns(historyCursors))
    .from(historyCursors)
    .innerJoin(histories, eq(histories.hash, historyCursors.history))
    .where(and(eq(histories.projectId, projectId), gt(historyCursors.claimedLine, 0)))
}

/** Returns how far ahead the clock is of each device that sends the Project and has a fast one. */
export async function findFastClocks(tx: Transaction, projectId: string): Promise<Map<string, number>> {
  const fast = await orm(tx)
    .select()
    .from(journals)
    .where(and(eq(journals.projectId, projectId), gt(journals.clockAheadMs, 0)))
  return new Map(fast.map(({ deviceId, clockAheadMs }) => [deviceId, clockAheadMs]))
}
