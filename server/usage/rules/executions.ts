import type { StoredRow } from '../../../db/usage/rows.ts'
import { groupBy, groupings } from '../../../protocol/usage/groups.ts'
import type { SumsBuilder } from './sums-builder.ts'

export interface Execution {
  rows: StoredRow[]
  /** The id of its Session or, where its rows name none, its own id. */
  run: string
  /** Its own id if another execution delegated it, and otherwise empty. */
  subagent: string
  start?: StoredRow
  finish?: StoredRow
  hasUsage: boolean
  /** Much of its usage may be missing, so the known part is kept out of the totals. */
  isIncomplete: boolean
}

/** Stands in for the execution of a row that names none. */
export const noExecution: Execution = { rows: [], run: '', subagent: '', hasUsage: false, isIncomplete: false }

/** Returns them by id. `rows` are in journal order. */
export function executionsIn(rows: StoredRow[]): Map<string, Execution> {
  const executions = new Map<string, Execution>()
  for (const [id, own] of groupBy(rows, groupings.execution)) {
    const run = own.find((row) => row.managedSessionId)?.managedSessionId ?? id
    const start = own.find((row) => row.event === 'execution_started')
    const finish = own.findLast((row) => row.event === 'execution_finished')
    const hasUsage = own.some((row) => row.event === 'model_usage')
    const isIncomplete = finish ? finish.outcome === 'interrupted' || finish.outcome === 'incomplete' : !!start
    const subagent = start?.executionKind === 'delegated' ? id : ''
    executions.set(id, { rows: own, run, subagent, start, finish, hasUsage, isIncomplete })
  }
  return executions
}

export function countExecution({ rows, run, start, finish, isIncomplete }: Execution, builder: SumsBuilder): void {
  const first = start ?? finish
  if (isIncomplete && first) {
    builder.countSpan('incomplete_execution', { first, last: finish })
    for (const row of rows) builder.markGap(row, 'incomplete')
  }
  const finishedCalls = new Map<string | undefined, StoredRow>()
  for (const row of rows) if (row.event === 'tool_call_finished' && row.callId) finishedCalls.set(row.callId, row)
  for (const row of rows) {
    if (row.event === 'tool_call_started') builder.countToolCall(row, finishedCalls.get(row.callId), run)
    if (row.event !== 'execution_started') continue
    const starter = starterOf(row)
    builder.countExecution(row, finish, run, starter === 'person')
    if (starter === 'unclear') {
      builder.count(row, 'unclear_start')
      builder.markGap(row, 'unavailable')
    }
  }
}

const personalWork = new Set<unknown>(['interactive', 'plan_execution', 'quick_fix', 'validation_repair'])

function starterOf(start: StoredRow): 'person' | 'agent' | 'unclear' {
  if (start.executionKind === 'delegated' || start.executionKind === 'isolated') return 'agent'
  if (start.userInitiated && start.mode !== 'background' && personalWork.has(start.dispatchKind)) return 'person'
  return typeof start.userInitiated !== 'boolean' && start.dispatchKind === 'interactive' ? 'unclear' : 'agent'
}

export function countCommands(rows: StoredRow[], builder: SumsBuilder): void {
  for (const command of groupBy(rows, groupings.command).values()) {
    const finish = command.findLast((row) => row.event === 'command_finished')
    for (const row of command) if (row.event === 'command_started') builder.countCommand(row, finish)
  }
}
