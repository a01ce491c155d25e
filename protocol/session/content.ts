import * as v from 'valibot'
import { blocksOf, type Fields, fieldsOf, isFields } from './fields.ts'
import { type Header, Image, type ToolItem } from './model.ts'

export interface Redactor {
  /** `key` is the name that the text is the value of, if it has one. */
  redact(text: string, key?: string): string
  readonly redacted: Header['redacted']
}

export interface Included {
  images?: boolean
  systemPrompts?: boolean
}

// Indented JSON grows with the square of its depth.
const maxArgumentDepth = 24
const maxLineLength = 160
const subjectKeys = ['command', 'path', 'file_path', 'pattern', 'query', 'url']

/** The one way from a value of the export to a text of the model. Nothing is cut or joined before it is redacted. */
export class Content {
  readonly leftOut: Header['leftOut'] = { images: 0, systemPrompts: 0 }
  readonly included: Included
  readonly #redactor: Redactor

  constructor(redactor: Redactor, included: Included) {
    this.#redactor = redactor
    this.included = included
  }

  text(value: unknown, key?: string): string {
    if (typeof value !== 'string') return ''
    return this.#redactor.redact(this.included.images ? value : this.#withoutImages(value), key)
  }

  line(value: unknown): string {
    return shortLine(this.text(value))
  }

  /** The text and the images of a message or a result. */
  blocks(content: unknown): { text: string; images?: (Image | null)[] } {
    const blocks = blocksOf(content)
    const images = blocks.filter(({ type }) => type === 'image').map((block) => this.#image(block))
    const texts = blocks
      .filter(({ type }) => type !== 'image')
      .map(({ type, text }) => (type === 'text' ? this.text(text) : `[${this.line(type) || 'unknown'} block]`))
    return { text: texts.join('\n'), images: images.length ? images : undefined }
  }

  call(name: unknown, values: unknown): Pick<ToolItem, 'name' | 'subject' | 'input'> {
    const fields = isFields(values) ? values : { arguments: values ?? undefined }
    const input = Object.entries(fields).flatMap(([key, raw]) => {
      const value = this.#json(raw, key, 0)
      if (value === undefined) return []
      return { name: this.text(key), value: typeof value === 'string' ? value : JSON.stringify(value, null, 2) }
    })
    const subject = subjectKeys.map((key) => input.find((each) => each.name === key)).find(Boolean) ?? input[0]
    return { name: this.line(name), subject: shortLine(subject?.value ?? ''), input }
  }

  #withoutImages(text: string): string {
    return text.replace(/data:image\/[\w+.-]{1,20};base64,[A-Za-z\d+/=]+/g, () => {
      this.leftOut.images += 1
      return '[image]'
    })
  }

  #image(block: Fields): Image | null {
    const image = this.included.images ? v.safeParse(Image, block) : undefined
    if (image?.success) return image.output
    this.leftOut.images += 1
    return null
  }

  #json(value: unknown, key: string, depth: number): unknown {
    if (typeof value === 'string') return this.text(value, key)
    if (typeof value === 'number') {
      const shown = this.text(String(value), key)
      return shown === String(value) ? value : shown
    }
    if (typeof value !== 'object' || value === null) return value
    if (depth > maxArgumentDepth) return '[nested too deeply]'
    if (Array.isArray(value)) return value.map((each) => this.#json(each, key, depth + 1))
    if (isImage(fieldsOf(value))) {
      this.leftOut.images += 1
      return '[image]'
    }
    const entries = Object.entries(value).map(([name, each]) => [this.text(name), this.#json(each, name, depth + 1)])
    return Object.fromEntries(entries)
  }
}

export function isImage({ type, data, source }: Fields): boolean {
  return type === 'image' && typeof (data ?? fieldsOf(source).data) === 'string'
}

function shortLine(text: string): string {
  const start = text.trimStart().slice(0, 4 * maxLineLength)
  const characters = [...start.replace(/\s+/g, ' ').trim()]
  return characters.length > maxLineLength ? `${characters.slice(0, maxLineLength).join('')}…` : characters.join('')
}
