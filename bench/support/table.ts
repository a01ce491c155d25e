import { type Figure, isMet, type Row, ratioOf } from './row.ts'

const heading = ['Work', 'Yardstick', 'Result', 'Ratio', 'Target', 'Outcome']
const numbers = new Intl.NumberFormat('en', { maximumSignificantDigits: 3 })

/** Markdown that also reads well in a terminal. */
export function formatTable(rows: Row[]): string {
  const body = rows.map(cellsOf)
  const widths = heading.map((title, column) => Math.max(title.length, ...body.map((row) => row[column]?.length ?? 0)))
  return [heading, widths.map((width) => '-'.repeat(width)), ...body]
    .map((cells) => `| ${cells.map((cell, column) => cell.padEnd(widths[column] ?? 0)).join(' | ')} |`)
    .join('\n')
}

function cellsOf(row: Row): string[] {
  const { work, result, yardstick, target } = row
  const ratio = ratioOf(row)
  const bound = (value: number): string => (yardstick ? numbers.format(value) : formatFigure({ ...result, value }))
  return [
    work,
    yardstick ? `${yardstick.name}: ${formatFigure({ ...result, value: yardstick.value })}` : '',
    formatFigure(result),
    ratio === undefined ? '' : numbers.format(ratio),
    !target ? '' : 'atLeast' in target ? `≥ ${bound(target.atLeast)}` : `≤ ${bound(target.atMost)}`,
    !target ? '' : isMet(row) ? 'met' : 'MISSED',
  ]
}

function formatFigure({ value, unit }: Figure): string {
  return `${numbers.format(value)}${unit.startsWith('/') ? '' : ' '}${unit}`
}
