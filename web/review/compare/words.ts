import type { DocElement, DocNode } from '../../../protocol/review/document.ts'
import { differences } from './differences.ts'

interface Edit {
  /** Where the words that were put in start and end, within the newer block's text. */
  start: number
  end: number
  removed: string
}

const segmenter = new Intl.Segmenter(undefined, { granularity: 'word' })

/** Words, spaces and marks. Chinese, Japanese and Thai put no space between words. */
export function wordsOf(text: string): string[] {
  // The segmenter is slow, the more so on a long text, so it gets only what a pattern cannot split.
  if (!/\P{ASCII}/u.test(text)) return text.match(/\w+|\W/g) ?? []
  const runs = text.match(/\s|\S{1,200}/gu) ?? []
  if (runs.length > 1) return runs.flatMap(wordsOf)
  return Array.from(segmenter.segment(text), ({ segment }) => segment)
}

export function textOf(node: DocNode): string {
  return typeof node === 'string' ? node : node.children.map(textOf).join('')
}

/** An element that is part of no document. */
export function element(tag: string, children: DocNode[], attributes: Record<string, string> = {}): DocElement {
  return { tag, attributes, children, nth: 0, start: 0, end: 0 }
}

/** The newer block, with its new words in `ins` and the words that they replaced in `del`. */
export function markWords(older: DocElement, newer: DocElement): DocElement {
  const edits = editsBetween(textOf(older), textOf(newer), newer.tag === 'pre').reverse()
  const wrap = (tag: string, text: string): DocNode[] => (text ? [element(tag, [text])] : [])
  let offset = 0

  const markText = (text: string): DocNode[] => {
    const [base, limit] = [offset, offset + text.length]
    const take = (end: number): string => {
      const start = offset
      offset = Math.max(start, end)
      return text.slice(start - base, offset - base)
    }
    const nodes: DocNode[] = []
    for (let edit = edits.at(-1); edit && edit.start < limit; edit = edits.at(-1)) {
      nodes.push(take(edit.start), ...wrap('del', edit.removed), ...wrap('ins', take(Math.min(edit.end, limit))))
      edit.removed = ''
      // The edit goes on in the next run of text.
      if (edit.end > limit) break
      edits.pop()
    }
    return [...nodes, take(limit)].filter(Boolean)
  }
  const markIn = (parent: DocElement): DocElement => ({
    ...parent,
    children: parent.children.flatMap((child) => (typeof child === 'string' ? markText(child) : [markIn(child)])),
  })

  const result = markIn(newer)
  return { ...result, children: [...result.children, ...edits.flatMap(({ removed }) => wrap('del', removed))] }
}

function editsBetween(older: string, newer: string, keepsLines: boolean): Edit[] {
  const [before, after] = [wordsOf(older), wordsOf(newer)]
  const comparable = (word: string): string => (word === '\n' && !keepsLines ? ' ' : word)
  const edits: Edit[] = []
  let [offset, between] = [0, '']
  for (const { isSame, from, to } of differences(before.map(comparable), after.map(comparable))) {
    const text = after.slice(...to).join('')
    const [start, end] = [offset, offset + text.length]
    offset = end
    if (isSame) {
      between = text
      continue
    }
    const removed = before.slice(...from).join('')
    const last = edits.at(-1)
    // A rewritten phrase reads better whole than word by word.
    if (last && between === ' ') Object.assign(last, { end, removed: `${last.removed} ${removed}` })
    else edits.push({ start, end, removed })
  }
  return edits
}
