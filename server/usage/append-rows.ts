import type { Transaction } from '../../db/connection.ts'
import { type ProjectGeneration, saveSummingState, tryLockSums } from '../../db/usage/projects.ts'
import { addBlock, type Block, type StoredRow } from '../../db/usage/rows.ts'
import { groupings } from '../../protocol/usage/groups.ts'
import { addToSums, deleteOutdatedSums, findRelatedRows, summingStateOf } from './summing.ts'

/** Larger blocks compress better, and smaller ones are less to read for a late row. */
const rowsPerBlock = 500

/** Without this limit, every upload into one very long execution would read all of it again. */
const maxWork = 10_000

/**
 * Stores rows of one device in their locked Project, and adds them to its sums. If the sums are being rebuilt, or the
 * rows affect too many others, that second step is left to `updateSums`.
 */
export async function appendRows(tx: Transaction, project: ProjectGeneration, rows: StoredRow[]): Promise<Block[]> {
  const { generation } = project
  const device = rows[0]?.device ?? ''
  const store = (): Promise<Block[]> =>
    Promise.all(
      blocksOf(rows).map(async (rows) => ({ id: await addBlock(tx, generation, device, rows), device, rows })),
    )
  const locked = await tryLockSums(tx, project)
  if (typeof locked === 'string') return store()
  const state = summingStateOf(locked)
  const related =
    state.summedThroughBlock >= locked.lastBlock && (await findRelatedRows(tx, generation, state, rows, maxWork))
  if (!related) return store()

  await deleteOutdatedSums(tx, locked)
  const [blocks] = await Promise.all([store(), addToSums(tx, generation, state, rows, related.rows)])
  await saveSummingState(tx, project, { ...state, summedThroughBlock: Math.max(...blocks.map(({ id }) => id)) })
  return blocks
}

/** A delivery can last weeks. In blocks of their own, its few rows are found without reading all that ran meanwhile. */
function blocksOf(rows: StoredRow[]): StoredRow[][] {
  return [rows.filter(groupings.delivery), rows.filter((row) => !groupings.delivery(row))].flatMap((part) =>
    Array.from({ length: Math.ceil(part.length / rowsPerBlock) }, (_, index) =>
      part.slice(index * rowsPerBlock, (index + 1) * rowsPerBlock),
    ),
  )
}
