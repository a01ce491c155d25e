// Adds a Project's blocks to its sums, in the order of their ids. An upload and a rebuild both do it here.
import type { Transaction } from '../../db/connection.ts'
import { loadPricing } from '../../db/usage/prices.ts'
import type { SummedProject, SummingState } from '../../db/usage/projects.ts'
import { type Block, blocksById, blocksOfGroups, type StoredRow } from '../../db/usage/rows.ts'
import { addBoundaries, changeSums, deleteSums } from '../../db/usage/sums.ts'
import { groupIdsOf, isInGroups } from '../../protocol/usage/groups.ts'
import { isBoundary, isDamaged } from '../../protocol/usage/rows.ts'
import { addUp } from './rules/add-up.ts'
import { sumsVersion } from './rules/version.ts'

/** Blocks are read a few at a time, so that other requests get their turn between the reads. */
export const blocksAtOnce = 10

/** The work of reading these blocks, counted in rows. Opening a block costs about as much as 50 rows. */
export function workOf(blocks: Block[]): number {
  return blocks.reduce((work, { rows }) => work + 50 + rows.length, 0)
}

/** The state from which summing goes on. Sums of another version count for nothing. */
export function summingStateOf(project: SummedProject): SummingState {
  const { summedThroughBlock, rows, damagedLines, recordedFrom, recordedThrough } = project
  return project.sumsVersion === sumsVersion
    ? { sumsVersion, summedThroughBlock, rows, damagedLines, recordedFrom, recordedThrough }
    : { sumsVersion, summedThroughBlock: 0, rows: 0, damagedLines: 0, recordedFrom: null, recordedThrough: null }
}

/** Deletes the sums of another version, so that nothing is ever subtracted by other rules than it was added by. */
export async function deleteOutdatedSums(tx: Transaction, project: SummedProject): Promise<void> {
  if (project.sumsVersion !== sumsVersion) await deleteSums(tx, project.generation)
}

/**
 * Finds the summed rows that share a group with the new rows, or with a row found so. It gives up, and returns
 * undefined, when that takes more than `maxWork`.
 */
export async function findRelatedRows(
  tx: Transaction,
  generation: number,
  { summedThroughBlock }: SummingState,
  newRows: StoredRow[],
  maxWork = Number.POSITIVE_INFINITY,
): Promise<{ rows: StoredRow[]; work: number } | undefined> {
  const [groupIds, blockIds] = [new Set<string>(), new Set<number>()]
  let [related, unrelated, work] = [[] as StoredRow[], [] as StoredRow[], 0]
  for (let found = newRows; found.length > 0; related = related.concat(found)) {
    const newGroupIds = groupIdsOf(found).filter((id) => !groupIds.has(id))
    if (newGroupIds.length === 0) break
    for (const id of newGroupIds) groupIds.add(id)
    const filed = await blocksOfGroups(tx, generation, newGroupIds)
    const unread = filed.map(({ block }) => block).filter((id) => id <= summedThroughBlock && !blockIds.has(id))
    for (const id of unread) blockIds.add(id)
    while (unread.length > 0) {
      if (work > maxWork) return undefined
      const blocks = await blocksById(tx, generation, unread.splice(-blocksAtOnce))
      work += workOf(blocks)
      for (const { rows } of blocks) unrelated.push(...rows)
    }
    found = unrelated.filter((row) => isInGroups(row, groupIds))
    unrelated = unrelated.filter((row) => !isInGroups(row, groupIds))
  }
  return { rows: related, work }
}

/** Adds new rows to the sums and to `state`. They can change what the related rows add, so those are added up again. */
export async function addToSums(
  tx: Transaction,
  generation: number,
  state: SummingState,
  newRows: StoredRow[],
  related: StoredRow[],
): Promise<void> {
  const [retracted, added] = [newRows.filter((row) => row.isRetraction), newRows.filter((row) => !row.isRetraction)]
  const times = added
    .filter((row) => !isDamaged(row))
    .map(({ ts }) => ts)
    .sort()
  const retractedDamage = retracted.filter(isDamaged).length
  state.rows += times.length - (retracted.length - retractedDamage)
  state.damagedLines += added.length - times.length - retractedDamage
  for (const ts of [times[0], times.at(-1)]) {
    if (!ts) continue
    const at = new Date(ts)
    if (!state.recordedFrom || at < state.recordedFrom) state.recordedFrom = at
    if (!state.recordedThrough || at > state.recordedThrough) state.recordedThrough = at
  }
  const boundaries = newRows
    .filter(isBoundary)
    .map(({ ts, line, enabled }) => ({ at: new Date(ts), line, enabled: enabled !== false }))
  const price = await loadPricing(tx, related.concat(newRows))
  await Promise.all([
    changeSums(tx, generation, addUp(related.concat(retracted), price), addUp(related.concat(added), price)),
    addBoundaries(tx, generation, boundaries),
  ])
}
