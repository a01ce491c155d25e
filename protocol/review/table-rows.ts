// The cells of a table look alike, so the words of a cell and of its neighbours do not tell which row it is in.

import { entryOf } from '../maps.ts'
import { blockAt, type DocBlock, type PlanDocument, type Span } from './document.ts'
import { distinctiveLength } from './text-search.ts'

type TableRow = string[]

interface TableCell {
  text: string
  row: TableRow
  table: TableRow[]
}

/** Whether `found` can be told to stand in the same table row as `span` did. True outside tables. */
export function isSameRow(from: PlanDocument, span: Span, to: PlanDocument, found: Span): boolean {
  const [old, now] = [cellAt(from, span), cellAt(to, found)]
  if (!old || !now || isEqual(old.row, now.row)) return true
  const kept = new Set(now.row)
  const others = old.table.filter((row) => row !== old.row)
  const keepsName = leadingCells(old.row, others).every((text) => text === old.text || kept.has(text))
  if (!keepsName && span.end - span.start < distinctiveLength) return false
  // Another row of the old table may fit the new row as well, unless that one is still there.
  const sharedCells = (row: TableRow): number => row.filter((text) => kept.has(text)).length
  const rivals = others.filter((row) => sharedCells(row) >= Math.max(1, sharedCells(old.row)))
  if (rivals.length === 0) return true
  const remaining = new Set(now.table.filter((row) => row !== now.row).map((row) => row.join('\n')))
  return rivals.every((row) => remaining.has(row.join('\n')))
}

/** The name of a row: as many of its first cells as it takes to tell it from the others. */
function leadingCells(row: TableRow, others: TableRow[]): TableRow {
  const firstDifference = (other: TableRow): number => row.findIndex((text, column) => text !== other[column])
  return row.slice(0, 1 + others.reduce((last, other) => Math.max(last, firstDifference(other)), 0))
}

function isEqual(a: TableRow, b: TableRow): boolean {
  return a.length === b.length && a.every((text, column) => text === b[column])
}

const cellsByDocument = new WeakMap<PlanDocument, Map<DocBlock | undefined, TableCell>>()

function cellAt(document: PlanDocument, { start }: Span): TableCell | undefined {
  const cells = entryOf(cellsByDocument, document, () => cellsOf(document))
  return cells.get(document.blocks[blockAt(document, start)])
}

/** The cells below each table's header. A row's own number is left out, since it passes to the next when it goes. */
function cellsOf({ blocks, text: allText }: PlanDocument): Map<DocBlock | undefined, TableCell> {
  const cells = new Map<DocBlock | undefined, TableCell>()
  let [table, row]: [TableRow[], TableRow] = [[], []]
  for (const [index, block] of blocks.entries()) {
    if (block.element.tag !== 'td') continue
    const before = blocks[index - 1]
    const text = allText.slice(block.start, block.end)
    const startsRow = before?.line !== block.line
    if (before?.element.tag !== 'td') table = []
    if (startsRow) {
      row = []
      table.push(row)
    }
    if (!startsRow || Number(text) !== table.length) row.push(text)
    cells.set(block, { text, row, table })
  }
  return cells
}
