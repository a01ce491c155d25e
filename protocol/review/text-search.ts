import type { PlanDocument, Span } from './document.ts'

const flatTexts = new WeakMap<PlanDocument, string>()

/** The text with each line break as a space, so that rewrapping a paragraph changes nothing. Offsets stay. */
export function flatText(document: PlanDocument): string {
  const flat = flatTexts.get(document) ?? document.text.replaceAll('\n', ' ')
  flatTexts.set(document, flat)
  return flat
}

/** Where `quote` starts, each time that it lies wholly inside `within`. */
export function occurrences(text: string, quote: string, within: Span = { start: 0, end: text.length }): number[] {
  const region = text.slice(within.start, within.end)
  const starts: number[] = []
  if (!quote) return starts
  for (let at = region.indexOf(quote); at >= 0; at = region.indexOf(quote, at + 1)) starts.push(within.start + at)
  return starts
}
