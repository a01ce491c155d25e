// Rearranges tokens so that allowed HTML becomes elements of the same tree as Markdown's. Whatever the tags say, the
// result is well nested, and an element holds either text or blocks.
import markdownIt, { type Token } from 'markdown-it'
import { readTag, type Tag } from './tags.ts'

const maxOpenElements = 60

// HTML lets these end without a closing tag, when one of their kind begins inside the same table or list.
const endedBy: Record<string, RegExp> = {
  dd: /^d[dt]$/,
  dt: /^d[dt]$/,
  li: /^li$/,
  tbody: /^t(body|foot|head)$/,
  td: /^t(body|d|foot|h|r)$/,
  th: /^t(body|d|foot|h|r)$/,
  thead: /^t(body|foot)$/,
  tr: /^t(body|foot|r)$/,
  p: /^/,
}

interface OpenElement {
  /** The name of the tag that opened it. An element of Markdown's has none, and no tag closes it. */
  name?: string
  /** The index of its opening token. */
  at: number
}

export function withHtml(tokens: Token[]): Token[] {
  const flow = new Flow()
  for (const token of tokens) flow.add(token)
  return flow.finish()
}

/** The tokens of a fold around text that is in no file. */
export function foldedText(content: string, label: string): Token[] {
  const { attrs } = folded('', label)
  return [
    create('fold_open', 'details', 1, { attrs }),
    create('code_block', '', 0, { content }),
    create('close', '', -1),
  ]
}

function create(type: string, tag: string, nesting: Token['nesting'], fields?: Partial<Token>): Token {
  return Object.assign(new markdownIt.Token(type, tag, nesting), fields)
}

class Flow {
  readonly #result: Token[] = []
  readonly #open: OpenElement[] = []

  add(token: Token): void {
    const holdsHtml = token.children?.some(({ type }) => type === 'html_inline')
    if (token.type === 'html_block' || holdsHtml) this.#addContent(token)
    else if (token.type === 'definitions') this.#addFolded(token, 'Link definitions')
    else if (token.type === 'fold') this.#addFolded(token, String(token.meta?.label))
    else if (token.nesting > 0) this.#enter(token)
    else if (token.nesting < 0) this.#leaveTo(this.#open.findLastIndex(({ name }) => !name))
    else this.#result.push(token)
  }

  finish(): Token[] {
    this.#leaveTo(0)
    return this.#result
  }

  /** Splits a paragraph, a cell or a block of HTML at each tag of a block. */
  #addContent(parent: Token): void {
    let run: Token[] = []
    let line = parent.map?.[0]
    let runLine = line
    const endRun = (): void => {
      this.#addRun(run, runLine, parent)
      run = []
    }
    parent.children = (parent.children ?? []).flatMap((token) => {
      const source = token.content
      const isHtml = token.type === 'html_inline'
      const tag = isHtml ? readTag(source) : undefined
      // The mark stands for the same characters as its tag, so tracing it to the source must not pass them.
      const mark =
        tag?.hidesWords && create('', '', 0, { ...folded(source, 'HTML tag'), meta: { source, isCopy: true } })
      if (isHtml) Object.assign(token, { meta: { source } }, tag ? tokenFor(tag) : untagged(source))
      if (run.length === 0) runLine = line
      if (tag?.isBlock) {
        if (mark) run.push(mark)
        endRun()
        this.#addBlockTag(token, tag)
      } else if (run.length > 0 || mark || !isBlank(token)) {
        run.push(...(mark ? [mark, token] : [token]))
      }
      if (line !== undefined) line += token.type.endsWith('break') ? 1 : source.split('\n').length - 1
      return mark ? [mark, token] : [token]
    })
    endRun()
  }

  #addRun(run: Token[], line: number | undefined, parent: Token): void {
    const children = balanced(run.slice(0, run.findLastIndex((token) => !isBlank(token)) + 1))
    if (children.length === 0) return
    const map: Token['map'] = line === undefined ? null : [line, line + 1]
    const [only] = children
    if (only?.tag === 'details' && children.length === 1 && parent.type === 'html_block') {
      this.#addFolded(Object.assign(only, { map }), only.attrGet('label'))
      return
    }
    // `leaveTo` takes this box away again if it is all that its element holds.
    const inline = create('inline', '', 0, { children, map, content: parent.type === 'inline' ? parent.content : '' })
    this.#result.push(
      create('run_open', 'div', 1, { attrs: [['class', 'run']] }),
      inline,
      create('run_close', 'div', -1),
    )
  }

  /** A fold of its own, so that its text is a block that can be commented on. */
  #addFolded(token: Token, label: string | number | null): void {
    this.#enter(create('fold_open', 'details', 1, { attrs: folded('', String(label)).attrs }), 'details')
    this.#result.push(Object.assign(token, { type: 'code_block' }))
    this.#leaveTo(this.#open.length - 1)
  }

  #addBlockTag(token: Token, { name, isClosing }: Tag): void {
    if (isClosing) {
      const index = this.#open.findLastIndex((open) => !open.name || open.name === name)
      if (this.#open[index]?.name) this.#leaveTo(index)
      return
    }
    while (endedBy[this.#open.at(-1)?.name ?? '']?.test(name)) this.#leaveTo(this.#open.length - 1)
    if (name === 'hr') this.#result.push(token)
    else if (this.#open.length < maxOpenElements) this.#enter(token, name)
  }

  #enter(token: Token, name?: string): void {
    this.#open.push({ name, at: this.#result.push(token) - 1 })
  }

  /** Closes elements until this many are open. */
  #leaveTo(count: number): void {
    for (const { at } of this.#open.splice(count).reverse()) {
      const holdsOneRun = this.#result.length === at + 4 && this.#result[at + 1]?.type === 'run_open'
      if (holdsOneRun) this.#result.splice(at + 1, 3, this.#result[at + 2] as Token)
      this.#result.push(create('close', '', -1))
    }
  }
}

function isBlank({ type, content }: Token): boolean {
  return type === 'softbreak' || (type === 'text' && /^[ \t]*$/.test(content))
}

function folded(content: string, label: string): Partial<Token> {
  const attrs: Token['attrs'] = [
    ['class', 'folded'],
    ['label', label],
  ]
  return { type: 'leaf', tag: 'details', content, attrs }
}

/** A comment is folded, and any other markup that is not allowed is text. */
function untagged(source: string): Partial<Token> {
  return source.startsWith('<!--') ? folded(source, 'HTML comment') : { type: 'text' }
}

function tokenFor({ name, element, isClosing, attributes }: Tag): Partial<Token> {
  const { alt = '', id, ...kept } = attributes
  if (id && !kept.name) kept.name = id
  if (name === 'center') kept.align = 'center'
  const attrs = Object.entries(kept)
  if (name === 'br') return { type: 'text', content: '<br>' }
  if (name === 'source' || (isClosing && name === 'img')) return { type: 'text', content: '' }
  if (name === 'img') return { type: 'image', tag: 'img', content: alt, attrs }
  return {
    type: name === 'hr' ? 'hr' : `html_${name}`,
    tag: element,
    attrs,
    nesting: name === 'hr' ? 0 : isClosing ? -1 : 1,
  }
}

/** Drops the closing marks that close nothing, and closes what is left open. */
function balanced(run: Token[]): Token[] {
  const result: Token[] = []
  const open: string[] = []
  const closeTo = (count: number): void => {
    for (const _ of open.splice(count)) result.push(create('close', '', -1))
  }
  for (const token of run) {
    const kind = token.type.replace(/_(open|close)$/, '')
    if (token.nesting > 0 && open.length >= maxOpenElements) continue
    if (token.nesting > 0) open.push(kind)
    if (token.nesting < 0) {
      if (!open.includes(kind)) continue
      closeTo(open.lastIndexOf(kind) + 1)
      open.pop()
    }
    result.push(token)
  }
  closeTo(0)
  return result
}
