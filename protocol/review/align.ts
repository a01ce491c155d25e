import type { PlanDocument, Span } from './document.ts'
import { distinctiveLength, flatText, splitsWord } from './text-search.ts'

/** For each offset in the text of one revision, the offset of the same, unchanged character in the other, or -1. */
export interface Alignment {
  forward: Int32Array
  backward: Int32Array
  /** 1 at each offset of the older text that could as well have gone to either of two places. */
  disputed: Uint8Array
}

type Pairs = Omit<Alignment, 'disputed'>

/** `length` characters that stand at `from` in one revision and at `to` in the other. */
interface EqualRun {
  from: number
  to: number
  length: number
}

/**
 * Heckel's method, in linear time: what is unique in both revisions is the same wherever it moved, and so are the
 * equal neighbours of such a pair. That tells repeats apart by where they stand. Blocks go first, then phrases.
 */
export function align(from: PlanDocument, to: PlanDocument): Alignment {
  const forward = new Int32Array(from.text.length).fill(-1)
  const backward = new Int32Array(to.text.length).fill(-1)
  const alignment = { forward, backward }
  const pair = (runs: EqualRun[], isAllowed = (_from: number, _to: number): boolean => true): void => {
    for (const run of runs) {
      for (let step = 0; step < run.length; step++) {
        if (!isAllowed(run.from + step, run.to + step)) continue
        forward[run.from + step] = run.to + step
        backward[run.to + step] = run.from + step
      }
    }
  }
  pair(commonBlocks(from, to))

  // Text that two phrases would pair differently could belong to either, so it stays unpaired.
  const phrases = commonPhrases(flatText(from), flatText(to), alignment)
  const rivals = [...phrases, ...continuations(flatText(from), flatText(to), alignment)]
  const [inBefore, inAfter] = [disputed(rivals, 'from', forward.length), disputed(rivals, 'to', backward.length)]
  pair(phrases, (before, after) => !inBefore[before] && !inAfter[after])
  return { ...alignment, disputed: inBefore }
}

function commonBlocks(from: PlanDocument, to: PlanDocument): EqualRun[] {
  const [spansBefore, spansAfter] = [blocksAndRows(from), blocksAndRows(to)]
  const before = spansBefore.map(({ start, end }) => flatText(from).slice(start, end))
  const after = spansAfter.map(({ start, end }) => flatText(to).slice(start, end))
  const partners = new Int32Array(before.length).fill(-1)
  const isTaken = new Uint8Array(after.length)
  const runs: EqualRun[] = []
  const pair = (i: number, j: number): void => {
    if (partners[i] !== -1 || isTaken[j] || before[i] !== after[j]) return
    partners[i] = j
    isTaken[j] = 1
    runs.push({ from: spansBefore[i]?.start ?? 0, to: spansAfter[j]?.start ?? 0, length: before[i]?.length ?? 0 })
  }
  for (const [i, j] of uniqueInBoth(before.entries(), after.entries())) pair(i, j)

  // Pairs grow forwards first, since text belongs to the heading above it, and then backwards. They do not grow into
  // a series of identical blocks that became shorter, because nobody can tell which block was removed.
  const repeats = (texts: string[], index: number, step: number): number => {
    let count = 1
    while (texts[index + count * step] === texts[index]) count++
    return count
  }
  const extend = (start: number, step: number, edge: number): void => {
    for (let i = start; i >= 0 && i < before.length; i += step) {
      const neighbour = i === start ? edge : (partners[i - step] ?? -1)
      if (i !== start && neighbour === -1) continue
      const j = neighbour + step
      const startsRun = before[i] !== before[i - step]
      if (!startsRun || before[i] !== after[j] || repeats(before, i, step) <= repeats(after, j, step)) pair(i, j)
    }
  }
  extend(0, 1, -1)
  extend(before.length - 1, -1, after.length)
  return runs
}

/** The span of each block with its line break. A cell means little without its row, so the cells of one line count as one block. */
function blocksAndRows({ blocks }: PlanDocument): Span[] {
  const spans: Span[] = []
  for (const [index, { start, end, line }] of blocks.entries()) {
    const row = line === blocks[index - 1]?.line ? spans.pop() : undefined
    spans.push({ start: row?.start ?? start, end: end + 1 })
  }
  return spans
}

function commonPhrases(from: string, to: string, { forward, backward }: Pairs): EqualRun[] {
  const isSame = (i: number, j: number): boolean => forward[i] === -1 && backward[j] === -1 && from[i] === to[j]
  const runs: EqualRun[] = []
  let last: EqualRun | undefined
  for (const [i, j] of uniqueInBoth(phrasesOf(from), phrasesOf(to))) {
    if (!isSame(i, j) || (last && i < last.from + last.length && j - i === last.to - last.from)) continue
    let [start, end] = [0, 0]
    while (isSame(i + start - 1, j + start - 1)) start--
    while (isSame(i + end, j + end)) end++
    last = { from: i + start, to: j + start, length: end - start }
    const isInWord = (step: number): boolean => splitsWord(from, i + step) || splitsWord(to, j + step)
    while (start < end && isInWord(start)) start++
    while (start < end && isInWord(end)) end--
    if (end - start >= distinctiveLength) runs.push({ from: i + start, to: j + start, length: end - start })
  }
  return runs
}

/** The text that follows the start of each word, or each character where words are not spaced. */
function* phrasesOf(text: string): Iterable<[number, string]> {
  for (const { index } of text.matchAll(/\w+|\S/g)) {
    if (index + distinctiveLength <= text.length) yield [index, text.slice(index, index + distinctiveLength)]
  }
}

/** The places of each text that occurs exactly once on each side, in the order of the first. */
function uniqueInBoth(before: Iterable<[number, string]>, after: Iterable<[number, string]>): [number, number][] {
  const places = new Map<string, [number, number]>()
  const [unseen, repeated] = [-1, -2]
  for (const [index, text] of before) places.set(text, [places.has(text) ? repeated : index, unseen])
  for (const [index, text] of after) {
    const place = places.get(text)
    if (place) place[1] = place[1] === unseen ? index : repeated
  }
  return [...places.values()].filter(([i, j]) => i >= 0 && j >= 0)
}

/** The equal words next to a paired block or an end of the text. They are too short to pair, but can dispute a pair. */
function continuations(from: string, to: string, { forward, backward }: Pairs): EqualRun[] {
  const runs: EqualRun[] = []
  const follow = (i: number, j: number, step: number): void => {
    let reach = 0
    while (forward[i + reach] === -1 && backward[j + reach] === -1 && from[i + reach] === to[j + reach]) reach += step
    const [back, length] = [Math.min(0, reach + 1), Math.abs(reach)]
    if (length >= distinctiveLength / 2) runs.push({ from: i + back, to: j + back, length })
  }
  follow(0, 0, 1)
  follow(from.length - 1, to.length - 1, -1)
  for (const [i, j] of forward.entries()) {
    if (j >= 0 && forward[i + 1] === -1) follow(i + 1, j + 1, 1)
    if (j >= 0 && forward[i - 1] === -1) follow(i - 1, j - 1, -1)
  }
  return runs
}

/** Marks each offset of one side that two runs would pair differently. */
function disputed(runs: EqualRun[], side: 'from' | 'to', length: number): Uint8Array {
  const marks = new Uint8Array(length)
  const partners = new Int32Array(length).fill(-1)
  for (const run of runs) {
    for (let step = 0; step < run.length; step++) {
      const [at, partner] = [run[side] + step, run[side === 'from' ? 'to' : 'from'] + step]
      if (partners[at] !== -1 && partners[at] !== partner) marks[at] = 1
      partners[at] = partner
    }
  }
  return marks
}
