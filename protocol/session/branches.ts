import type { Fields } from './fields.ts'

/** For each entry of a segment, whether it is off the branch that leads to the last one. */
export function findAbandoned(entries: Fields[]): boolean[] {
  const indexOfId = new Map<unknown, number>()
  const parents: (number | undefined)[] = []
  let last: number | undefined
  const abandoned = entries.map(({ type, id, parentId }, index) => {
    if (type === 'session' || typeof id !== 'string') return false
    // Only an earlier entry can be a parent, so there is no cycle. If it is missing, what came before still shows.
    parents[index] = parentId === null ? undefined : (indexOfId.get(parentId) ?? last)
    indexOfId.set(id, index)
    last = index
    return true
  })
  for (let index = last; index !== undefined; index = parents[index]) abandoned[index] = false
  return abandoned
}
