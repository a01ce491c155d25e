// Messages and tool calls in the shape that the models' APIs have made common among agents.
import type { Image, Item, ToolItem } from '../protocol/session/model.ts'
import { blocksOf, type Fields, fieldsOf, isFields, textOf } from './fields.ts'

export type ItemPlace = Pick<Item, 'id' | 'segment' | 'time' | 'speaker' | 'abandoned'>

/** The speaker of what the person typed. */
export const user = 'User'

// Indented JSON grows with the square of its depth.
const maxArgumentDepth = 24

/** The text and the images of a message or a result. */
export function contentOf(content: unknown): { text: string; images?: Image[] } {
  const blocks = blocksOf(content)
  const images = blocks.filter(({ type }) => type === 'image').map(imageOf)
  const texts = blocks
    .filter(({ type }) => type !== 'image')
    .map(({ type, text }) => (type === 'text' ? textOf(text) : `[${textOf(type) || 'unknown'} block]`))
  return { text: texts.join('\n'), images: images.length ? images : undefined }
}

/** The image is checked only if it is to be shared. */
function imageOf({ source, mimeType = fieldsOf(source).media_type, data = fieldsOf(source).data }: Fields): Image {
  return { mimeType, data } as Image
}

/** The summary of a compaction starts with a line of the vendor's instructions to the model. */
export function withoutPreamble(summary: string): string {
  return summary.slice(summary.indexOf('\n') + 1).trim()
}

export function markedLines(mark: '+' | '-', text: string): string {
  return text && mark + text.replaceAll('\n', `\n${mark}`)
}

/** A diff made from an edit's arguments, which is shown unless the result has the tool's own. */
export function diffOfEdits(edits: Fields[]): string | undefined {
  const hunks = edits
    .filter(({ oldText }) => typeof oldText === 'string')
    .map(({ oldText, newText }) => [markedLines('-', textOf(oldText)), markedLines('+', textOf(newText))])
  return hunks.map((hunk) => hunk.filter(Boolean).join('\n')).join('\n…\n') || undefined
}

export function callOf(name: unknown, values: unknown): Pick<ToolItem, 'kind' | 'name' | 'subject' | 'input'> {
  const fields = isFields(values) ? values : { arguments: values ?? undefined }
  const input = Object.entries(fields).flatMap(([name, raw]) => {
    const value = printable(raw, 0)
    return value === undefined
      ? []
      : { name, value: typeof value === 'string' ? value : JSON.stringify(value, null, 2) }
  })
  return { kind: 'tool', name: textOf(name), subject: '', input }
}

/** Cuts off what is nested too deeply. An image becomes a `data:` URL, which is left out like any other. */
function printable(value: unknown, depth: number): unknown {
  if (typeof value !== 'object' || value === null) return value
  if (depth > maxArgumentDepth) return '[nested too deeply]'
  if (Array.isArray(value)) return value.map((each) => printable(each, depth + 1))
  const { type, source, data = fieldsOf(source).data } = fieldsOf(value)
  if (type === 'image' && typeof data === 'string') return `data:image/unknown;base64,${data}`
  return Object.fromEntries(Object.entries(value).map(([name, each]) => [name, printable(each, depth + 1)]))
}
