// The allow-list of HTML. A tag that is not on it is shown as text.
import markdownIt from 'markdown-it'

const { utils, validateLink } = markdownIt()

const blockTags = new Set(
  'blockquote caption center dd details div dl dt figcaption figure h1 h2 h3 h4 h5 h6 hr li ol p pre summary table tbody td tfoot th thead tr ul'.split(
    ' ',
  ),
)
const inlineTags = new Set(
  'a abbr b br cite code del em i img ins kbd mark picture q s samp small source span strike strong sub sup tt u var'.split(
    ' ',
  ),
)
// The page gives `del`, `ins` and `figure` meanings of its own, and `picture` would load what its sources name.
const standIns: Record<string, string> = {
  center: 'div',
  del: 's',
  figcaption: 'div',
  figure: 'div',
  ins: 'u',
  picture: 'span',
  strike: 's',
  tt: 'code',
}

const number = /^\d{1,4}$/
const length = /^\d{1,4}(px|%)?;?$/
const anything = /^/
const anchor = /^[^\s]{0,60}$/

/** The attributes that are kept, each with the tags that may have it and the values that it may have. */
const keptAttributes = new Map<string, [tags: RegExp, values: RegExp]>([
  ['align', [anything, /^(left|center|right)$/i]],
  ['alt', [/^img$/, anything]],
  ['colspan', [/^t[dh]$/, number]],
  ['height', [/^img$/, length]],
  ['href', [/^a$/, anything]],
  ['id', [anything, anchor]],
  ['name', [/^a$/, anchor]],
  ['open', [/^details$/, /^(open|true)?$/]],
  ['rowspan', [/^t[dh]$/, number]],
  ['src', [/^img$/, anything]],
  ['start', [/^ol$/, number]],
  ['title', [/^(a|abbr|img)$/, anything]],
  ['width', [/^img$/, length]],
])

// These change nothing here and hold no words, so that dropping them hides nothing.
const idleAttribute =
  /^((width|height|border|cellpadding|cellspacing|hspace|vspace|markdown)=(\d{1,4}(\.\d+)?(px|%)?|auto)|v?align=(top|middle|bottom|center|justify)|target=_blank|rel=(no(opener|referrer|follow) ?){1,3}|dir=(auto|ltr|rtl)|loading=lazy|decoding=async)$/i

export interface Tag {
  /** The name as it is written, in lower case. */
  name: string
  /** The element that shows it. */
  element: string
  isBlock: boolean
  isClosing: boolean
  attributes: Record<string, string>
  /** Set if the tag says more than its element will show. */
  hidesWords: boolean
}

/** Whether a line begins with a comment or an allowed tag. */
export function beginsHtml(line: string): boolean {
  const name = /^<\/?([a-z][a-z\d-]*)/i.exec(line)?.[1]?.toLowerCase() ?? ''
  return line.startsWith('<!--') || blockTags.has(name) || inlineTags.has(name)
}

/** Reads a tag that the Markdown parser has found well-formed. Returns undefined if it is not allowed. */
export function readTag(source: string): Tag | undefined {
  const [opening = '', slash, written = ''] = /^<(\/?)([a-z][a-z\d-]*)/i.exec(source) ?? []
  const name = written.toLowerCase()
  if (!blockTags.has(name) && !inlineTags.has(name)) return undefined
  const attributes: Record<string, string> = {}
  let hidesWords = false
  const pairs = source
    .slice(opening.length)
    .matchAll(/([a-z_:][\w:.-]*)(?:\s*=\s*(?:"([^"]*)"|'([^']*)'|([^\s>]+)))?/gi)
  for (const [, writtenKey = '', ...values] of pairs) {
    const key = writtenKey.toLowerCase()
    const value = values
      .join('')
      .replace(/&#?\w+;/g, utils.unescapeAll)
      .trim()
    const [tags, allowed] = keptAttributes.get(key) ?? []
    const isSafe = (key !== 'href' && key !== 'src') || validateLink(value)
    if (tags?.test(name) && allowed?.test(value) && isSafe && !(key in attributes)) attributes[key] = value
    else hidesWords ||= !idleAttribute.test(`${key}=${value}`)
  }
  const element = standIns[name] ?? name
  return { name, element, isBlock: blockTags.has(name), isClosing: Boolean(slash), attributes, hidesWords }
}
