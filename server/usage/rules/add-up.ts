import type { StoredRow } from '../../../db/usage/rows.ts'
import { groupings, inJournalOrder } from '../../../protocol/usage/groups.ts'
import { overlappingUsage } from '../../../protocol/usage/overlap.ts'
import { subjects } from '../subjects.ts'
import type { Tally } from '../tally.ts'
import { tallyDeliveries, tallyPublication } from './deliveries.ts'
import { executionsIn, tallyActivity, tallyCommands, tallyExecution } from './executions.ts'
import { tallyLatency, tallyUnrecordedUsage, tallyUsage } from './spend.ts'

/**
 * Tallies what some rows of a Project add to its figures. With each row must come every other row of its groups. The
 * result does not depend on their order.
 */
export function addUp(unordered: StoredRow[], tally: Tally): void {
  for (const row of unordered) if (row.v !== 2) tallyOtherLine(row, tally)
  const rows = unordered.filter((row) => row.v === 2).sort(inJournalOrder)
  const executions = executionsIn(rows)
  const executionOf = (row: StoredRow) => executions.get(groupings.execution(row) ?? '')
  const overlapping = overlappingUsage(rows)

  for (const row of rows) {
    switch (row.event) {
      case 'model_usage':
        if (overlapping.has(row)) tally.add(row, subjects.project, 'overlappingUsage')
        else tallyUsage(row, executionOf(row), tally)
        break
      case 'response_latency':
        tallyLatency(row, executionOf(row), tally)
        break
      case 'execution_started':
        tallyActivity(row, tally)
        break
      case 'execution_finished':
        tallyUnrecordedUsage(row, executionOf(row), tally)
        break
      case 'publication_confirmed':
        tallyPublication(row, tally)
    }
  }
  for (const execution of executions.values()) tallyExecution(execution, tally)
  tallyCommands(rows, tally)
  tallyDeliveries(rows, tally)
}

export function isBoundary(row: StoredRow): boolean {
  return row.event === 'collection_epoch' || row.event === 'history_epoch'
}

function tallyOtherLine(row: StoredRow, tally: Tally): void {
  if (row.event === 'measurement_gap') {
    tally.add(row, subjects.project, 'gapIncomplete')
  } else if (!isBoundary(row)) {
    tally.add(row, subjects.project, 'legacyRecords')
    // Current releases also write version 1 rows, but with an epoch, and record usage beside them.
    if (!row.historyEpoch) tally.add(row, subjects.project, 'gapLegacy')
  }
}
