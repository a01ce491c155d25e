// Ways to cut entries of the outbox, and to change many at once.
import type { Transaction } from '../../db/connection.ts'
import { addEntries, type Entry, type EntryScope, type StoredEntry, takeScope } from '../../db/exporters/outbox.ts'

export function countItemsIn(entries: Entry[]): number {
  return entries.reduce((sum, { places }) => sum + places.length, 0)
}

/** Replaces each entry of the scope with what `change` returns, which must be one entry at most. */
export async function changeEntries(
  tx: Transaction,
  scope: EntryScope,
  change: (entry: Entry) => Entry[],
): Promise<void> {
  for await (const entries of takeScope(tx, scope)) await addEntries(tx, entries.flatMap(change), { keepsIds: true })
}

/** Cuts a line of entries after `items` items. Only the last entry that is taken can leave a rest. */
export function firstItems<E extends Entry>(line: E[], items: number): { taken: E[]; rest: E[] } {
  const cut = { taken: [] as E[], rest: [] as E[] }
  let room = items
  for (const entry of line) {
    if (room <= 0) break
    cut.taken.push({ ...entry, places: entry.places.slice(0, room) })
    if (entry.places.length > room) cut.rest.push({ ...entry, places: entry.places.slice(room) })
    room -= entry.places.length
  }
  return cut
}

export function halves(entry: Entry): Entry[] {
  const { taken, rest } = firstItems([entry], Math.ceil(entry.places.length / 2))
  return [...taken, ...rest]
}

/** Groups a call's results, which has one for each item in order, by the id of the item's entry. */
export function resultsByEntry<Result>(entries: StoredEntry[], results: Result[]): Map<number, Result[]> {
  const left = [...results]
  return new Map(entries.map(({ id, places }) => [id, left.splice(0, places.length)]))
}

/** Splits an entry into parts whose items got equal results. */
export function splitByResult<Result>(entry: Entry, results: Result[]): [part: Entry, result: Result][] {
  const parts = new Map<string, [Entry, Result]>()
  let key = ''
  for (const [index, result] of results.entries()) {
    if (index === 0 || result !== results[index - 1]) key = JSON.stringify(result)
    const part = parts.get(key) ?? [{ ...entry, places: [] }, result]
    part[0].places.push(entry.places[index] as number)
    parts.set(key, part)
  }
  return [...parts.values()]
}
