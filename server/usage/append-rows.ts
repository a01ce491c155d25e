import type { Transaction } from '../../db/connection.ts'
import type { DeviceRow } from '../../db/team/devices.ts'
import { type ProjectLedger, saveSummingState, tryLockSums } from '../../db/usage/projects.ts'
import { addBlock, type StoredRow } from '../../db/usage/rows.ts'
import { groupings } from '../../protocol/usage/groups.ts'
import { addToSums, deleteOutdatedSums, findRelatedRows, summingStateOf } from './summing.ts'

/** Larger blocks compress better, and smaller ones are less to read for a late row. */
const rowsPerBlock = 500

/** Without this limit, every upload into one very long execution would read all of it again. */
const maxWork = 10_000

/**
 * Stores rows that are new to the team in their locked Project, and adds them to its sums. If the sums are being
 * rebuilt, or the rows affect too many others, that second step is left to `updateSums`.
 */
export async function appendRows(
  tx: Transaction,
  project: ProjectLedger,
  device: DeviceRow,
  rows: StoredRow[],
): Promise<void> {
  const { ledger } = project
  const store = (): Promise<number[]> =>
    Promise.all(blocksOf(rows).map((block) => addBlock(tx, ledger, device.id, block)))
  const locked = await tryLockSums(tx, project)
  if (typeof locked === 'string') return void (await store())
  const state = summingStateOf(locked)
  const related =
    state.summedThroughBlock >= locked.lastBlock && (await findRelatedRows(tx, ledger, state, rows, maxWork))
  if (!related) return void (await store())

  await deleteOutdatedSums(tx, locked)
  const [blockIds] = await Promise.all([store(), addToSums(tx, ledger, state, rows, related.rows)])
  await saveSummingState(tx, project, { ...state, summedThroughBlock: Math.max(...blockIds) })
}

/** A delivery can last weeks. In blocks of their own, its few rows are found without reading all that ran meanwhile. */
function blocksOf(rows: StoredRow[]): StoredRow[][] {
  return [rows.filter(groupings.delivery), rows.filter((row) => !groupings.delivery(row))].flatMap((part) =>
    Array.from({ length: Math.ceil(part.length / rowsPerBlock) }, (_, index) =>
      part.slice(index * rowsPerBlock, (index + 1) * rowsPerBlock),
    ),
  )
}
