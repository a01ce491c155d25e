import markdownIt, { type MarkdownIt, type Token } from 'markdown-it'
import footnote from 'markdown-it-footnote'
import { mark } from '../session/mark.ts'

// The footnote plugin takes time in the square of their number.
const maxFootnoteMarks = 2000
// An empty table cell takes three tokens for its one character. Only short rows, which the parser fills up, take more.
const maxTokensPerCharacter = 4

class TooComplex extends Error {}

/** A parser of plain Markdown, in which HTML stays text. It drops the link definitions that are used, unless told. */
export function createParser({ keepsDefinitions = false } = {}): MarkdownIt {
  const markdown = markdownIt({ html: false, linkify: true }).use(footnote).disable('footnote_inline')
  const maxLevel = (markdown.options.maxNesting ?? 0) - 1

  // As on GitHub. The linkifier's own guess at bare hosts would also take file names such as README.md.
  markdown.linkify.add('www.', {
    validate: (text, start) => /^[\w-]+\.[^\s<]*[\w/]/.exec(text.slice(start, start + 2000))?.[0].length ?? 0,
    normalize(match) {
      match.url = `http://${match.url}`
    },
  })

  // The mark of a redacted secret looks like a link's label. It stays text, and does not begin a link's definition.
  markdown.inline.ruler.before('link', 'redaction_mark', (state, isProbing) => {
    const text = [mark, `!${mark}`].find((it) => state.src.startsWith(it, state.pos))
    if (!text || isProbing) return false
    state.pending += text
    state.pos += text.length
    return true
  })
  markdown.block.ruler.before('reference', 'redaction_mark', (state, line) => {
    const start = (state.bMarks[line] ?? 0) + (state.tShift[line] ?? 0)
    if (!state.src.startsWith(`${mark}:`, start)) return false
    state.line = line + 1
    state.push('paragraph_open', 'p', 1).map = [line, state.line]
    Object.assign(state.push('inline', '', 0), { content: state.src.slice(start, state.eMarks[line]), children: [] })
    state.push('paragraph_close', 'p', -1)
    return true
  })

  markdown.block.State = class extends markdown.block.State {
    override push(type: string, tag: string, nesting: Token['nesting']): Token {
      // One level deeper, the parser would silently drop the text.
      const isTooDeep = this.level + nesting > maxLevel
      if (isTooDeep || this.tokens.length > 100 + maxTokensPerCharacter * this.src.length) throw new TooComplex()
      return super.push(type, tag, nesting)
    }
  }

  // A link's or footnote's definition that nothing uses would vanish, though an agent reads it. It stays where it is.
  markdown.disable('strip_references').core.ruler.before('footnote_tail', 'unused_definitions', (state) => {
    const used = new Set(state.tokens.flatMap(({ children }) => children?.map(({ meta }) => meta?.label) ?? []))
    let lines: string[] | undefined
    const areFootnotesUsed: boolean[] = []
    state.tokens = state.tokens.filter((token) => {
      if (token.type === 'footnote_reference_close') return areFootnotesUsed.pop()
      const isUsed = used.has(token.meta?.label)
      if (token.type === 'footnote_reference_open') {
        areFootnotesUsed.push(isUsed)
        return isUsed
      }
      if (token.type !== 'reference_definition') return true
      lines ??= state.src.split('\n')
      Object.assign(token, {
        type: keepsDefinitions ? 'definitions' : 'code_block',
        content: lines.slice(...(token.map ?? [])).join('\n'),
      })
      return keepsDefinitions || !isUsed
    })
  })

  return markdown
}

// Front matter that is not valid YAML stays in the body, where it would read as a rule and one long heading.
const frontMatter = /^([\r\n]*)---[ \t]*(\r?\n[\w"'$.-]+ ?:.*(?:\r?\n.+){0,1000}?\r?\n)---[ \t]*(?![^\r\n])/

/** Markdown that would cost far more than its length, or lose words, comes back as one code block of its source. */
export function tokenize(source: string, markdown: MarkdownIt): Token[] {
  const fenced = source.replace(frontMatter, '$1~~~~~~~~yaml$2~~~~~~~~')
  try {
    const hasFootnotes = source.includes(']:')
    if (!hasFootnotes || source.split('[^').length - 1 <= maxFootnoteMarks) return markdown.parse(fenced, {})
  } catch (error) {
    if (!(error instanceof TooComplex)) throw error
  }
  return markdown.parse(source.replace(/(^|\r\n?|\n)/g, '$1    '), {})
}
