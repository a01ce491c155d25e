// What a row adds to a report can depend on other rows, but only on those that share one of its groups.
import type { Row } from './rows.ts'

/** Gives the id of a row's group, or undefined if the row is in no group of that kind. */
export type Grouping = (row: Row) => string | undefined

const executionEvents = new Set([
  'execution_started',
  'execution_finished',
  'model_usage',
  'response_latency',
  'tool_call_started',
  'tool_call_finished',
])

const deliveryEvents = new Set([
  'publication_confirmed',
  'workflow_abandoned',
  'workflow_transition_committed',
  'validation_attempt',
  'repair_round',
  'plan_execution_result',
  'implementation_finished',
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

export function groupIdsOf(rows: Row[]): string[] {
  const ids = new Set<string>()
  for (const grouping of everyGrouping) {
    for (const row of rows) {
      const id = grouping(row)
      if (id !== undefined) ids.add(id)
    }
  }
  return [...ids]
}

export function isInGroups(row: Row, groupIds: Set<string | undefined>): boolean {
  return everyGrouping.some((grouping) => groupIds.has(grouping(row)))
}

/** The id decides between rows on one line, which two copies of a journal can have. */
export function inJournalOrder(a: Row, b: Row): number {
  return a.line - b.line || ((a.eventId ?? '') < (b.eventId ?? '') ? -1 : 1)
}

/** Each group keeps the order of the items. An item without a key is left out. */
export function groupBy<Item, Key>(items: Item[], keyOf: (item: Item) => Key | undefined): Map<Key, Item[]> {
  const groups = new Map<Key, Item[]>()
  for (const item of items) {
    const key = keyOf(item)
    if (key === undefined) continue
    const group = groups.get(key)
    if (group) group.push(item)
    else groups.set(key, [item])
  }
  return groups
}
