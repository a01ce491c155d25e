import type { Item } from '../../protocol/session/model.ts'

/** Every text that an item shows when it is open, in order. The element of each has its index as `data-text`. */
export function textsOf(item: Item): string[] {
  if (item.kind === 'unknown') return [item.type]
  if (item.kind !== 'tool') return [item.text]
  return [`${item.name} ${item.subject}`, item.diff ?? '', ...item.input.map(({ value }) => value), item.output ?? '']
}

export function isMarkdown({ kind }: Item): boolean {
  return kind === 'assistant' || kind === 'thinking' || kind === 'branch_summary' || kind === 'compaction'
}

/** The start of an item, on one line. */
export function excerptOf(item: Item, length: number): string {
  const characters = [
    ...(textsOf(item)[0] ?? '')
      .slice(0, length * 4)
      .replace(/\s+/g, ' ')
      .trim(),
  ]
  return characters.slice(0, length).join('') + (characters.length > length ? '…' : '') || item.speaker
}
