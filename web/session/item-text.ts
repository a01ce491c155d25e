import type { Item } from '../../protocol/session/model.ts'

/** Every text that an item shows when it is open. */
export function textsOf(item: Item): string[] {
  if (item.kind === 'unknown') return [item.type]
  if (item.kind !== 'tool') return [item.text]
  return [`${item.name} ${item.subject}`, ...item.input.map(({ value }) => value), item.diff ?? '', item.output ?? '']
}

/** Its start, on one line. */
export function excerptOf(item: Item, length: number): string {
  const characters = [
    ...(textsOf(item)[0] ?? '')
      .slice(0, length * 4)
      .replace(/\s+/g, ' ')
      .trim(),
  ]
  return characters.slice(0, length).join('') + (characters.length > length ? '…' : '') || item.speaker
}
