// Messages and tool calls in the shape that the models' APIs have made common among agents.
import type { Image, ToolItem } from '../protocol/session/model.ts'
import { blocksOf, fieldsOf, isFields, textOf } from './fields.ts'

// Indented JSON grows with the square of its depth.
const maxArgumentDepth = 24

/** The text and the images of a message or a result. */
export function contentOf(content: unknown): { text: string; images?: Image[] } {
  const blocks = blocksOf(content)
  const images = blocks.filter(({ type }) => type === 'image') as Image[]
  const texts = blocks
    .filter(({ type }) => type !== 'image')
    .map(({ type, text }) => (type === 'text' ? textOf(text) : `[${textOf(type) || 'unknown'} block]`))
  return { text: texts.join('\n'), images: images.length ? images : undefined }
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
