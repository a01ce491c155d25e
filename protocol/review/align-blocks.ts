import type { PlanDocument } from './document.ts'
import { flatText } from './text-search.ts'

/** For each block of one revision, the index of the same, unchanged block in the other, or -1. */
export interface Alignment {
  forward: Int32Array
  backward: Int32Array
}

/**
 * Heckel's method, in linear time: a block that is unique in both revisions is the same block wherever it moved,
 * and so are equal neighbours of such a pair. That tells repeated blocks apart by where they stand.
 */
export function alignBlocks(from: PlanDocument, to: PlanDocument): Alignment {
  const [before, after] = [blockTexts(from), blockTexts(to)]
  const forward = new Int32Array(before.length).fill(-1)
  const backward = new Int32Array(after.length).fill(-1)
  const pair = (i: number, j: number): void => {
    if (forward[i] !== -1 || backward[j] !== -1 || before[i] !== after[j]) return
    forward[i] = j
    backward[j] = i
  }

  const [uniqueBefore, uniqueAfter] = [uniqueIndexes(before), uniqueIndexes(after)]
  for (const [text, i] of uniqueBefore) pair(i, uniqueAfter.get(text) ?? -1)

  // Pairs grow forwards, then backwards, but not into a run of twins that lost one: nobody can tell which it was.
  const twins = (texts: string[], index: number, step: number): number => {
    let count = 1
    while (texts[index + count * step] === texts[index]) count++
    return count
  }
  const extend = (start: number, step: number, edge: number): void => {
    for (let i = start; i >= 0 && i < before.length; i += step) {
      const neighbour = i === start ? edge : (forward[i - step] ?? -1)
      if (i !== start && neighbour === -1) continue
      const j = neighbour + step
      const startsRun = before[i] !== before[i - step]
      if (!startsRun || before[i] !== after[j] || twins(before, i, step) <= twins(after, j, step)) pair(i, j)
    }
  }
  extend(0, 1, -1)
  extend(before.length - 1, -1, after.length)
  return { forward, backward }
}

function blockTexts(document: PlanDocument): string[] {
  const flat = flatText(document)
  return document.blocks.map(({ start, end }) => flat.slice(start, end))
}

/** Each text's index, or -1 if it occurs twice. */
function uniqueIndexes(texts: string[]): Map<string, number> {
  const indexes = new Map<string, number>()
  for (const [index, text] of texts.entries()) indexes.set(text, indexes.has(text) ? -1 : index)
  return indexes
}
