// A restored database has forgotten what was sent after its backup, even to destinations that it has never heard of.
// So every row that existed by the restore may have been sent to any target, whenever it is uploaded or approved.
import type { Transaction } from '../../db/connection.ts'
import { findLastRestore, listLostLines } from '../../db/exporters/last-restore.ts'
import type { Block, StoredRow } from '../../db/usage/rows.ts'

/** Returns a test for a Project's rows. A laptop's clock may be ahead, so a row's time is not all that counts. */
export async function findMaybeSent(
  tx: Transaction,
  projectId: string,
): Promise<(block: Block, row: StoredRow) => boolean> {
  const restore = await findLastRestore(tx)
  if (!restore) return () => false
  const lost = await listLostLines(tx, projectId)
  const restoredAt = restore.restoredAt.toISOString()
  return ({ id, device }, { ts, line }) =>
    id <= restore.throughBlock ||
    ts <= restoredAt ||
    lost.some((it) => it.deviceId === device && id <= it.throughBlock && line <= it.throughLine)
}
