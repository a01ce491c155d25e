// Takes off what a tool added when it printed a text, so that no rule has to know about it.
import { lastWhere } from '../../protocol/binary-search.ts'

/** The part of a text from `start` up to `end`. */
export interface TextRange {
  start: number
  end: number
}

export interface PlainText {
  text: string
  /** Finds a part of this text in the printed one. */
  locate(range: TextRange): TextRange
}

// biome-ignore lint/suspicious/noControlCharactersInRegex: terminal codes start with the escape character
const terminalCode = /\u001b(?:\[[0-?]{0,40}[ -/]?[@-~]|\][^\u0007\u001b\n]*(?:\u0007|\u001b\\)?|\(?[0-~])/g

/** A text as a terminal shows it: without codes for colours and links, and with the last state of a progress line. */
export function withoutTerminalCodes(printed: string): string {
  const text = printed.replace(terminalCode, '')
  if (!text.includes('\r')) return text
  return text.replace(/([^\r\n]*)(\r*\n|\r+|$)/g, (_, line: string, end: string, at: number) => {
    const isOverwritten = end.endsWith('\r') && /\d ?%/.test(line) && at + line.length + end.length < text.length
    return isOverwritten ? '' : line + (end && '\n')
  })
}

const fileName = String.raw`[\w@./-]{0,200}(?:\.(?:ya?ml|json|toml|ini|conf|cfg|properties|xml|csv|txt|md|log|sh|sql|tf\w*|[jt]sx?|py|rb|go)|file)`
const prefixes = [
  // `grep`, with and without `-n`. A file that is secret by nature keeps its name, for the rule that looks for it.
  String.raw`(?![\w@./-]{0,200}\.(?:env|key)\b)(?:[\w@./-]{1,200}(?<=[./]\w+|file)(?::(?!543\d:|6432:)\d{1,6}:|-\d{1,6}-)|${fileName}[:-](?=.))`,
  // Line numbers, as `cat -n`, `bat`, `rg` and agents' tools for reading and editing print them.
  String.raw`[ +-]? {0,7}\d{1,6}(?:[\t→]| {0,3}[|│] ?|:(?!\d\d)|-(?![\da-f]{2})| |$)`,
  // `git blame`, the name of a container, and the time in a log.
  String.raw`\^?[\da-f]{7,40} \([^()\n]{1,80} \d{1,6}\) |[\w.-]{1,60}[_-]\d +\| |\[?\d{4}-\d\d-\d\d[T ][\d:.,]{8,18}Z?\]? `,
  // Quotations and `curl -v`.
  '[<>] ',
]
// A diff's mark goes too, but not the dashes of an option or of a rule under a heading.
const linePrefix = new RegExp(`^(?:${prefixes.join('|')}){1,3}(?:[+](?![+]))?|^(?:[+](?![+])|-(?!-| S|[a-z]+ ))`, 'gm')

const escapeCode = /\\(?:u[\da-fA-F]{4}|[\\"'/nrt])|&(?:quot|amp|lt|gt|#3[49]);/
const escapeOrQuote = new RegExp(`${escapeCode.source}|"`, 'g')
const characters: Record<string, string> = { n: '\n', r: '', t: '\t', quot: '"', amp: '&', lt: '<', gt: '>' }
const maxEscapeDepth = 3

interface Edit extends TextRange {
  replacement: string
}

/** A text without JSON or HTML escapes, line numbers, `grep` prefixes and diff marks. */
export function plainText(printed: string): PlainText {
  let plain: PlainText = { text: printed, locate: (range) => range }
  for (let depth = 0; depth < maxEscapeDepth && escapeCode.test(plain.text); depth++) {
    plain = edited(plain, unescapes(plain.text))
    plain = edited(plain, removals(plain.text, terminalCode))
  }
  return edited(plain, removals(plain.text, linePrefix))
}

function* removals(text: string, pattern: RegExp): Generator<Edit> {
  for (const { 0: found, index } of text.matchAll(pattern)) {
    yield { start: index, end: index + found.length, replacement: '' }
  }
}

function* unescapes(text: string): Generator<Edit> {
  for (const { 0: line, index: lineStart } of text.matchAll(/.+/g)) {
    // Only these show that a line was put inside a string. Any other backslash may be part of a password.
    if (!/\\["/]|\\u00|&quot;|&#3[49];|\\n(?:[\s'"]|[\w-]{2,40}[=:])|\\n.{0,200}\\n|["'].{0,200}\\n/.test(line))
      continue
    // A string that holds several lines is parted from its quotes, so that its first and last lines stand alone too.
    let opening = -1
    const edits: Edit[] = []
    for (const { 0: code, index } of line.matchAll(escapeOrQuote)) {
      const start = lineStart + index
      if (code !== '"') edits.push({ start, end: start + code.length, replacement: characterOf(code) })
      else if (opening < 0) opening = start + 1
      else {
        if (text.slice(opening, start).includes('\\n')) edits.push(lineBreakAt(opening), lineBreakAt(start))
        opening = -1
      }
    }
    yield* edits.sort((a, b) => a.start - b.start || a.end - b.end)
  }
}

const lineBreakAt = (at: number): Edit => ({ start: at, end: at, replacement: '\n' })

function characterOf(code: string): string {
  const name = code.slice(1).replace(';', '')
  if (/^u./.test(name)) return String.fromCharCode(Number.parseInt(name.slice(1), 16))
  return name.startsWith('#') ? String.fromCharCode(Number(name.slice(1))) : (characters[name] ?? name)
}

function edited({ text, locate }: PlainText, edits: Iterable<Edit>): PlainText {
  // `at` is where an edit's replacement starts in the result.
  const applied: { edit: Edit; at: number }[] = []
  let [result, done] = ['', 0]
  for (const edit of edits) {
    result += text.slice(done, edit.start)
    applied.push({ edit, at: result.length })
    result += edit.replacement
    done = edit.end
  }
  const sourceOf = (position: number): TextRange => {
    const last = applied[lastWhere(applied, ({ at }) => at <= position)]
    if (!last) return { start: position, end: position + 1 }
    const past = position - last.at - last.edit.replacement.length
    return past < 0 ? last.edit : { start: last.edit.end + past, end: last.edit.end + past + 1 }
  }
  return {
    text: result + text.slice(done),
    locate: ({ start, end }) => locate({ start: sourceOf(start).start, end: sourceOf(end - 1).end }),
  }
}
