import type { StoredRow } from '../../../db/usage/rows.ts'
import type { Sums } from '../../../db/usage/sums.ts'
import { groupings, inJournalOrder } from '../../../protocol/usage/groups.ts'
import { overlappingUsage } from '../../../protocol/usage/overlap.ts'
import type { Pricing } from '../../../protocol/usage/prices.ts'
import { isBoundary } from '../../../protocol/usage/rows.ts'
import { isTranscriptRow } from '../../../protocol/usage/transcript-rows.ts'
import { countDeliveries, countPublication } from './deliveries.ts'
import { countCommands, countExecution, executionsIn, noExecution } from './executions.ts'
import { addLatency, addUsage, countUnrecordedUsage } from './spend.ts'
import { SumsBuilder } from './sums-builder.ts'
import { addTranscriptRow } from './transcripts.ts'

/**
 * Applies every rule to some rows of a Project. With each row must come all other rows of its groups. The result does
 * not depend on their order.
 */
export function addUp(unordered: StoredRow[], price: Pricing): Sums {
  const builder = new SumsBuilder(price)
  for (const row of unordered) {
    if (isTranscriptRow(row)) addTranscriptRow(row, builder)
    else if (row.v === 1) countVersion1Row(row, builder)
  }
  const rows = unordered.filter((row) => row.v === 2).sort(inJournalOrder)
  const executions = executionsIn(rows)
  const executionOf = (row: StoredRow) => executions.get(groupings.execution(row) ?? '') ?? noExecution
  const overlapping = overlappingUsage(rows)

  for (const row of rows) {
    switch (row.event) {
      case 'model_usage':
        if (overlapping.has(row)) builder.usageOf(row, executionOf(row)).overlappingRows++
        else addUsage(row, executionOf(row), builder)
        break
      case 'response_latency':
        addLatency(row, executionOf(row), builder)
        break
      case 'execution_finished':
        countUnrecordedUsage(row, executionOf(row), builder)
        break
      case 'publication_confirmed':
        countPublication(row, builder)
    }
  }
  for (const execution of executions.values()) countExecution(execution, builder)
  countCommands(rows, builder)
  countDeliveries(rows, builder)
  return builder.sums
}

function countVersion1Row(row: StoredRow, builder: SumsBuilder): void {
  if (row.event === 'measurement_gap') {
    builder.markGap(row, 'incomplete')
  } else if (!isBoundary(row)) {
    builder.count(row, 'legacy_row')
    // Current releases of wld also write version 1 rows, but with an epoch, and they record usage beside them.
    if (!row.historyEpoch) builder.markGap(row, 'legacy')
  }
}
