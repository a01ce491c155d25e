import type { DocElement } from '../../../protocol/review/document.ts'
import { factsOf } from '../facts.ts'
import type { OpenRevision } from '../revisions.ts'
import { compareTrees } from './compare.ts'
import './compare.css'
import { markWords } from './words.ts'

export interface Comparison {
  /** The revision that the one on screen is compared with. */
  base: number
  tree: DocElement
  changeCount: number
}

const leastFolded = 3

/** Two revisions as one tree: front matter first if it changed, and long unchanged stretches folded away. */
export function compareRevisions(base: OpenRevision, revision: OpenRevision): Comparison {
  const { children, ...root } = compareTrees(base.document.root, revision.document.root)
  const all = [...frontMatterChange(base, revision), ...(children as DocElement[])]
  const counts = all.map(countChanges)
  const isShown = (index: number): boolean => [index - 1, index, index + 1].some((near) => counts[near])
  const result: DocElement[] = []
  let unchanged: DocElement[] = []
  const flush = (): void => {
    result.push(...(unchanged.length < leastFolded ? unchanged : [fold(unchanged)]))
    unchanged = []
  }
  for (const [index, element] of all.entries()) {
    if (isShown(index)) {
      flush()
      result.push(element)
    } else {
      unchanged.push(element)
    }
  }
  flush()
  return { base: base.number, tree: { ...root, children: result }, changeCount: counts.reduce((a, b) => a + b, 0) }
}

function frontMatterChange(...revisions: OpenRevision[]): DocElement[] {
  const [before, after] = revisions.map(({ payload }) =>
    factsOf(payload)
      .map(([key, value]) => `${key}: ${value}`)
      .join('\n'),
  )
  if (before === after) return []
  const edited = markWords(element('pre', [before ?? '']), element('pre', [after ?? '']))
  return [{ ...edited, attributes: { change: 'edited' } }]
}

function countChanges(node: DocElement | string): number {
  if (typeof node === 'string') return 0
  return node.attributes.change ? 1 : node.children.reduce((sum, child) => sum + countChanges(child), 0)
}

function fold(elements: DocElement[]): DocElement {
  const summary = element('summary', [`${elements.length} unchanged blocks`])
  return { ...element('details', [summary, ...elements]), attributes: { class: 'fold' } }
}

function element(tag: string, children: DocElement['children']): DocElement {
  return { tag, attributes: {}, children, nth: 0, start: 0, end: 0 }
}
