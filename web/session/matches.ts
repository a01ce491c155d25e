import { parseDocument } from '../../protocol/review/document.ts'
import type { Item } from '../../protocol/session/model.ts'
import { isMarkdown, textsOf } from './item-text.ts'

export interface Match {
  itemId: string
  /** An index into the item's `textsOf`. */
  textIndex: number
  /** The offset in that text as it is shown, which for Markdown is the text without its markup. */
  start: number
}

/** A search stops here, so that one letter in a huge Session does not fill the memory. */
export const maxMatches = 100_000

/** Finds these words in any letter case, however they are spaced or wrapped. */
export function patternOf(query: string): RegExp {
  const escaped = query.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&')
  return new RegExp(escaped.replace(/(?<=\S)\s+(?=\S)/g, '\\s+'), 'giu')
}

const renderedTexts = new WeakMap<Item, string[]>()

function shownTextsOf(item: Item): string[] {
  if (!isMarkdown(item)) return textsOf(item)
  const texts = renderedTexts.get(item) ?? textsOf(item).map((source) => parseDocument(source).text)
  renderedTexts.set(item, texts)
  return texts
}

const maxBlockingMs = 40

/** Every match, in reading order. The first search parses all the Markdown, so it pauses to let the page respond. */
export async function findMatches(items: Item[], pattern: RegExp, signal?: AbortSignal): Promise<Match[]> {
  const matches: Match[] = []
  let resumedAt = performance.now()
  for (const item of items) {
    for (const [textIndex, text] of shownTextsOf(item).entries()) {
      for (const { index } of text.matchAll(pattern)) {
        if (matches.push({ itemId: item.id, textIndex, start: index }) === maxMatches) return matches
      }
    }
    if (performance.now() - resumedAt < maxBlockingMs) continue
    await new Promise((resume) => setTimeout(resume))
    if (signal?.aborted) break
    resumedAt = performance.now()
  }
  return matches
}
