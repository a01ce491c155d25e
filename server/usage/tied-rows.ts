// Finds the stored rows that an upload can change, without reading all of a long execution or recorder each time.
// A block is filed under its rows' groups. Rows that continue a stored group are also filed under labels, which name
// a part of it. The upload that began a group has none, and is read whole: so the usual, short group costs no labels.
import type { Transaction } from '../../db/connection.ts'
import { findBlocks, rowsPerBlock, type StoredRow } from '../../db/usage/rows.ts'
import { groupings, hasTie, inJournalOrder, tiesOf } from '../../protocol/usage/groups.ts'
import { repeatedUsage } from '../../protocol/usage/overlap.ts'
import { uploadLimits } from '../../protocol/usage/uploads.ts'

// An upload's deliveries start a block of their own.
const blocksOfAnUpload = uploadLimits.rows / rowsPerBlock + 1

export interface Tied {
  /** The stored rows whose part in the figures can change, and all that this part depends on. */
  earlier: StoredRow[]
  /** What to file a block of the new rows under. */
  tiesOfBlock(block: StoredRow[]): string[]
}

export async function findTied(tx: Transaction, ledger: number, rows: StoredRow[]): Promise<Tied> {
  const blockIds: number[] = []
  const stored = new Set<string>()
  let others: StoredRow[] = []
  const asked = { opening: new Set<string>(), whole: new Set<string>() }
  const read = async (extent: keyof typeof asked, ties: Iterable<string>): Promise<void> => {
    const unasked = [...ties].filter((tie) => !asked[extent].has(tie))
    if (unasked.length === 0) return
    for (const tie of unasked) asked[extent].add(tie)
    const most = extent === 'opening' ? blocksOfAnUpload : undefined
    for (const block of await findBlocks(tx, ledger, unasked, blockIds, most)) {
      blockIds.push(block.id)
      others.push(...block.rows)
      for (const tie of tiesOf(block.rows)) stored.add(tie)
    }
  }
  const isWanted = (row: StoredRow): boolean =>
    hasTie(row, asked.whole) || labelsOf(row).some((label) => label && asked.whole.has(label))

  await read('opening', tiesOf(rows))
  const continuing = stored.size > 0 ? rows.filter((row) => hasTie(row, stored)) : []
  // A start that comes late makes the rows before it unfinished.
  await read(
    'whole',
    tiesOf(
      continuing.filter(({ event }) => event === 'execution_started'),
      [groupings.execution],
    ),
  )
  let earlier: StoredRow[] = []
  for (let found = continuing; found.length > 0; earlier = earlier.concat(found)) {
    await read('opening', tiesOf(found))
    await read('whole', new Set(found.flatMap(needsOf).filter((need) => typeof need === 'string')))
    const taken = new Set(others.filter(isWanted))
    others = others.filter((row) => !taken.has(row))
    found = [...taken]
  }

  // A repeat stays one, and no other row depends on it.
  const labelled = new Set(continuing)
  for (const repeat of repeatedUsage([...earlier, ...continuing].sort(inJournalOrder))) labelled.delete(repeat)
  return {
    earlier,
    tiesOfBlock(block) {
      const labels = block.filter((row) => labelled.has(row)).flatMap(labelsOf)
      return [...tiesOf(block), ...new Set(labels.filter((label) => typeof label === 'string'))]
    },
  }
}

// No id holds a space.
const labels = {
  ends: (row: StoredRow) => `ends ${groupings.execution(row)}`,
  call: (row: StoredRow) => row.callId && `call ${groupings.execution(row)} ${row.callId}`,
  source: (row: StoredRow) => row.sourceId && `source ${row.recorderId} ${row.sourceId}`,
  totals: (row: StoredRow) => `totals ${row.recorderId} ${row.turnId ?? ''}`,
  details: (row: StoredRow) => `details ${row.recorderId} ${row.turnId ?? ''}`,
}

type Label = string | false | undefined

function labelsOf(row: StoredRow): Label[] {
  if (row.event === 'execution_started' || row.event === 'execution_finished') return [labels.ends(row)]
  if (!groupings.recorder(row)) return [labels.call(row)]
  const basis = row.aggregationBasis
  return [labels.source(row), basis === 'turn' && labels.totals(row), basis === 'alternative' && labels.details(row)]
}

/** The labels and whole groups of the rows that this one changes or depends on. It must agree with `rules/`. */
function needsOf(row: StoredRow): Label[] {
  const { execution, recorder, ...shortGroups } = groupings
  const needs: Label[] = Object.values(shortGroups).map((grouping) => grouping(row))
  if (execution(row))
    needs.push(row.event === 'execution_finished' ? execution(row) : labels.ends(row), labels.call(row))
  if (recorder(row)) {
    const basis = row.aggregationBasis
    needs.push(labels.source(row), basis === 'alternative' && labels.totals(row))
    needs.push((basis === 'turn' || basis === 'alternative') && labels.details(row))
  }
  return needs
}
