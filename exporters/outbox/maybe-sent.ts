// A restored database has forgotten what was sent after its backup, even to destinations that it has never heard of.
// So every row that existed by the restore may have been sent to any target, whenever it is uploaded or approved.
import type { Transaction } from '../../db/connection.ts'
import { findFastClocks, findLastRestore, listClaimedLines } from '../../db/exporters/last-restore.ts'
import type { Block, StoredRow } from '../../db/usage/rows.ts'

/** Returns a test for a Project's rows. A laptop's clock may be ahead, so a row's time is not all that counts. */
export async function findMaybeSent(
  tx: Transaction,
  projectId: string,
): Promise<(block: Block, row: StoredRow) => boolean> {
  const restore = await findLastRestore(tx)
  if (!restore) return () => false
  const [claims, fastClocks] = await Promise.all([listClaimedLines(tx, projectId), findFastClocks(tx, projectId)])
  return ({ id, device }, { v, ts, line }) =>
    id <= restore.throughBlock ||
    Date.parse(ts) - (fastClocks.get(device) ?? 0) <= restore.restoredAt.getTime() ||
    // The rows of transcripts have no fixed lines.
    (v !== 'transcript' && claims.some((it) => it.deviceId === device && id <= it.lastBlock && line <= it.claimedLine))
}
