import './compare.css'
import { counted } from '../../../protocol/counted.ts'
import type { PlanPayload } from '../../../protocol/plans/payload.ts'
import type { DocElement, DocFile, DocNode, PlanDocument } from '../../../protocol/review/document.ts'
import { factsOf } from '../facts.ts'
import type { OpenRevision } from '../revisions.ts'
import { compareTrees, marked, withoutBlocks } from './compare.ts'
import { differences } from './differences.ts'
import { element, markWords } from './words.ts'

export interface RevisionComparison {
  /** The revision that the one on screen is compared with. */
  base: number
  tree: DocElement
  changeCount: number
}

const leastFolded = 3

/** Two revisions as one tree: front matter first if it changed, and long unchanged stretches folded away. */
export function compareRevisions(base: OpenRevision, revision: OpenRevision): RevisionComparison {
  const [older, newer] = [filesOf(base.document), filesOf(revision.document)]
  const facts = frontMatterChange(base.payload, revision.payload)
  const [[oldFile], [newFile]] = [older, newer]
  const isLone = oldFile && newFile && !oldFile.path && !newFile.path
  const children = isLone
    ? withFolds([...facts, ...compareFile(oldFile, newFile)])
    : [...facts, ...compareFiles(older, newer)]
  const tree = { ...revision.document.root, children }
  return { base: base.number, tree, changeCount: countChanges(tree) }
}

interface ShownFile extends DocFile {
  element: DocElement
}

function filesOf({ files, root }: PlanDocument): ShownFile[] {
  return files.map((file, index) => ({ ...file, element: file.path ? (root.children[index] as DocElement) : root }))
}

/** Each file is compared with the one of its name, or with one that has gone and had the same text. */
function compareFiles(older: ShownFile[], newer: ShownFile[]): DocElement[] {
  const unpaired = new Set(older.filter((old) => !newer.some(({ path }) => path === old.path)))
  const labelled = ({ element }: ShownFile, label: string, children = element.children): DocElement => ({
    ...element,
    attributes: { ...element.attributes, label },
    children,
  })
  const sections = newer.map((file) => {
    const same = older.find(({ path }) => path === file.path)
    // A lone file has no name, and is taken for the first of several.
    const old = same ?? [...unpaired].find(({ path, source }) => source === file.source || !path || !file.path)
    if (!old) return marked(labelled(file, 'added'), 'added')
    unpaired.delete(old)
    const blocks = compareFile(old, file)
    const count = countChanges(element('div', blocks))
    const label = count > 0 ? counted(count, 'change') : 'unchanged'
    const isRenamed = !same && old.path && file.path
    if (isRenamed) blocks.unshift(element('p', [`Renamed from ${old.path}.`], { class: 'hint', change: 'edited' }))
    return labelled(file, isRenamed ? 'renamed' : label, withFolds(blocks))
  })
  return [...sections, ...[...unpaired].map((file) => marked(withoutBlocks(labelled(file, 'removed')), 'removed'))]
}

function compareFile(older: ShownFile, newer: ShownFile): DocElement[] {
  const blocks = compareTrees(older.element, newer.element).children as DocElement[]
  return blocks.some(countChanges) ? blocks : [...sourceChanges(older.source, newer.source), ...blocks]
}

function withFolds(all: DocElement[]): DocElement[] {
  const counts = all.map(countChanges)
  const result: DocElement[] = []
  let unchanged: DocElement[] = []
  for (const [index, block] of all.entries()) {
    // The block before a change and the one after it stay in sight.
    if (counts[index - 1] || counts[index] || counts[index + 1]) {
      result.push(...folded(unchanged), block)
      unchanged = []
    } else {
      unchanged.push(block)
    }
  }
  return [...result, ...folded(unchanged)]
}

// wld rewrites these at a push, whatever else changed.
const timesOfWld = ['createdAt', 'updatedAt']

/** The keys whose values differ, in whichever order they stand. */
function frontMatterChange(older: PlanPayload, newer: PlanPayload): DocElement[] {
  const [before, after] = [new Map(factsOf(older)), new Map(factsOf(newer))]
  const ignored = 'planId' in older.metadata || 'planId' in newer.metadata ? timesOfWld : []
  const keys = [...new Set([...after.keys(), ...before.keys()])]
  const changed = keys.filter((key) => before.get(key) !== after.get(key) && !ignored.includes(key))
  const lines = (facts: Map<string, string>): string[] =>
    changed.flatMap((key) => (facts.has(key) ? `${key}: ${facts.get(key)}` : []))
  return changed.length > 0 ? [editedLines(lines(before), lines(after))] : []
}

/** The changed lines of two texts that look the same once rendered, as when a list's typed numbers were corrected. */
function sourceChanges(older: string, newer: string): DocElement[] {
  if (older.replace(/\s+/g, '') === newer.replace(/\s+/g, '')) return []
  const [before, after] = [older.trim().split(/\r?\n/), newer.trim().split(/\r?\n/)]
  const changes = differences(before, after).filter(({ isSame }) => !isSame)
  return [
    element('p', ['Only the Markdown source changed. Both revisions look the same.'], { class: 'hint' }),
    ...changes.map(({ from, to }) => editedLines(before.slice(...from), after.slice(...to))),
  ]
}

function editedLines(before: string[], after: string[]): DocElement {
  return markWords(element('pre', [before.join('\n')]), element('pre', [after.join('\n')], { change: 'edited' }))
}

function countChanges(node: DocNode): number {
  if (typeof node === 'string') return 0
  return node.attributes.change ? 1 : node.children.reduce((sum, child) => sum + countChanges(child), 0)
}

function folded(blocks: DocElement[]): DocElement[] {
  const summary = element('summary', [`${blocks.length} unchanged blocks`])
  return blocks.length < leastFolded ? blocks : [element('details', [summary, ...blocks], { class: 'fold' })]
}
