// A suggestion is made on rendered words, and changes the Markdown behind them.
import type { CommentPayload } from './comment.ts'
import { fileAt, type PlanDocument, type Span } from './document.ts'
import { sourceMapOf, sourceOf, spanOfSource } from './source-map.ts'

type Suggestion = NonNullable<CommentPayload['suggestion']>

/** A change to a file's Markdown: `source` stands at the span, and `replacement` takes its place. */
export interface Edit extends Span {
  source: string
  replacement: string
}

/**
 * The Markdown of some words, which never holds half of a link, emphasis or code span. If the words are all the text
 * of one, its markup stays outside, unless `takesMarkup` is set.
 */
function markdownOf(document: PlanDocument, words: Span, takesMarkup = false): Omit<Edit, 'replacement'> {
  let { start, end, file } = sourceOf(document, words)
  const span = { start: words.start, end: Math.min(words.end, file.end) }
  for (const mark of sourceMapOf(document).marks) {
    const overlaps = mark.start < span.end && span.start < mark.end
    const surrounds = mark.start <= span.start && span.end <= mark.end
    const isAll = mark.start === span.start && mark.end === span.end
    if (!overlaps || (surrounds && !(isAll && takesMarkup))) continue
    start = Math.min(start, mark.source.start)
    end = Math.max(end, mark.source.end)
  }
  return { start, end, source: file.source.slice(start, end) }
}

/** The suggestion that a reviewer starts from: the Markdown of the selected words, unchanged. */
export function blankSuggestion(document: PlanDocument, span: Span): Suggestion {
  const { source } = markdownOf(document, span)
  return { replacement: source, source: source === document.text.slice(span.start, span.end) ? undefined : source }
}

/** What a comment's suggestion changes, given the span of its words now. Undefined if the text there has changed. */
export function editOf(document: PlanDocument, span: Span, payload: CommentPayload): Edit | undefined {
  const { suggestion, originalText } = payload
  if (!suggestion) return undefined
  const replacement = suggestion.replacement.replace(/\r\n?/g, '\n').replaceAll('\0', '')
  const whole = markdownOf(document, span)
  const quote = document.text.slice(span.start, span.end)
  const isOnRenderedText = suggestion.source === undefined && quote === originalText
  if (!isOnRenderedText && whole.source !== (suggestion.source ?? originalText)) return undefined
  if (!replacement) {
    // A reviewer who saw only the rendered text did not mean to delete the rest of a link that the words run into.
    const words = spanOfSource(document, fileAt(document, span.start), whole)
    if (isOnRenderedText && words && (words.start < span.start || words.end > span.end)) return undefined
    // Deleting all the words of a link or of emphasis must not leave its markup behind.
    return { ...markdownOf(document, span, true), replacement }
  }
  if (!isOnRenderedText || whole.source === quote) return { ...whole, replacement }

  // Version 0.1 suggested on the rendered text. Only the words that differ are replaced, and only if they are plain.
  const [head, tail] = sharedEnds(quote, replacement)
  const changed = markdownOf(document, { start: span.start + head, end: span.end - tail })
  if (changed.source !== quote.slice(head, quote.length - tail)) return undefined
  const before = whole.source.slice(0, changed.start - whole.start)
  const after = whole.source.slice(changed.end - whole.start)
  return { ...whole, replacement: before + replacement.slice(head, replacement.length - tail) + after }
}

/** How many characters two texts share at their start and at their end. At least one of `old` is left between. */
function sharedEnds(old: string, next: string): [head: number, tail: number] {
  const most = Math.min(old.length - 1, next.length)
  let [head, tail] = [0, 0]
  while (head < most && old[head] === next[head]) head++
  while (head + tail < most && old.at(-1 - tail) === next.at(-1 - tail)) tail++
  // Neither end may cut a character in half.
  if (/[\udc00-\udfff]/.test(old[head] ?? '')) head--
  if (/[\udc00-\udfff]/.test(old[old.length - tail] ?? '')) tail--
  return [head, tail]
}
