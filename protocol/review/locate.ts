import { lastWhere } from '../binary-search.ts'
import { entryOf } from '../maps.ts'
import type { CommentPayload } from './comment.ts'
import { blockAt, type DocBlock, type DocElement, type PlanDocument, type Span } from './document.ts'
import { flatText, occurrences } from './text-search.ts'

// These bound the work for one comment. Past this many repeats, only those near the comment's block are weighed.
const maxRepeats = 256
const nearbyGroups = 8

/** The words that a comment is on, in the revision that its author saw. Undefined if that cannot be told. */
export function locate(document: PlanDocument, payload: CommentPayload): Span | undefined {
  return document.locate ? document.locate(payload) : locateInText(document, payload)
}

export function locateInText(document: PlanDocument, payload: CommentPayload): Span | undefined {
  const { originalText: quote = '', position, anchor } = payload
  if (!quote.trim()) return undefined
  if (position && document.text.slice(position.start, position.end) === quote) {
    return { start: position.start, end: position.end }
  }
  // A selection that began with a space has its offsets that much earlier.
  const lead = quote.length - quote.trimStart().length
  const hints = anchor ?? {}
  const candidates = findQuote(document, quote.trim()) ?? findNearHints(document, quote.trim(), lead, hints)
  if (candidates.length <= 1) return candidates[0]
  const firstInGroup = new Map<number, number>()
  const scored = candidates.map((span) => ({ span, score: hintScore(document, span, lead, hints, firstInGroup) }))
  const [best, second] = scored.sort((a, b) => b.score - a.score)
  return best && second && best.score > second.score ? best.span : undefined
}

/** Each place that holds the quote. Undefined if there are too many. */
function findQuote(document: PlanDocument, quote: string): Span[] | undefined {
  const everywhere = { start: 0, end: document.text.length }
  const exact = occurrences(flatText(document), quote.replaceAll('\n', ' '), everywhere, maxRepeats)
  if (exact?.length !== 0) return exact
  // RunWield's page puts other white space between blocks and cells, and its quotes may include list markers.
  const { text, offsets } = withoutSpace(document)
  for (const form of [quote, quote.replace(/^[ \t]*(?:[•◦▪]|\d+\.)/gm, '')]) {
    const spans = occurrences(text, form.replace(/\s/g, ''), everywhere, maxRepeats)
    if (spans?.length === 0) continue
    return spans?.map(({ start, end }) => ({ start: offsets[start] ?? 0, end: (offsets[end - 1] ?? 0) + 1 }))
  }
  return []
}

function findNearHints(document: PlanDocument, quote: string, lead: number, { blockId, startMeta }: Hints): Span[] {
  if (!blockId) return []
  const { blocks, text } = document
  const group = groupOf(blockId)
  const firstFrom = (wanted: number): DocBlock | undefined =>
    blocks[lastWhere(blocks, ({ group }) => group < wanted) + 1]
  const find = (start = text.length, end = text.length): Span[] | undefined =>
    occurrences(flatText(document), quote.replaceAll('\n', ' '), { start, end }, maxRepeats)
  const nearby = find(firstFrom(group - nearbyGroups)?.start, firstFrom(group + nearbyGroups)?.start)
  const block = firstFrom(group)
  if (nearby || !block || block.element.tag !== startMeta?.parentTagName.toLowerCase()) return nearby ?? []
  const start = block.start + startMeta.textOffset + lead
  return find(start, start + quote.length) ?? []
}

function groupOf(blockId: string): number {
  return Number(blockId.slice('block-'.length))
}

const bareTexts = new WeakMap<PlanDocument, { text: string; offsets: number[] }>()

function withoutSpace(document: PlanDocument): { text: string; offsets: number[] } {
  return entryOf(bareTexts, document, () => ({
    text: document.text.replace(/\s/g, ''),
    offsets: Array.from(document.text.matchAll(/\S/g), (match) => match.index),
  }))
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
    const distance = Math.abs(block.group - groupOf(blockId))
    score += distance === 0 ? 5 : 1 / (1 + distance) || 0
  }
  // `startOffset` points to the first occurrence in the block, whichever was selected, and may count a list marker.
  const first = entryOf(firstInGroup, block.group, () => offset)
  if (startOffset !== undefined && Math.abs(first - startOffset) <= 3) score += 1
  if (startMeta) {
    const around = elementsAround(block.element, span.start)
    const tag = startMeta.parentTagName.toLowerCase()
    // RunWield's page puts the text of a list item in a SPAN.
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

const childElements = new WeakMap<DocElement, DocElement[]>()

function elementsAround(element: DocElement, offset: number): DocElement[] {
  const children = entryOf(childElements, element, () => element.children.filter((child) => typeof child !== 'string'))
  const inner = children[lastWhere(children, ({ end }) => end <= offset) + 1]
  return inner && inner.start <= offset ? [element, ...elementsAround(inner, offset)] : [element]
}
