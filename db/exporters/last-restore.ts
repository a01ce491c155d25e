// What the database knows of its last restore. exporters/outbox/maybe-sent.ts draws the conclusions.
import type { Queryable, Transaction } from '../connection.ts'
import { orm } from '../orm.ts'
import { lastRestore } from '../schema/exporters.ts'
import type { StoredRow } from '../usage/rows.ts'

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

export function listLostLines(
  tx: Transaction,
  projectId: string,
): Promise<{ deviceId: string; throughLine: number; throughBlock: number }[]> {
  return tx`
    select device_id, through_line, through_block from lost_lines
    where history in (select hash from histories where project_id = ${projectId})`
}

/** For a device that has sent a history through this line, which is more than the server has. */
export async function noteLostLines(sql: Queryable, history: string, deviceId: string, line: number): Promise<void> {
  await sql`
    insert into lost_lines (history, device_id, through_line) select ${history}, ${deviceId}, ${line} from last_restore
    on conflict (history, device_id) do update set through_line = greatest(lost_lines.through_line, ${line})`
}

/** For an upload of the lines after this one, once its blocks are stored. */
export async function noteLinesBack(tx: Transaction, history: string, deviceId: string, line: number): Promise<void> {
  await tx`
    update lost_lines set through_block = currval('usage_blocks_id_seq')
    where history = ${history} and device_id = ${deviceId} and through_line > ${line}`
}

/** For an upload from a laptop whose clock is ahead: rows that it wrote before the restore may bear a later time. */
export async function noteFastClock(
  tx: Transaction,
  history: string,
  deviceId: string,
  rows: StoredRow[],
  aheadMs: number,
): Promise<void> {
  const [restore] = await tx<{ restoredAt: Date }[]>`select restored_at from last_restore`
  if (!restore) return
  const restoredAtThere = restore.restoredAt.getTime() + aheadMs
  const lines = rows.filter(({ ts }) => Date.parse(ts) <= restoredAtThere).map(({ line }) => line)
  if (lines.length > 0) await noteLostLines(tx, history, deviceId, Math.max(...lines))
}
