// What GitHub adds to Markdown, as rules for the parser: math, a single tilde, alerts, and where HTML may begin.
import markdownIt, { type MarkdownIt, type StateBlock, type StateCore, type StateInline, type Token } from 'markdown-it'
import { cellsOf } from '../document.ts'
import { createParser } from '../tokens.ts'
import { beginsHtml } from './tags.ts'

/** A parser that knows only tags, comments and entities. It splits a block of HTML, in which Markdown is not read. */
const htmlParser = markdownIt({ html: true })
htmlParser.block.ruler.enableOnly('html_block')
htmlParser.inline.ruler.enableOnly(['text', 'newline', 'html_inline', 'entity'])

export const githubParser: MarkdownIt = createParser({ keepsDefinitions: true }).set({ html: true })
const interrupts = { alt: ['paragraph', 'reference', 'blockquote'] }
githubParser.block.ruler.at('html_block', knownHtmlBlock, interrupts)
githubParser.block.ruler.after('fence', 'math', mathBlock, interrupts)
githubParser.inline.ruler.before('escape', 'math', math)
githubParser.inline.ruler.after('strikethrough', 'single_tilde', singleTilde)
githubParser.inline.ruler2.after('strikethrough', 'single_tilde', pairSingleTildes)
githubParser.core.ruler.push('html_children', splitHtmlBlocks)
githubParser.core.ruler.push('alerts', markAlerts)
githubParser.core.ruler.push('join_definitions', joinDefinitions)
githubParser.core.ruler.push('dropped_words', keepDroppedWords)

function lineOf(state: StateBlock, line: number): string {
  return state.src.slice((state.bMarks[line] ?? 0) + (state.tShift[line] ?? 0), state.eMarks[line])
}

/** A tag that will be shown as text, such as an agent's `<task>`, does not stop the lines below it being Markdown. */
function knownHtmlBlock(state: StateBlock, line: number, end: number, isProbing: boolean): boolean {
  const [htmlBlock] = htmlParser.block.ruler.getRules('')
  return beginsHtml(lineOf(state, line)) && Boolean(htmlBlock?.(state, line, end, isProbing))
}

function splitHtmlBlocks({ tokens }: StateCore): void {
  for (const token of tokens.filter(({ type }) => type === 'html_block')) {
    token.children = []
    htmlParser.inline.parse(token.content, htmlParser, {}, token.children)
    for (const child of token.children) {
      if (child.type === 'text_special') Object.assign(child, { type: 'text', meta: { source: child.markup } })
      if (child.type === 'hardbreak') child.type = 'softbreak'
      if (child.type === 'text' && !child.meta) child.meta = { source: child.content }
    }
  }
}

/** Link definitions that follow one another become one token, and so one mark. */
function joinDefinitions(state: StateCore): void {
  state.tokens = state.tokens.reduce<Token[]>((joined, token) => {
    const last = joined.at(-1)
    if (
      token.type === 'definitions' &&
      last?.type === 'definitions' &&
      last.map &&
      token.map &&
      last.map[1] <= token.map[0]
    ) {
      last.content += '\n'.repeat(1 + token.map[0] - last.map[1]) + token.content
      last.map[1] = token.map[1]
    } else {
      joined.push(token)
    }
    return joined
  }, [])
}

/** GitHub drops the words after a fence's language, and the cells beyond a table's header. An agent reads them. */
function keepDroppedWords(state: StateCore): void {
  const lines = state.src.split('\n')
  const fold = (content: string, line: number, label: string): Token =>
    Object.assign(new state.Token('fold', '', 0), { content, map: [line, line + 1], info: '', meta: { label } })
  let [columns, extraCells]: [number, Token[]] = [0, []]
  state.tokens = state.tokens.flatMap((token) => {
    const { type, info, map } = token
    const line = map?.[0] ?? 0
    if (type === 'fence' && /\s|.{31}/.test(info.trim())) return [fold(info.trim(), line, 'Code block options'), token]
    if (type === 'table_open') [columns, extraCells] = [0, []]
    if (type === 'th_open') columns++
    const extra =
      type === 'tr_open' &&
      columns > 0 &&
      cellsOf(lines[line] ?? '')
        .slice(columns)
        .join('|')
        .trim()
    if (extra) extraCells.push(fold(extra, line, 'Cells beyond the header'))
    return type === 'table_close' ? [token, ...extraCells] : [token]
  })
}

const maxFormulaLines = 100

/** A formula between two lines of `$$`, whose own lines may look like a list or a heading. */
function mathBlock(state: StateBlock, line: number, end: number, isProbing: boolean): boolean {
  if (!/^\$\$\s*$/.test(lineOf(state, line))) return false
  // The closing line of a formula that began in the middle of a line opens none.
  if (isProbing && state.getLines(Math.max(state.line, line - maxFormulaLines), line, 0, false).includes('$$'))
    return false
  for (let last = line + 1; last < Math.min(end, line + maxFormulaLines); last++) {
    if (state.isEmpty(last) || (state.sCount[last] ?? 0) < state.blkIndent) return false
    if (!/^\$\$\s*$/.test(lineOf(state, last))) continue
    if (isProbing) return true
    state.line = last + 1
    const content = state.getLines(line + 1, last, state.sCount[line] ?? 0, true)
    Object.assign(state.push('fence', 'code', 0), { info: 'math', content, map: [line, state.line] })
    return true
  }
  return false
}

// A formula hugs its dollar signs and stands apart from words, so "$5 and $10" and "$HOME/$USER" are no formulas.
const formulas = [
  /(\$`)([^`]{1,2000})`\$/y,
  /(?<![\w$])(\$\$)((?:[^$`\\]|\\[^`]){1,5000})\$\$(?![\w$])/y,
  /(?<![\w$])(\$)(?![\s,.;:)])((?:[^$`\\]|\\[^`]){1,2000})(?<![\s(])\$(?![A-Za-z\d${(])/y,
]

function math(state: StateInline, isProbing: boolean): boolean {
  if (state.src[state.pos] !== '$') return false
  for (const formula of formulas) {
    formula.lastIndex = state.pos
    const [source, mark, content] = formula.exec(state.src) ?? []
    if (!source || formula.lastIndex > state.posMax) continue
    const attrs = [['class', mark === '$$' ? 'math display' : 'math']]
    if (!isProbing) Object.assign(state.push('leaf', 'code', 0), { content, attrs, meta: { source } })
    state.pos += source.length
    return true
  }
  return false
}

// Delimiters pair by this number. The tilde's own code is taken by the double tilde, with which a single does not pair.
const singleTildeMarker = -0x7e

function singleTilde(state: StateInline, isProbing: boolean): boolean {
  if (isProbing || state.src[state.pos] !== '~') return false
  const { can_open: open, can_close: close } = state.scanDelims(state.pos, true)
  state.push('text', '', 0).content = '~'
  state.delimiters.push({ marker: singleTildeMarker, length: 0, token: state.tokens.length - 1, end: -1, open, close })
  state.pos++
  return true
}

function pairSingleTildes(state: StateInline): void {
  for (const delimiters of [state.delimiters, ...state.tokens_meta.map((meta) => meta?.delimiters ?? [])]) {
    for (const { marker, token, end } of delimiters) {
      const closing = marker === singleTildeMarker && delimiters[end]
      if (!closing) continue
      const struck = { tag: 's', markup: '~', content: '' }
      Object.assign(state.tokens[token] ?? {}, struck, { type: 's_open', nesting: 1 })
      Object.assign(state.tokens[closing.token] ?? {}, struck, { type: 's_close', nesting: -1 })
    }
  }
}

function markAlerts({ tokens }: StateCore): void {
  for (const [index, quote] of tokens.entries()) {
    const inline = tokens[index + 2]
    if (quote.type !== 'blockquote_open' || tokens[index + 1]?.type !== 'paragraph_open') continue
    const [, source, name] =
      /^(\[!(note|tip|important|warning|caution)\])[ \t]*(\n|$)/i.exec(inline?.content ?? '') ?? []
    const [first, second] = inline?.children ?? []
    if (!name || first?.content.trim() !== source) continue
    const kind = name.toLowerCase()
    quote.attrSet('class', `alert alert-${kind}`)
    const content = kind.replace(/./, (letter) => letter.toUpperCase())
    Object.assign(first ?? {}, {
      type: 'leaf',
      tag: 'strong',
      content,
      attrs: [['class', 'alert-title']],
      meta: { source },
    })
    if (second?.type === 'hardbreak') second.type = 'softbreak'
  }
}
