// A secret's name in the heading of a table or CSV marks the values down its column.
import { gradeTakenBy, type SecretName } from './names.ts'
import type { TextRange } from './printing.ts'
import type { Grade } from './values.ts'

// Each pattern finds the cells of a line. The first that makes labels of the heading is used for the rows.
const cellPatterns = [
  /(?<=(?:^|\s)[|│] |^(?![|│]))(?:(?!\s[|│](?:\s|$)).)+/g,
  /[^|│]+/g,
  /(?<=^|\t)[^\t]*/g,
  /(?<=^|,)(?:"(?:[^"]|"")*"|[^,]*)/g,
  /(?<=^|;)(?:"(?:[^"]|"")*"|[^;]*)/g,
  /\S+(?: \S+)*/g,
]
const label = /^[*`"]{0,2}(?:[\p{L}#][\p{L}\w ()./-]{0,40})?[*`"]{0,2}$/u
const maxLineLength = 2000

export interface Cell extends TextRange {
  name: string
  takes: Grade
}

export function* cellsUnder(text: string, names: SecretName[]): Generator<Cell> {
  const lines = /.*\n?/y
  const nextLine = (): string => lines.exec(text)?.[0] ?? ''
  for (const { start } of names) {
    if (start < lines.lastIndex) continue
    lines.lastIndex = text.lastIndexOf('\n', start) + 1
    const heading = nextLine()
    // Code has a space after each comma, and CSV has none.
    if (heading.length > maxLineLength || /, |[,;]$/m.test(heading)) continue
    const labelsBy = (pattern: RegExp): string[] => cellsOf(heading, pattern).map((cell) => cell[0].trim())
    const pattern = cellPatterns.find((each) => {
      const labels = labelsBy(each)
      return labels.filter(Boolean).length > 1 && labels.every((cell) => label.test(cell))
    })
    // A table that is drawn with bars has a rule below its heading.
    if (!pattern || (/[|│]/.test(heading) && !/^\W*[-─]{2}/.test(text.slice(lines.lastIndex, lines.lastIndex + 20))))
      continue
    const labels = labelsBy(pattern)
    for (let at = lines.lastIndex, row = nextLine(); row; at = lines.lastIndex, row = nextLine()) {
      if (/^[\s|+:=─-╿-]+$/.test(row) && row.trim()) continue
      const cells = row.length > maxLineLength ? [] : cellsOf(row, pattern)
      // A number in the first column was taken for a line number, so the columns are counted from the right.
      const shift = labels.length - cells.length
      if (!row.trim() || (shift !== 0 && shift !== 1)) {
        lines.lastIndex = at
        break
      }
      for (const [column, { 0: cell, index }] of cells.entries()) {
        const name = labels[column + shift]?.replace(/[*`"]/g, '') ?? ''
        const takes = gradeTakenBy(name)
        const [, lead = '', , value = ''] = /^(\s*(["`]|\*\*|))(.*?)\2$/.exec(cell.trimEnd()) ?? []
        const start = at + index + lead.length
        const isSure = shift === 0 && /pass/i.test(name) && !value.includes(' ')
        if (takes)
          yield { start, end: start + value.length, name, takes: takes === 'plain' && !isSure ? 'mixed' : takes }
      }
    }
  }
}

function cellsOf(line: string, pattern: RegExp): RegExpExecArray[] {
  return [...line.replace(/\n$/, '').matchAll(pattern)]
}
