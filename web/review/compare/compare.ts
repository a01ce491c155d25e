import type { DocElement } from '../../../protocol/review/document.ts'
import { differences } from './differences.ts'
import { markWords, textOf, wordsOf } from './words.ts'

type Change = 'added' | 'removed' | 'edited'

// How far ahead the counterpart of a removed element is looked for.
const pairingReach = 12
const leastLikeness = 0.4

/**
 * The newer tree, with what the older had and it lacks. Changed elements have a `change` attribute, and changed
 * words are in `ins` and `del`. Only the newer tree's blocks keep their numbers.
 */
export function compareTrees(older: DocElement, newer: DocElement): DocElement {
  if (newer.block !== undefined) return marked(markWords(older, newer), 'edited')
  const [before, after] = [older.children, newer.children] as [DocElement[], DocElement[]]
  // Columns stay in their places.
  if (newer.tag === 'tr') return { ...newer, children: after.flatMap((cell, i) => compareCells(before[i], cell)) }
  const children = differences(before.map(signature), after.map(signature)).flatMap(({ isSame, from, to }) =>
    isSame ? after.slice(...to) : pairUp(before.slice(...from), after.slice(...to)),
  )
  return { ...newer, children }
}

function compareCells(older: DocElement | undefined, newer: DocElement): DocElement {
  return !older || signature(older) === signature(newer) ? newer : compareTrees(older, newer)
}

function pairUp(removed: DocElement[], added: DocElement[]): DocElement[] {
  const result: DocElement[] = []
  let next = 0
  const addUpTo = (end: number): void => {
    for (const element of added.slice(next, end)) result.push(marked(element, 'added'))
  }
  for (const old of removed) {
    const scores = added.slice(next, next + pairingReach).map((candidate) => likeness(old, candidate))
    const best = Math.max(...scores)
    const index = next + scores.indexOf(best)
    const counterpart = best >= leastLikeness && added[index]
    if (!counterpart) {
      result.push(marked(withoutBlocks(old), 'removed'))
      continue
    }
    addUpTo(index)
    result.push(compareTrees(old, counterpart))
    next = index + 1
  }
  addUpTo(added.length)
  return result
}

/** The share of words that two elements have in common, or 0 if marking words could not show how they differ. */
function likeness(a: DocElement, b: DocElement): number {
  if (a.tag !== b.tag || (a.block === undefined) !== (b.block === undefined)) return 0
  if (a.tag === 'tr' && (a.children.length !== b.children.length || unseenParts(a) !== unseenParts(b))) return 0
  if (b.block !== undefined && unseenParts(a) !== unseenParts(b)) return 0
  const [left, right] = [vocabulary(a), vocabulary(b)]
  if (textOf(a) === textOf(b)) return b.block === undefined ? 1 : 0
  const shared = [...left].filter((word) => right.has(word)).length
  return (2 * shared) / (left.size + right.size || 1)
}

/** What a reader could miss among marked words: where links lead, and which boxes are ticked. */
function unseenParts(element: DocElement | string): string {
  if (typeof element === 'string') return ''
  const { href = '', src = '', task = '', language = '' } = element.attributes
  return href + src + task + language + element.children.map(unseenParts).join('')
}

const vocabularies = new WeakMap<DocElement, Set<string>>()

function vocabulary(element: DocElement): Set<string> {
  const words = (node: DocElement | string): string[] =>
    typeof node === 'string' ? wordsOf(node).filter((word) => word.trim()) : node.children.flatMap(words)
  const known = vocabularies.get(element) ?? new Set(words(element))
  vocabularies.set(element, known)
  return known
}

/** Equal for elements that read the same, however their paragraphs are wrapped. */
function signature(element: DocElement): string {
  const content = element.children.map((child) => {
    if (typeof child !== 'string') return signature(child)
    return element.tag === 'pre' ? child : child.replaceAll('\n', ' ')
  })
  const { name, ...attributes } = element.attributes
  // A list's items become paragraphs when a blank line is put between them.
  return `\0${element.tag === 'p' ? 'div' : element.tag}${JSON.stringify(attributes)}${content.join('')}\0`
}

function marked(element: DocElement, change: Change): DocElement {
  return { ...element, attributes: { ...element.attributes, change } }
}

function withoutBlocks({ block, attributes: { name, ...attributes }, ...element }: DocElement): DocElement {
  const children = element.children.map((child) => (typeof child === 'string' ? child : withoutBlocks(child)))
  return { ...element, attributes, children }
}
