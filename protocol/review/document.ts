import type { Token } from 'markdown-it'
import { lastWhere } from '../binary-search.ts'
import { normalized } from '../normalized.ts'
import type { CommentPayload } from './comment.ts'
import { createParser, tokenize } from './tokens.ts'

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
export interface DocBlock extends Span {
  element: DocElement
  /** The line of its file on which it begins, counted from 1. */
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

/** A token, and the stretch of the document's text that it became. */
export type PlacedToken = Token & Partial<Span>

/** One Markdown file of a document, and the stretch of the text that it became. */
export interface DocFile extends Span {
  /** The path within a Plan of several files. A lone file has none. */
  path: string
  /** The Markdown, with LF line ends and no byte order mark. */
  source: string
  /** The parser's tokens, from which each character is traced back to `source`. */
  tokens: PlacedToken[]
}

/** Markdown as a tree, and as the text that a reader sees: its blocks, each followed by "\n". */
export interface PlanDocument {
  root: DocElement
  text: string
  blocks: DocBlock[]
  headings: Heading[]
  files: DocFile[]
  /** Set if some comments on this document count their offsets in another text. It then stands in for `locate`. */
  locate?(payload: CommentPayload): Span | undefined
}

const maxDepth = 200

const plainParser = createParser()

/** Parses plain Markdown, such as a comment or a Session's message. A Plan goes through `parsePlan`. */
export function parseDocument(text: string): PlanDocument {
  const source = normalized(text)
  const builder = new Builder()
  builder.addFile({ path: '', source, tokens: tokenize(source, plainParser) })
  return builder.document
}

/** Whether a Plan has no HTML, math, strikethrough or alert, and nothing to fold, so that `parseDocument` will do. */
export function isPlain(body: string): boolean {
  if (/<\/?[a-z!]|\$[^$]*\$|~[^~]*~|\[!|\]:|``` ?(math|[^`\s]{1,30}[ \t]{1,30}\S|[^`\s]{31})/i.test(body)) return false
  let columns = Number.POSITIVE_INFINITY
  return body.split('\n').every((line) => {
    if (!line.trim()) columns = Number.POSITIVE_INFINITY
    else if (/^[\s>|:-]+$/.test(line) && line.includes('|')) columns = cellsOf(line).length
    return cellsOf(line).length <= columns
  })
}

/** The cells of a table's row, as they are written. */
export function cellsOf(line: string): string[] {
  return line.replace(/^[\s>]*\|?|\| ?$/g, '').split(/(?<!\\)\|/)
}

/** The file that holds this offset. */
export function fileAt({ files }: PlanDocument, offset: number): DocFile {
  return (files.findLast(({ start }) => start <= offset) ?? files[0]) as DocFile
}

/** The index of the block that holds this offset. */
export function blockAt({ blocks }: PlanDocument, offset: number): number {
  return Math.max(
    0,
    lastWhere(blocks, ({ start }) => start <= offset),
  )
}

/** Turns the tokens of one file after another into a document. */
export class Builder {
  readonly #root: DocElement = { tag: 'div', attributes: {}, children: [], nth: 0, start: 0, end: 0 }
  readonly #open: DocElement[] = [this.#root]
  readonly #counts = new Map<string, number>()
  readonly #blocks: DocBlock[] = []
  readonly #headings: Heading[] = []
  readonly #files: DocFile[] = []
  #text = ''
  #line = 1
  #groups = 0
  #tagsTooDeep = 0

  get #current(): DocElement {
    return this.#open.at(-1) ?? this.#root
  }

  get document(): PlanDocument {
    return { root: this.#root, text: this.#text, blocks: this.#blocks, headings: this.#headings, files: this.#files }
  }

  /** `tokens` are those to build from, if the file's own had to be rearranged. */
  addFile(file: Omit<DocFile, keyof Span>, tokens = file.tokens): void {
    const [start, firstBlock] = [this.#text.length, this.#blocks.length]
    for (const token of tokens) this.#addBlockToken(token)
    this.#files.push({ ...file, start, end: this.#text.length })
    this.#addHeadings(firstBlock)
  }

  #addBlockToken(token: PlacedToken): void {
    if (token.map) this.#line = token.map[0] + 1
    token.start = this.#text.length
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
    token.end = this.#text.length
  }

  #addHeadings(firstBlock: number): void {
    const slugCounts = new Map<string, number>()
    for (const { element } of this.#blocks.slice(firstBlock)) {
      if (!/^h\d$/.test(element.tag)) continue
      const words = wordsIn(element)
      // A heading gets the anchor that GitHub would give it, since a Plan's own links expect that.
      const base = words
        .toLowerCase()
        .replace(/[^\p{L}\p{M}\p{N}_ -]/gu, '')
        .replaceAll(' ', '-')
      const repeats = slugCounts.get(base) ?? 0
      slugCounts.set(base, repeats + 1)
      const slug = repeats ? `${base}-${repeats}` : base
      element.attributes.name = slug
      this.#headings.push({ level: Number(element.tag[1]), text: words.trim(), slug, block: element.block ?? 0 })
    }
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
      first.markup = box[0]
      this.#current.attributes.task = box[1] === ' ' ? 'open' : 'done'
    }
    for (const token of tokens) this.#addInlineToken(token)
  }

  #addInlineToken(token: PlacedToken): void {
    token.start = this.#text.length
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
      case 'leaf':
        this.#addLeaf(token.tag, attributesOf(token), token.content)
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
    token.end = this.#text.length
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

/** The text of an element without the descriptions of its images, and without what is folded away. */
function wordsIn(node: DocNode): string {
  if (typeof node === 'string') return node
  return node.tag === 'img' || node.tag === 'details' ? '' : node.children.map(wordsIn).join('')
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
