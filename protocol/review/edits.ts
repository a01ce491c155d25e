// Makes suggested edits in a file's text, and tells whether a later text has made one.
import { diffArrays } from 'diff'
import type { Span } from './document.ts'
import type { Edit } from './suggestions.ts'

/**
 * Makes edits that do not overlap, and whose offsets count in `normalized(text)`. Every other character stays as it
 * is, byte order mark and line ends included, and new lines end as the line that they are put into.
 */
export function withEdits(text: string, edits: Omit<Edit, 'source'>[]): string {
  let [at, counted] = [text.startsWith('\ufeff') ? 1 : 0, 0]
  const advanceTo = (offset: number): number => {
    for (; counted < offset; counted++) at += text.startsWith('\r\n', at) ? 2 : 1
    return at
  }
  let [result, copied] = ['', 0]
  for (const { start, end, replacement } of edits.toSorted((a, b) => a.start - b.start)) {
    const from = advanceTo(start)
    const [lineEnd = '\n'] = /\r\n?|\n/.exec(text.slice(from)) ?? /\r\n?|\n/.exec(text) ?? []
    result += text.slice(copied, from) + replacement.replaceAll('\n', lineEnd)
    copied = advanceTo(end)
  }
  return result + text.slice(copied)
}

/** The whole lines that a span touches, without the last line feed. */
export function linesAround(text: string, { start, end }: Span): Span {
  const lineEnd = text.indexOf('\n', Math.max(start, end - 1) + Number(text[end - 1] === '\n'))
  return { start: start === 0 ? 0 : text.lastIndexOf('\n', start - 1) + 1, end: lineEnd < 0 ? text.length : lineEnd }
}

// Other edits nearby can match a few of this one's words by chance, which hides that much of it.
const leastShare = 0.75
// Comparing takes time in the square of the number of changed words.
const maxEditLength = 2000

/** Whether `later` has made an edit of `before`: making it brings `before` closer to `later` by the edit's own size. */
export function isMadeIn(later: string, before: string, edit: Edit): boolean {
  const [from, to] = stretchesAround(before, later, edit)
  const [old, next] = [before.slice(from.start, from.end), later.slice(to.start, to.end)]
  if (old === next || !next.includes(edit.replacement)) return false
  const edited = before.slice(from.start, edit.start) + edit.replacement + before.slice(edit.end, from.end)
  const size = distance(old, edited)
  return size > 0 && distance(old, next) - distance(edited, next) >= size * leastShare
}

/** How many words must be removed or added. It is NaN, which passes no comparison, if there are too many. */
function distance(from: string, to: string): number {
  const wordsOf = (text: string): string[] => text.match(/(?:\w+|.) */gsu) ?? []
  const changes = diffArrays(wordsOf(from), wordsOf(to), { maxEditLength })
  return changes?.reduce((sum, { added, removed, count }) => sum + (added || removed ? count : 0), 0) ?? Number.NaN
}

/** The stretch of each text between the nearest lines, above and below the span, that both texts have exactly once. */
function stretchesAround(before: string, later: string, span: Span): [before: Span, later: Span] {
  const [old, next] = [uniqueLines(before), uniqueLines(later)]
  const shared = [...old].flatMap(([line, start]) => {
    const laterStart = next.get(line) ?? -1
    return start >= 0 && laterStart >= 0 ? [{ start, end: start + line.length, laterStart }] : []
  })
  const above = shared.findLast(({ end }) => end < span.start) ?? { start: 0, laterStart: 0 }
  const below = shared.find(({ start, laterStart }) => start > span.end && laterStart >= above.laterStart)
  return [
    { start: above.start, end: below?.start ?? before.length },
    { start: above.laterStart, end: below?.laterStart ?? later.length },
  ]
}

/** Where each line starts, or -1 if the text has it more than once. */
function uniqueLines(text: string): Map<string, number> {
  const starts = new Map<string, number>()
  for (const { 0: line, index } of text.matchAll(/[^\n]+/g)) starts.set(line, starts.has(line) ? -1 : index)
  return starts
}
