import type { StoredRow } from '../../../db/usage/rows.ts'
import { groupBy, groupings } from '../../../protocol/usage/groups.ts'
import { subjects } from '../subjects.ts'
import { never, type Tally } from '../tally.ts'

export interface Execution {
  rows: StoredRow[]
  start: StoredRow | undefined
  finish: StoredRow | undefined
  hasUsage: boolean
  /** Its usage may be far from all, and so is kept out of the totals. */
  isIncomplete: boolean
}

/** By `groupings.execution`. `rows` are in journal order. */
export function executionsIn(rows: StoredRow[]): Map<string, Execution> {
  const executions = new Map<string, Execution>()
  for (const [id, own] of groupBy(rows, groupings.execution)) {
    const start = own.find((row) => row.event === 'execution_started')
    const finish = own.findLast((row) => row.event === 'execution_finished')
    const hasUsage = own.some((row) => row.event === 'model_usage')
    const isIncomplete = finish ? finish.outcome === 'interrupted' || finish.outcome === 'incomplete' : !!start
    executions.set(id, { rows: own, start, finish, hasUsage, isIncomplete })
  }
  return executions
}

export function tallyExecution({ rows, start, finish, isIncomplete }: Execution, tally: Tally): void {
  const first = start ?? finish
  if (isIncomplete && first) {
    tally.addSpan('incompleteOperations', { first, last: finish ?? never, superseded: never })
    for (const row of rows) tally.add(row, subjects.project, 'gapIncomplete')
  }
  const finishedCalls = new Map<string | undefined, StoredRow>()
  for (const row of rows) if (row.event === 'tool_call_finished' && row.callId) finishedCalls.set(row.callId, row)
  for (const row of rows) {
    if (row.event === 'execution_started') tally.add(row, subjects.execution(finish), 'starts')
    if (row.event === 'tool_call_started') tally.add(row, subjects.tool(row, finishedCalls.get(row.callId)), 'starts')
  }
}

export function tallyCommands(rows: StoredRow[], tally: Tally): void {
  for (const command of groupBy(rows, groupings.command).values()) {
    const finish = command.findLast((row) => row.event === 'command_finished')
    for (const start of command.filter((row) => row.event === 'command_started')) {
      tally.add(start, subjects.command(start, finish), 'starts')
      tally.add(start, subjects.project, 'activity')
    }
  }
}

const personalWork = new Set<unknown>(['interactive', 'plan_execution', 'quick_fix', 'validation_repair'])

/** A day is active if a person, not an agent, started something. */
export function tallyActivity(start: StoredRow, tally: Tally): void {
  if (start.executionKind === 'delegated' || start.executionKind === 'isolated') return
  if (start.userInitiated && start.mode !== 'background' && personalWork.has(start.dispatchKind)) {
    tally.add(start, subjects.project, 'activity')
  } else if (typeof start.userInitiated !== 'boolean' && start.dispatchKind === 'interactive') {
    tally.add(start, subjects.project, 'activeDaysExclusions')
    tally.add(start, subjects.project, 'gapUnavailable')
  }
}
