import type { DocElement, DocNode } from '../../../protocol/review/document.ts'
import { differences } from './differences.ts'
import { element, markWords, textOf, wordsOf } from './words.ts'

type ChangeKind = 'added' | 'removed' | 'edited'

// The counterpart of a removed element is looked for among this many added ones.
const pairingReach = 12
const leastLikeness = 0.4

/**
 * The newer tree, with what the older had and it lacks. Changed elements have a `change` attribute, and changed
 * words are in `ins` and `del`. Only the newer tree's blocks keep their numbers.
 */
export function compareTrees(older: DocElement, newer: DocElement): DocElement {
  if (newer.block !== undefined) return marked(markWords(older, newer), 'edited')
  const [before, after] = [childrenOf(older), childrenOf(newer)]
  // Columns stay in their places.
  if (newer.tag === 'tr') return { ...newer, children: after.flatMap((cell, i) => compareCells(before[i], cell)) }
  const children = differences(before.map(signature), after.map(signature)).flatMap(({ isSame, from, to }) =>
    isSame ? after.slice(...to) : pairUp(before.slice(...from), after.slice(...to)),
  )
  return { ...newer, children }
}

/** The items of a numbered list state their numbers, or a removed item would shift the numbers of those after it. */
function childrenOf({ tag, attributes, children }: DocElement): DocElement[] {
  const elements = children as DocElement[]
  if (tag !== 'ol') return elements
  const start = Number(attributes.start ?? 1)
  return elements.map((item, index) => ({ ...item, attributes: { ...item.attributes, value: String(start + index) } }))
}

function compareCells(older: DocElement | undefined, newer: DocElement): DocElement {
  if (!older || signature(older) === signature(newer)) return newer
  // A cell of an HTML table may hold blocks in place of words.
  const holdsWords = (cell: DocElement): boolean => cell.block !== undefined
  if (holdsWords(older) === holdsWords(newer) && (!holdsWords(newer) || isMarkable(older, newer))) {
    return compareTrees(older, newer)
  }
  const children = [element('del', withoutBlocks(older).children), element('ins', newer.children)]
  return marked({ ...newer, children }, 'edited')
}

function pairUp(removed: DocElement[], added: DocElement[]): DocElement[] {
  const result: DocElement[] = []
  let next = 0
  const addUpTo = (end: number): void => {
    for (const node of added.slice(next, end)) result.push(marked(node, 'added'))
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
  if (a.tag !== b.tag || a.attributes.start !== b.attributes.start) return 0
  if ((a.block === undefined) !== (b.block === undefined)) return 0
  if (b.block !== undefined && !isMarkable(a, b)) return 0
  if (a.tag === 'tr' && (a.children.length !== b.children.length || unseenParts(a) !== unseenParts(b))) return 0
  if (textOf(a) === textOf(b)) return 1
  const [left, right] = [vocabulary(a), vocabulary(b)]
  const shared = [...left].filter((word) => right.has(word)).length
  return (2 * shared) / (left.size + right.size || 1)
}

/** Whether two blocks differ in their words, and in nothing that a reader could miss among marked words. */
function isMarkable(a: DocElement, b: DocElement): boolean {
  return unseenParts(a) === unseenParts(b) && unwrapped(textOf(a), a) !== unwrapped(textOf(b), b)
}

/** Outside code, where a line ends makes no difference. */
function unwrapped(text: string, { tag }: DocElement): string {
  return tag === 'pre' ? text : text.replaceAll('\n', ' ')
}

/** What a reader could miss among marked words: where links lead, which images show, and which boxes are ticked. */
function unseenParts(node: DocNode): string {
  if (typeof node === 'string') return ''
  const { href = '', src = '', hash = '', task = '', language = '' } = node.attributes
  return href + src + hash + task + language + node.children.map(unseenParts).join('')
}

const vocabularies = new WeakMap<DocElement, Set<string>>()

function vocabulary(node: DocElement): Set<string> {
  const words = (node: DocNode): string[] =>
    typeof node === 'string' ? wordsOf(node).filter((word) => word.trim()) : node.children.flatMap(words)
  const known = vocabularies.get(node) ?? new Set(words(node))
  vocabularies.set(node, known)
  return known
}

/** Equal for elements that read the same, however their paragraphs are wrapped. */
function signature(node: DocElement): string {
  const content = node.children.map((child) => (typeof child === 'string' ? unwrapped(child, node) : signature(child)))
  const { name, value, ...attributes } = node.attributes
  // A list's items become paragraphs when a blank line is put between them.
  return `\0${node.tag === 'p' ? 'div' : node.tag}${JSON.stringify(attributes)}${content.join('')}\0`
}

export function marked(node: DocElement, change: ChangeKind): DocElement {
  return { ...node, attributes: { ...node.attributes, change } }
}

export function withoutBlocks({ block, attributes: { name, ...attributes }, ...node }: DocElement): DocElement {
  const children = node.children.map((child) => (typeof child === 'string' ? child : withoutBlocks(child)))
  return { ...node, attributes, children }
}
