// What makes two rows the same row. The keys are stored for good, so no formula here may change.
import { hash } from 'node:crypto'
import type { Transaction } from '../../db/connection.ts'
import { claimKeys, type UsageKey } from '../../db/usage/keys.ts'
import { isBoundary, type Row } from '../../protocol/usage/rows.ts'

/** Returns the rows that the team has not had before, and remembers them. */
export async function claimRows<T extends Row>(
  tx: Transaction,
  rows: T[],
  history: string,
  projectIds: string[],
): Promise<T[]> {
  const keysOf = keyMaker(history, projectIds)
  const keys: UsageKey[] = []
  const ends = rows.map((row) => keys.push(...keysOf(row)))
  const isNew = await claimKeys(tx, keys)
  return rows.filter((_, index) => isNew.slice(ends[index - 1], ends[index]).every(Boolean))
}

/** `projectIds` are the Project that the rows go to, and every other one that has their history. */
export function keyMaker(history: string, projectIds: string[]): (row: Row) => UsageKey[] {
  const scopes = new Map<string, string>()
  const key = (scope: string, id: string): UsageKey => {
    if (!scopes.has(scope)) scopes.set(scope, String(hash('sha256', scope, 'buffer').readBigInt64BE()))
    return `${scopes.get(scope)}\t${asUuid(id)}`
  }
  const projectScopes = [...new Set(projectIds)].map((id) => `project ${id}`)
  return (row) => {
    if (row.v === 2) return [key(row.cwdHash ?? '', row.eventId ?? '')]
    if (isBoundary(row)) return [key(`history ${history}`, String(row.line))]
    // A line without an id is known by its place, time and event. That holds in a copy whose first line was edited,
    // and it tells apart the lines that two people have appended to their copies of one journal.
    return projectScopes.map((scope) => key(scope, `${row.line} ${row.ts} ${row.event}`))
  }
}

// It matches lower case only, because ids that differ in case are different ids.
const uuid = /^[0-9a-f]{8}-[0-9a-f]{4}-[0-9a-f]{4}-[0-9a-f]{4}-[0-9a-f]{12}$/

function asUuid(id: string): string {
  return uuid.test(id) ? id : hash('sha256', id).replace(/^(.{8})(.{4})(.{4})(.{4})(.{12}).*/, '$1-$2-$3-$4-$5')
}
