import { entryOf } from '../maps.ts'
import type { PlanDocument, Span } from './document.ts'

const flatTexts = new WeakMap<PlanDocument, string>()

/** The text with each line break as a space, so that rewrapping a paragraph changes nothing. Offsets do not move. */
export function flatText(document: PlanDocument): string {
  return entryOf(flatTexts, document, () => document.text.replaceAll('\n', ' '))
}

/** Each place inside `within` that holds `quote`. Undefined if there are more than `limit`. */
export function occurrences(text: string, quote: string, within: Span, limit: number): Span[] | undefined {
  const region = text.slice(within.start, within.end)
  const spans: Span[] = []
  for (let at = quote ? region.indexOf(quote) : -1; at >= 0; at = region.indexOf(quote, at + 1)) {
    if (spans.length === limit) return undefined
    spans.push({ start: within.start + at, end: within.start + at + quote.length })
  }
  return spans
}

// This matches two letters of a script that puts spaces between words, or the two halves of one character.
const inseparable = /[\w\u00c0-\u06ff]{2}|[\ud800-\udbff]./y

export function splitsWord(text: string, offset: number): boolean {
  inseparable.lastIndex = offset - 1
  return offset > 0 && inseparable.test(text)
}

// A shorter phrase may well be written twice by chance.
export const distinctiveLength = 40
