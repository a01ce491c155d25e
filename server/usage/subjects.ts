// What a sum is about. A subject is stored as a string of parts joined by "|", which no allowed name holds.
import type { StoredRow } from '../../db/usage/rows.ts'

const named = (name: string | null | undefined): string => name ?? 'unavailable'
const outcomeOf = (finish: StoredRow | undefined): string => (finish ? named(finish.outcome) : 'unfinished')

// Rows come in runs with one spender. Making its text again, and finding that in a map, would cost more than the rest.
let last: { row: StoredRow; subject: string } | undefined

function spender(row: StoredRow): string {
  const { provider, model, backend, agent, device } = row
  const other = last?.row
  const isSame = other?.device === device && other.agent === agent && other.model === model
  if (!last || !isSame || other.provider !== provider || other.backend !== backend) {
    last = { row, subject: `spender|${named(provider)}/${named(model)}|${named(backend)}|${named(agent)}|${device}` }
  }
  return last.subject
}

export const subjects = {
  /** For what is in the totals and in no breakdown. */
  project: 'project',
  /** For what incomplete executions spent, which is in neither. */
  unfinished: 'unfinished',
  spender,
  execution: (finish: StoredRow | undefined): string => `executions||${outcomeOf(finish)}`,
  tool: (start: StoredRow, finish: StoredRow | undefined): string =>
    `tools|${named(start.toolName)}|${outcomeOf(finish)}`,
  command: (start: StoredRow, finish: StoredRow | undefined): string =>
    `commands|${named(start.command)}|${outcomeOf(finish)}`,
}

export type Subject =
  | { kind: 'project' | 'unfinished' }
  | { kind: 'spender'; model: string; backend: string; agent: string; device: string }
  | { kind: 'executions' | 'tools' | 'commands'; name: string; outcome: string }

export function parseSubject(text: string): Subject {
  const [kind, ...parts] = text.split('|')
  if (kind === 'spender')
    return { kind, model: parts[0], backend: parts[1], agent: parts[2], device: parts[3] } as Subject
  return { kind, name: parts[0], outcome: parts[1] } as Subject
}

/** Names are the laptop's choice, and every upload and report reads a Project's whole list. */
export const maxSubjects = 5000

/** What a new subject counts as once the list is full: the same, without its names. */
export function unnamed(text: string): string {
  const subject = parseSubject(text)
  if (subject.kind === 'spender') return `spender|other/other|other|other|${subject.device}`
  if (subject.kind === 'tools' || subject.kind === 'commands') return `${subject.kind}|other|${subject.outcome}`
  return text
}
