import type { Token } from 'markdown-it'
import { lastWhere } from '../binary-search.ts'
import { tokenize } from './tokens.ts'

/** A stretch of a document's text, in UTF-16 code units, as JavaScript and the DOM count. */
export interface Span {
  start: number
  end: number
}

export type DocNode = DocElement | string

export interface DocElement extends Span {
  tag: string
  attributes: Record<string, string>
  children: DocNode[]
  /** How many elements with this tag come before it in the document. */
  nth: number
  /** Set on an element that holds text directly: the index of its block. */
  block?: number
}

/** A heading, paragraph, list item's text, table cell or code block. */
export interface Block extends Span {
  element: DocElement
  /** The line of the Markdown that holds its first character, counted from 1. */
  line: number
  /** Its number as RunWield's page counts blocks: a table is one, and so is a rule or a line of a quote. */
  group: number
}

export interface Heading {
  level: number
  text: string
  slug: string
  block: number
}

/** Markdown as a tree, and as the text that a reader sees: its blocks, each followed by "\n". */
export interface PlanDocument {
  root: DocElement
  text: string
  blocks: Block[]
  headings: Heading[]
}

const maxDepth = 200

export function parseDocument(source: string): PlanDocument {
  const builder = new Builder()
  for (const token of tokenize(source)) builder.addBlockToken(token)
  return builder.finish()
}

/** The index of the block that holds this offset. */
export function blockAt({ blocks }: PlanDocument, offset: number): number {
  return Math.max(
    0,
    lastWhere(blocks, ({ start }) => start <= offset),
  )
}

/** The line of the Markdown, from 1, that holds this offset. */
export function lineAt(document: PlanDocument, offset: number): number {
  const block = document.blocks[blockAt(document, offset)]
  if (!block) return 1
  return block.line + document.text.slice(block.start, offset).split('\n').length - 1
}

class Builder {
  readonly #root: DocElement = { tag: 'div', attributes: {}, children: [], nth: 0, start: 0, end: 0 }
  readonly #open: DocElement[] = [this.#root]
  readonly #counts = new Map<string, number>()
  readonly #blocks: Block[] = []
  #text = ''
  #line = 1
  #groups = 0
  #tagsTooDeep = 0

  get #current(): DocElement {
    return this.#open.at(-1) ?? this.#root
  }

  addBlockToken(token: Token): void {
    if (token.map) this.#line = token.map[0] + 1
    switch (token.type) {
      case 'inline':
        this.#addBlock(() => this.#addInline(token.children ?? [], token.content), token.content)
        break
      case 'fence':
      case 'code_block':
        if (token.type === 'fence') this.#line++
        this.#enter('pre', { language: token.info.trim().split(/\s/)[0]?.toLowerCase() ?? '' })
        this.#addBlock(() => this.#addText(token.content.replace(/\n$/, '')), '')
        this.#leave()
        break
      case 'footnote_block_open':
        this.#enter('ol', { class: 'footnotes' })
        break
      case 'footnote_open':
        this.#enter('li', { name: `footnote-${Number(token.meta?.id) + 1}` })
        break
      case 'footnote_anchor':
        break
      default:
        if (token.type === 'hr' || token.type === 'table_open') this.#groups++
        // The paragraph of a tight list item is hidden, and becomes a plain box.
        this.#addTag(token, token.hidden ? 'div' : token.tag)
    }
  }

  finish(): PlanDocument {
    const [text, blocks] = [this.#text, this.#blocks]
    const slugCounts = new Map<string, number>()
    const headings = blocks.flatMap(({ element, start, end }, block) => {
      if (!/^h\d$/.test(element.tag)) return []
      const title = text.slice(start, end)
      // A heading gets the anchor that GitHub would give it, since a Plan's own links expect that.
      const base = title
        .toLowerCase()
        .replace(/[^\p{L}\p{M}\p{N}_ -]/gu, '')
        .replaceAll(' ', '-')
      const repeats = slugCounts.get(base) ?? 0
      slugCounts.set(base, repeats + 1)
      element.attributes.name = repeats ? `${base}-${repeats}` : base
      return [{ level: Number(element.tag[1]), text: title, slug: element.attributes.name, block }]
    })
    return { root: this.#root, text, blocks, headings }
  }

  #addBlock(addContent: () => void, source: string): void {
    const element = this.#current
    const start = this.#text.length
    const isCell = /^t[dh]$/.test(element.tag)
    element.block = this.#blocks.length
    addContent()
    this.#blocks.push({
      element,
      start,
      end: this.#text.length,
      line: this.#line,
      group: this.#groups - Number(isCell),
    })
    this.#text += '\n'
    if (!isCell) this.#groups += this.#open.at(-2)?.tag === 'blockquote' ? source.split('\n').length : 1
  }

  #addInline(tokens: Token[], source: string): void {
    rewrapCode(tokens, source)
    const item = this.#open.at(-2)
    const [first] = tokens
    const box =
      item?.tag === 'li' && item.children.length === 1 && first?.type === 'text' && /^\[([ xX])\] /.exec(first.content)
    if (box) {
      first.content = first.content.slice(box[0].length)
      this.#current.attributes.task = box[1] === ' ' ? 'open' : 'done'
    }
    for (const token of tokens) this.#addInlineToken(token)
  }

  #addInlineToken(token: Token): void {
    switch (token.type) {
      case 'text':
        // <br> is the only way to break a line in a table cell.
        token.content.split(/<br ?\/?>/i).forEach((part, index) => {
          if (index > 0) this.#addBreak({}, ' ')
          this.#addText(part.replaceAll('\n', ' '))
        })
        break
      case 'softbreak':
        this.#addText('\n')
        break
      case 'hardbreak':
        this.#addBreak({ class: 'hard' }, '\n')
        break
      case 'code_inline':
        this.#addLeaf('code', {}, token.content)
        break
      case 'image':
        this.#addLeaf('img', attributesOf(token), token.content || 'Image')
        break
      case 'footnote_ref': {
        const number = Number(token.meta?.id) + 1
        this.#addLeaf('a', { href: `#footnote-${number}`, class: 'footnote' }, `[${number}]`)
        break
      }
      default:
        this.#addTag(token, token.tag)
    }
  }

  #addTag(token: Token, tag: string): void {
    // The parser limits how deep blocks nest, but not emphasis. Past our limit it loses its style and keeps its words.
    if (this.#tagsTooDeep > 0 || (token.nesting > 0 && this.#open.length > maxDepth)) {
      this.#tagsTooDeep += token.nesting
      return
    }
    if (token.nesting >= 0) this.#enter(tag, attributesOf(token))
    if (token.nesting <= 0) this.#leave()
  }

  /** A line feed in a block's text stands for one in the Markdown, which is how `lineAt` counts. */
  #addBreak(attributes: Record<string, string>, text: string): void {
    this.#addLeaf('br', attributes, '')
    this.#addText(text)
  }

  #addLeaf(tag: string, attributes: Record<string, string>, text: string): void {
    this.#enter(tag, attributes)
    this.#addText(text)
    this.#leave()
  }

  #addText(text: string): void {
    if (text) this.#current.children.push(text)
    this.#text += text
  }

  #enter(tag: string, attributes: Record<string, string>): void {
    const nth = this.#counts.get(tag) ?? 0
    this.#counts.set(tag, nth + 1)
    const element = { tag, attributes, children: [], nth, start: this.#text.length, end: this.#text.length }
    this.#current.children.push(element)
    this.#open.push(element)
  }

  #leave(): void {
    this.#current.end = this.#text.length
    this.#open.pop()
  }
}

/** Gives code spans back the line feeds that the parser made spaces of. */
function rewrapCode(tokens: Token[], source: string): void {
  if (!source.includes('\n')) return
  const flat = source.replaceAll('\n', ' ')
  let end = 0
  for (const token of tokens.filter(({ type }) => type === 'code_inline')) {
    const start = flat.indexOf(token.content, flat.indexOf(token.markup, end) + token.markup.length)
    if (start < 0) return
    token.content = source.slice(start, start + token.content.length)
    end = start + token.content.length + token.markup.length
  }
}

function attributesOf(token: Token): Record<string, string> {
  return token.attrs ? Object.fromEntries(token.attrs.map(([name, value]) => [name, String(value)])) : {}
}
