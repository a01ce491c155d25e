import { diffArrays } from 'diff'

type Slice = [start: number, end: number]

export interface Stretch {
  isSame: boolean
  from: Slice
  to: Slice
}

// The search takes time in the square of the number of edits. Past this many, everything counts as changed.
const maxEditLength = 2000

/** Two lists as stretches that are the same or differ, in turn. */
export function differences(from: string[], to: string[]): Stretch[] {
  const changes = diffArrays(from, to, { maxEditLength })
  if (!changes) return [{ isSame: false, from: [0, from.length], to: [0, to.length] }]
  const stretches: Stretch[] = []
  let [i, j] = [0, 0]
  for (const { added, removed, count } of changes) {
    const isSame = !added && !removed
    let stretch = stretches.at(-1)
    if (stretch?.isSame !== isSame) {
      stretch = { isSame, from: [i, i], to: [j, j] }
      stretches.push(stretch)
    }
    stretch.from[1] = i += added ? 0 : count
    stretch.to[1] = j += removed ? 0 : count
  }
  return stretches
}
