import { diffArrays } from 'diff'

type Slice = [start: number, end: number]

export interface Hunk {
  isSame: boolean
  from: Slice
  to: Slice
}

// The search takes time in the square of the number of edits. Past this many, everything counts as changed.
const maxEditLength = 2000

/** Splits two lists into hunks, which alternate between being the same in both and differing. */
export function differences(from: string[], to: string[]): Hunk[] {
  const changes = diffArrays(from, to, { maxEditLength })
  if (!changes) return [{ isSame: false, from: [0, from.length], to: [0, to.length] }]
  const hunks: Hunk[] = []
  let [i, j] = [0, 0]
  for (const { added, removed, count } of changes) {
    const isSame = !added && !removed
    let hunk = hunks.at(-1)
    if (hunk?.isSame !== isSame) {
      hunk = { isSame, from: [i, i], to: [j, j] }
      hunks.push(hunk)
    }
    hunk.from[1] = i += added ? 0 : count
    hunk.to[1] = j += removed ? 0 : count
  }
  return hunks
}
