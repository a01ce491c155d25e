// Where threads stand in the Markdown files of a revision, for readers who have those files and not the page.
import { escaped, fenced } from '../markdown-text.ts'
import type { LabelledLink } from '../plans/labelled-links.ts'
import { conversationText, replacementText } from './comment-text.ts'
import type { PlanDocument } from './document.ts'
import { linesAround } from './edits.ts'
import type { Placement } from './placement.ts'
import { sourceOf } from './source-map.ts'
import { type Edit, editOf } from './suggestions.ts'
import { quoteOf, type Thread } from './threads.ts'

export interface ThreadInFile extends Thread {
  placement: Placement
  /** The file that the thread is in, if the Plan has several. */
  file?: string
  /** The lines that the thread is on. They count the front matter too. */
  lines?: [first: number, last: number]
  /** The Markdown of those lines, whole. */
  sourceLines?: string
  /** The words that the thread is on now, if they are no longer its quote. */
  currentText?: string
  /** What its suggestion changes, if it has one that still fits the text. */
  edit?: Edit
}

/** `linesAbove` are those of a lone file's front matter, which the document does not hold. */
export function inFile(thread: Thread, placement: Placement, document: PlanDocument, linesAbove: number): ThreadInFile {
  if (placement.kind !== 'placed') return { ...thread, placement }
  const { span, isReworded } = placement
  const { file, ...source } = sourceOf(document, span)
  const edit = thread.first.payload && editOf(document, span, thread.first.payload)
  const { start, end } = linesAround(file.source, edit ?? source)
  const breaksIn = (from: number, to: number): number => file.source.slice(from, to).split('\n').length - 1
  const firstLine = source.lines[0] - breaksIn(start, source.start) + (file.path ? 0 : linesAbove)
  return {
    ...thread,
    placement,
    file: file.path || undefined,
    lines: [firstLine, firstLine + breaksIn(start, end)],
    sourceLines: file.source.slice(start, end),
    currentText: isReworded ? document.text.slice(span.start, span.end) : undefined,
    edit,
  }
}

/** The blocks of Markdown that show the words that a thread is on, and then all that was said in it. */
export function threadBlocks(thread: ThreadInFile, links: LabelledLink[]): string[] {
  const { sourceLines = '', currentText, edit } = thread
  const quote = quoteOf(thread)
  if (edit) {
    const source = edit.source === sourceLines ? undefined : edit.source
    const suggestion = replacementText({ source, replacement: edit.replacement })
    return [`On the source:\n\n${fenced(sourceLines)}`, conversationText(thread, links, suggestion)]
  }
  // A quote is of the rendered text, so it may be of no use for finding the place in the file.
  const isInSource = !sourceLines || sourceLines.includes(currentText ?? quote)
  const blocks = [
    quote && `On the text:\n\n${fenced(quote)}`,
    currentText && `which now reads:\n\n${fenced(currentText)}`,
    !isInSource && `In the source:\n\n${fenced(sourceLines)}`,
    conversationText(thread, links),
  ]
  return blocks.flatMap((block) => block || [])
}

export function placeText({ first, file, lines, placement }: ThreadInFile): string {
  if (!first.payload) return 'Unreadable'
  if (!lines) return placement.kind === 'outdated' ? 'Outdated: its text was not found' : 'Whole Plan'
  const range = lines[0] === lines[1] ? `Line ${lines[0]}` : `Lines ${lines[0]}-${lines[1]}`
  return file ? `${escaped(file)}, ${range.toLowerCase()}` : range
}
