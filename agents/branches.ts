/** An entry of a transcript that is a tree. One without an id is no part of the tree, and a null parent starts a new one. */
export interface TreeEntry {
  id?: unknown
  parentId?: unknown
}

/** For each entry, whether it is off the branch that leads to the last one. */
export function findAbandoned(entries: TreeEntry[]): boolean[] {
  const indexOfId = new Map<unknown, number>()
  const parents: (number | undefined)[] = []
  let last: number | undefined
  const abandoned = entries.map(({ id, parentId }, index) => {
    if (typeof id !== 'string') return false
    // Only an earlier entry can be a parent, so there is no cycle. If it is missing, what came before still shows.
    parents[index] = parentId === null ? undefined : (indexOfId.get(parentId) ?? last)
    indexOfId.set(id, index)
    last = index
    return true
  })
  for (let index = last; index !== undefined; index = parents[index]) abandoned[index] = false
  return abandoned
}
