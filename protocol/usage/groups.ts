// A row's part in the figures can depend on other rows, but only on those in one of its groups.
import type { Row } from './rows.ts'

/** Gives the id of a row's group, or undefined if the row is in none of that kind. */
export type Grouping = (row: Row) => string | undefined

const executionEvents = new Set([
  ...['execution_started', 'execution_finished', 'model_usage', 'response_latency'],
  ...['tool_call_started', 'tool_call_finished'],
])

const deliveryEvents = new Set([
  ...['publication_confirmed', 'workflow_abandoned', 'workflow_transition_committed', 'validation_attempt'],
  ...['repair_round', 'plan_execution_result', 'implementation_finished'],
])

export const groupings = {
  execution: (row) => row.executionId ?? (executionEvents.has(row.event) ? row.recorderId : undefined),
  recorder: (row) => (row.event === 'model_usage' ? row.recorderId : undefined),
  command: (row) => (row.event.startsWith('command_') ? (row.commandId ?? row.recorderId) : undefined),
  delivery: (row) => (deliveryEvents.has(row.event) && row.planId ? row.attemptId : undefined),
  validation: (row) => (row.event === 'validation_attempt' ? (row.operationId ?? row.eventId) : undefined),
  repair: (row) => (row.event === 'repair_round' ? (row.roundId ?? row.operationId ?? row.eventId) : undefined),
} satisfies Record<string, Grouping>

const everyGrouping = Object.values(groupings)

/** The ids of the groups that these rows are in. */
export function tiesOf(rows: Row[], kinds: Grouping[] = everyGrouping): Set<string> {
  const ties = new Set<string>()
  for (const grouping of kinds) {
    let last: string | undefined
    for (const row of rows) {
      const tie = grouping(row)
      if (tie && tie !== last) ties.add(tie)
      last = tie
    }
  }
  return ties
}

export function hasTie(row: Row, ties: Set<string>): boolean {
  return everyGrouping.some((grouping) => ties.has(grouping(row) ?? ''))
}

/** Two copies of a journal can each have grown a row on the same line. */
export function inJournalOrder(a: Row, b: Row): number {
  return a.line - b.line || ((a.eventId ?? '') < (b.eventId ?? '') ? -1 : 1)
}

/** Each group keeps the rows' order. */
export function groupBy<R extends Row>(rows: R[], grouping: Grouping): Map<string, R[]> {
  const groups = new Map<string, R[]>()
  for (const row of rows) {
    const id = grouping(row)
    if (id === undefined) continue
    const group = groups.get(id)
    if (group) group.push(row)
    else groups.set(id, [row])
  }
  return groups
}
