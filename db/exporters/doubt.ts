// A restored database has forgotten what was sent after its backup, to destinations that it may never have heard of.
// So every row that existed by the restore is in doubt at every target, whenever it is uploaded or approved.
import type { Queryable, Transaction } from '../connection.ts'
import type { Block, StoredRow } from '../usage/rows.ts'

/** How such an item starts. */
export const inDoubt = { state: 'unconfirmed', code: 'maybe_sent', wasSent: true } as const

/** Tells which of a Project's rows are in doubt. A laptop's clock may be ahead, so a row's time is not all that counts. */
export async function findDoubt(
  tx: Transaction,
  projectId: string,
): Promise<(block: Block, row: StoredRow) => boolean> {
  const [[restore], lost] = await Promise.all([
    tx<{ restoredAt: Date; throughBlock: number }[]>`select restored_at, through_block from last_restore`,
    tx<{ deviceId: string; throughLine: number; throughBlock: number }[]>`
      select device_id, through_line, through_block from lost_lines
      where history in (select hash from histories where project_id = ${projectId})`,
  ])
  if (!restore) return () => false
  const restoredAt = restore.restoredAt.toISOString()
  return ({ id, device }, { ts, line }) =>
    id <= restore.throughBlock ||
    ts <= restoredAt ||
    lost.some((it) => it.deviceId === device && id <= it.throughBlock && line <= it.throughLine)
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
