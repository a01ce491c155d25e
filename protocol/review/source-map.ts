// Traces each character of a document's text to the Markdown that it came from, and back.

import markdownIt from 'markdown-it'
import { lastWhere } from '../binary-search.ts'
import { entryOf } from '../maps.ts'
import { blockAt, type DocFile, fileAt, type PlacedToken, type PlanDocument, type Span } from './document.ts'

const { helpers, utils } = markdownIt()

export interface SourceMap {
  /** Character `i` of the text comes from `starts[i]` to `ends[i]` of its file. Both are -1 at the end of a block. */
  starts: Int32Array
  ends: Int32Array
  marks: Mark[]
}

/** Text that has markup around it, such as a link or a code span. */
export interface Mark extends Span {
  /** Where it stands in its file, with that markup. */
  source: Span
}

/** A stretch of a file's `source`. */
export interface SourceSpan extends Span {
  file: DocFile
  lines: [first: number, last: number]
}

/** The Markdown of some words. A span that runs on into another file is cut off at the end of the first. */
export function sourceOf(document: PlanDocument, span: Span): SourceSpan {
  const { starts, ends } = sourceMapOf(document)
  const file = fileAt(document, span.start)
  let [start, end] = [-1, -1]
  for (let offset = span.start; offset < Math.min(span.end, file.end); offset++) {
    if (start < 0) start = starts[offset] ?? -1
    // Footnotes are shown last, wherever they were written.
    end = Math.max(end, ends[offset] ?? -1)
  }
  if (start < 0) {
    const line = document.blocks[blockAt(document, span.start)]?.line ?? 1
    start = end = lineStartsOf(file)[line - 1] ?? 0
  }
  const lineOf = (offset: number): number => lastWhere(lineStartsOf(file), (lineStart) => lineStart <= offset) + 1
  return { file, start, end, lines: [lineOf(start), lineOf(Math.max(start, end - 1))] }
}

/** The words that a stretch of a file's source became. Undefined if it is only markup and space. */
export function spanOfSource(document: PlanDocument, file: DocFile, { start, end }: Span): Span | undefined {
  const { starts, ends } = sourceMapOf(document)
  let span: Span | undefined
  for (let offset = file.start; offset < file.end; offset++) {
    const isWithin = (ends[offset] ?? -1) > start && (starts[offset] ?? end) < end
    if (isWithin && document.text[offset]?.trim()) span = { start: span?.start ?? offset, end: offset + 1 }
  }
  return span
}

export function spanOfLine(document: PlanDocument, file: DocFile, line: number): Span | undefined {
  const [start, end = file.source.length] = [lineStartsOf(file)[line - 1], lineStartsOf(file)[line]]
  return start === undefined ? undefined : spanOfSource(document, file, { start, end })
}

const sourceMaps = new WeakMap<PlanDocument, SourceMap>()

export function sourceMapOf(document: PlanDocument): SourceMap {
  return entryOf(sourceMaps, document, () => {
    const unmapped = (): Int32Array => new Int32Array(document.text.length).fill(-1)
    const map = { starts: unmapped(), ends: unmapped(), marks: [] }
    for (const file of document.files) traceFile(map, document.text, file)
    return map
  })
}

const lineStarts = new WeakMap<DocFile, number[]>()

function lineStartsOf(file: DocFile): number[] {
  return entryOf(lineStarts, file, () => [0, ...Array.from(file.source.matchAll(/\n/g), ({ index }) => index + 1)])
}

/** The parser tells the lines of each block, and its content without the marks of the quotes and lists around it. */
function traceFile(map: SourceMap, text: string, file: DocFile): void {
  let line = 0
  let inRow: number | undefined
  for (const token of file.tokens) {
    if (token.map) line = token.map[0]
    if (token.tag === 'tr') inRow = token.nesting > 0 ? rowStart(file, line) : undefined
    if (!token.content) continue
    const places =
      inRow === undefined
        ? placesOfLines(file, token.content, line + Number(token.type === 'fence'))
        : placesOfCell(file, token.content, inRow)
    if (inRow !== undefined) inRow = places.at(-1)
    const tracer = new Tracer(map, text, token.content, places)
    if (token.children) for (const child of token.children) tracer.follow(child)
    else tracer.followCode(token)
  }
}

/** Where the characters of a block's content lie in its file. Each line of it ends a line of the file. */
function placesOfLines(file: DocFile, content: string, firstLine: number): Int32Array {
  const starts = lineStartsOf(file)
  const places = new Int32Array(content.length + 1)
  let offset = 0
  for (const [index, line] of content.split('\n').entries()) {
    const start = starts[firstLine + index] ?? file.source.length
    const end = (starts[firstLine + index + 1] ?? file.source.length + 1) - 1
    // The parser may have made spaces of a tab at the start.
    const words = line.trimStart()
    const first = start + file.source.slice(start, end).lastIndexOf(words) - (line.length - words.length)
    for (let step = 0; step < line.length; step++) places[offset++] = Math.max(start, first + step)
    places[offset++] = end
  }
  return places
}

/** Where a row's first cell may begin: after the marks of the quotes and the numbered list that it stands in. */
function rowStart(file: DocFile, line: number): number {
  const start = lineStartsOf(file)[line] ?? 0
  return start + (/^[ \t>]*(\d+[.)][ \t]+(?=\|))?/.exec(file.source.slice(start, start + 200))?.[0].length ?? 0)
}

/** Where the characters of a table cell lie in its file. The cell follows `from` in its row, and its pipes were escaped. */
function placesOfCell({ source }: DocFile, content: string, from: number): Int32Array {
  let place = Math.max(from, source.indexOf(content.replaceAll('|', '\\|'), from))
  return Int32Array.from({ length: content.length + 1 }, (_, offset) => {
    const start = place
    place += content[offset] === '|' ? 2 : 1
    return start
  })
}

const escapedOrBreak = /\\[!-/:-@[-`{-~]|&#?\w{1,32};|<br ?\/?>/iy

/** Walks through the content of one block, token by token. */
class Tracer {
  readonly #map: SourceMap
  readonly #text: string
  readonly #content: string
  readonly #places: Int32Array
  readonly #open: { token: PlacedToken; at: number }[] = []
  #at = 0

  constructor(map: SourceMap, text: string, content: string, places: Int32Array) {
    this.#map = map
    this.#text = text
    this.#content = content
    this.#places = places
  }

  followCode({ start = 0, end = 1 }: PlacedToken): void {
    this.#pairEach({ start, end: end - 1 }, 0)
  }

  follow(token: PlacedToken): void {
    const { type, markup, meta, start = 0 } = token
    // A block of code has the line feed that ends it, which is no part of the content.
    const span = { start, end: (token.end ?? 0) - Number(type === 'code_block') }
    if (typeof meta?.source === 'string') {
      const from = this.#followSource(span, meta.source)
      if (meta.isCopy) this.#at = from
      else if (type !== 'text') this.#noteMark(token, from)
    } else if (type === 'text') {
      this.#followText(token, span)
    } else if (type === 'softbreak' || type === 'hardbreak') {
      const from = this.#pass('\n')
      this.#pairAll(span, from, this.#at)
      this.#skip(/[ \t]*/y)
    } else if (type === 'code_inline') {
      const from = this.#pass(markup)
      const length = span.end - span.start
      const padding = Number(!this.#content.startsWith(markup, this.#at + length) || token.content.endsWith('`'))
      this.#pairEach(span, this.#at + padding)
      this.#at += length + 2 * padding + markup.length
      this.#noteMark(token, from)
    } else if (type === 'image') {
      const from = this.#followSource(span, `![${token.content}]`)
      this.#skipTarget(token)
      this.#noteMark(token, from)
    } else if (type === 'footnote_ref') {
      const from = this.#pass('[^')
      this.#pass(']')
      this.#pairAll(span, from, this.#at)
      this.#noteMark(token, from)
    } else {
      const opening = this.#open.findLast(({ token }) => token.type === 'link_open')?.token
      const isLink = type.startsWith('link_')
      const brackets = markup === 'autolink' ? '<>' : markup ? '' : '[]'
      const from = this.#pass(isLink ? brackets.charAt(Number(token.nesting < 0)) : markup)
      if (type === 'link_close' && !markup && opening) this.#skipTarget(opening)
      this.#noteMark(token, from)
    }
  }

  /** Follows a token whose source is known. Its text either stands in that source, or stands for all of it. */
  #followSource(span: Span, source: string): number {
    const from = this.#pass(source)
    const text = this.#text.slice(span.start, span.end)
    const isWhole = text.length === source.length
    const within = isWhole ? 0 : text.trim() ? source.lastIndexOf(text) : -1
    if (within >= 0) this.#pairEach(span, from + within)
    else this.#pairAll(span, from, this.#at)
    return from
  }

  #followText(token: PlacedToken, { start, end }: Span): void {
    // The markup of a text is the box of a task.
    if (/^\[.\] $/.test(token.markup)) this.#pass(token.markup)
    const isAddress = this.#open.at(-1)?.token.info === 'auto'
    for (let offset = start; offset < end; ) {
      escapedOrBreak.lastIndex = this.#at
      const written = (!isAddress && escapedOrBreak.exec(this.#content)?.[0]) || ''
      const meant = written.startsWith('<') ? ' ' : utils.unescapeAll(written).replaceAll('\n', ' ')
      if (meant !== written && this.#text.startsWith(meant, offset)) {
        this.#pairAll({ start: offset, end: offset + meant.length }, this.#at, this.#at + written.length)
        this.#at += written.length
        offset += meant.length
      } else if (this.#content[this.#at] === this.#text[offset]) {
        this.#pairEach({ start: offset, end: ++offset }, this.#at++)
      } else {
        // The parser has rewritten the rest, as it does when it decodes an address.
        const from = this.#at
        this.#skip(/[^\s>]*/y)
        const rest = this.#text.slice(offset, end)
        this.#pairAll({ start: offset, end: offset + rest.length }, from, this.#at)
        return
      }
    }
  }

  /** Skips what follows the brackets of a link or an image: an address and a title, or a definition's label. */
  #skipTarget({ meta }: PlacedToken): void {
    if (meta?.label) {
      this.#skip(/\[(?:[^[\]\\]|\\.)*\]/sy)
      return
    }
    this.#skip(/\(\s*/y)
    for (const parse of [helpers.parseLinkDestination, helpers.parseLinkTitle]) {
      const { ok, pos } = parse(this.#content, this.#at, this.#content.length)
      if (ok) this.#at = pos
      this.#skip(/\s*/y)
    }
    this.#skip(/\)/y)
  }

  #noteMark(token: PlacedToken, from: number): void {
    if (token.start === undefined || token.end === undefined) return
    if (token.nesting > 0) {
      this.#open.push({ token, at: from })
      return
    }
    const index = token.nesting < 0 ? this.#open.findLastIndex((open) => open.token.tag === token.tag) : -1
    const [opening = { token, at: from }] = index < 0 ? [] : this.#open.splice(index)
    const [start = 0, end] = [opening.token.start, token.end]
    if (end > start) this.#map.marks.push({ start, end, source: this.#inFile(opening.at, this.#at) })
  }

  /** Moves past the next place that holds this markup, and returns where that begins. */
  #pass(markup: string): number {
    const from = this.#content.indexOf(markup, this.#at)
    if (from < 0) return this.#at
    this.#at = from + markup.length
    return from
  }

  #skip(pattern: RegExp): void {
    pattern.lastIndex = this.#at
    if (pattern.test(this.#content)) this.#at = pattern.lastIndex
  }

  #pairEach({ start, end }: Span, from: number): void {
    for (let offset = start; offset < end; offset++) {
      this.#pairAll({ start: offset, end: offset + 1 }, from + offset - start, from + offset - start + 1)
    }
  }

  #pairAll({ start, end }: Span, from: number, to: number): void {
    const source = this.#inFile(from, to)
    for (let offset = start; offset < end; offset++) {
      this.#map.starts[offset] = source.start
      this.#map.ends[offset] = source.end
    }
  }

  #inFile(from: number, to: number): Span {
    const placeOf = (offset: number): number => this.#places[Math.min(offset, this.#content.length)] ?? 0
    const last = Math.max(from, to - 1)
    const isEscapedPipe = this.#content[last] === '|' && placeOf(last + 1) === placeOf(last) + 2
    return { start: placeOf(from), end: placeOf(last) + (isEscapedPipe ? 2 : 1) }
  }
}
