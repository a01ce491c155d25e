import type { CommentPayload } from './comment.ts'
import { blockAt, type DocElement, type PlanDocument, type Span } from './document.ts'
import { flatText, occurrences } from './text-search.ts'

/** The words that a comment is on, in the revision that its author saw. Undefined if that cannot be told. */
export function locate(document: PlanDocument, payload: CommentPayload): Span | undefined {
  const { originalText: quote = '', position, anchor } = payload
  if (!quote.trim()) return undefined
  if (position && document.text.slice(position.start, position.end) === quote) {
    return { start: position.start, end: position.end }
  }
  const candidates = findQuote(document, quote.trim())
  if (candidates.length <= 1) return candidates[0]
  // A selection that began with a space has its offsets that much earlier.
  const lead = quote.length - quote.trimStart().length
  const hints = anchor ?? {}
  const firstInGroup = new Map<number, number>()
  const scored = candidates.map((span) => ({ span, score: hintScore(document, span, lead, hints, firstInGroup) }))
  const [best, second] = scored.sort((a, b) => b.score - a.score)
  return best && second && best.score > second.score ? best.span : undefined
}

function findQuote(document: PlanDocument, quote: string): Span[] {
  const flat = flatText(document)
  const starts = occurrences(flat, quote.replaceAll('\n', ' '))
  if (starts.length > 0) return starts.map((start) => ({ start, end: start + quote.length }))
  // Another page puts other space between blocks and cells, and may take list markers along.
  const { text, offsets } = withoutSpace(document)
  for (const form of [quote, quote.replace(/^\s*(?:[•◦▪]|\d+\.)/gm, '')]) {
    const bare = form.replace(/\s/g, '')
    const spans = occurrences(text, bare).map((at) => ({
      start: offsets[at] ?? 0,
      end: (offsets[at + bare.length - 1] ?? 0) + 1,
    }))
    if (spans.length > 0) return spans
  }
  return []
}

const bareTexts = new WeakMap<PlanDocument, { text: string; offsets: number[] }>()

function withoutSpace(document: PlanDocument): { text: string; offsets: number[] } {
  const bare = bareTexts.get(document) ?? {
    text: document.text.replace(/\s/g, ''),
    offsets: Array.from(document.text.matchAll(/\S/g), (match) => match.index),
  }
  bareTexts.set(document, bare)
  return bare
}

type Hints = NonNullable<CommentPayload['anchor']>

/** How well one occurrence fits what RunWield's page recorded. Its DOM is not ours, so each hint only adds weight. */
function hintScore(
  document: PlanDocument,
  span: Span,
  lead: number,
  hints: Hints,
  firstInGroup: Map<number, number>,
): number {
  const block = document.blocks[blockAt(document, span.start)]
  if (!block) return 0
  const { blockId, startOffset, startMeta, prefix, suffix } = hints
  const offset = span.start - lead - block.start
  let score = 0

  if (blockId) {
    const distance = Math.abs(block.group - Number(blockId.slice('block-'.length)))
    score += distance === 0 ? 5 : 1 / (1 + distance) || 0
  }
  // `startOffset` is of the block's first occurrence, whichever was selected, and may count a list marker.
  const first = firstInGroup.get(block.group) ?? offset
  firstInGroup.set(block.group, first)
  if (startOffset !== undefined && Math.abs(first - startOffset) <= 3) score += 1
  if (startMeta) {
    const around = elementsAround(block.element, span.start)
    const tag = startMeta.parentTagName.toLowerCase()
    // The text of a list item is in a SPAN there.
    const parent = around.findLast((element) => element.tag === tag) ?? (tag === 'span' ? block.element : undefined)
    if (parent && span.start - lead - parent.start === startMeta.textOffset) score += 6
    if (parent?.tag === tag && parent.nth === startMeta.parentIndex) score += 2
  } else if (startOffset !== undefined) {
    score += 1 / (2 + Math.abs(offset - startOffset))
  }
  const flat = flatText(document)
  if (prefix && flat.endsWith(prefix.replaceAll('\n', ' '), span.start - lead)) score += 4
  if (suffix && flat.startsWith(suffix.replaceAll('\n', ' '), span.end)) score += 4
  return score
}

function elementsAround(element: DocElement, offset: number): DocElement[] {
  const inner = element.children.find(
    (child): child is DocElement => typeof child !== 'string' && child.start <= offset && offset < child.end,
  )
  return inner ? [element, ...elementsAround(inner, offset)] : [element]
}
