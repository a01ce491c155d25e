// Secrets that are known by their name: `TOKEN=…`, `"password": "…"`, `--api-key …`, `<secret>…</secret>`.
import { declaredNames, isCode, type Site, startsLine } from './code.ts'
import type { Rule } from './finding.ts'
import { keywords, type Secrecy, secrecyOf } from './names.ts'
import { isSecret } from './values.ts'

const quote = String.raw`\\{0,3}(?:["'\`”]|&quot;|u0022)`
// A formatter moves a long string to the next line.
const wrapped = String.raw`\r?\n[+-]?[ \t]{1,80}(?=["'][^\s"']{1,4096}["'](?:[,;)}\r\n]|$))`
const separators = [
  // What may close the name, a type that it may have, and the sign.
  String.raw`(?:${quote}\]?|\[?\]|\*\*| is)?(?:(?:: ?| )&?str(?:ing)?(?= ?=))?[ \t]{0,80}(?:=>|[:?]=|=(?!=)|:(?!:)(?:\*\*| &\w{1,30}(?= )| !!str)?|%3D)[ \t]{0,40}(?:${wrapped})?`,
  // A name and a value in fields of their own, as in a list of variables.
  String.raw`(?:${quote})?,?(?:\s|\\n){0,40}(?<!\w)(?:${quote})?(?:parameter)?value(?:${quote})?[:=] ?`,
  String.raw`" \{[^{}]{0,200}?\sdefault {1,20}= |</key>\s{0,40}<string>`,
  // A literal that is the next argument, a default, or what the name is called or compared with.
  String.raw`(?:${quote}, ?|(?:${quote}[)\]])? (?:\|\||\?\?|or|[!=]==?|--body) |\()(?=${quote})`,
  String.raw`\`? {1,40}\| `,
  '>',
  '(?: is)? ',
]
const assignment = new RegExp(String.raw`(?:${keywords})[\w-]{0,40}(${separators.join('|')})`, 'gi')
const opening =
  /(?:(?:[bfru@]|(?<==)\{|(?:\[\]byte|SecretStr)\()(?=["']))?(\\{0,3})("""|'''|["'`“]|&quot;|(?<=\\)u0022)/y
const endInQuery = /[\s"'`&#)]|\\{1,4}[nrt"']|$/
const endElsewhere = /[\s"'`]|\\{1,4}[nrt"']|[&;,][\w.-]{1,40}[=:]|<\/|$/
// How far a value is read before it is known to be a secret.
const lookAhead = 200

interface Value {
  start: number
  text: string
}

export const assignments: Rule = (text, report) => {
  let declared: Set<string> | undefined
  const isDeclared = (word: string): boolean => {
    declared ??= declaredNames(text)
    return declared.has(word)
  }
  assignment.lastIndex = 0
  for (let match = assignment.exec(text); match; match = assignment.exec(text)) {
    const [separator = '', at] = [match[1], assignment.lastIndex]
    const nameEnd = at - separator.length
    const nameStart = startOfName(text, match.index)
    const name = text.slice(nameStart, nameEnd)
    const before = text.slice(Math.max(0, nameStart - 8), nameStart)
    // Without a user beside it, `pass` is more often a test's result.
    const isLogin =
      name === 'pass' && /\buser(?:name)?\\?["']?:/.test(text.slice(Math.max(0, nameStart - 80), nameStart))
    const secrecy = secrecyIn(isLogin ? 'password' : name, separator, before)
    if (!secrecy) continue

    const label = name.replace(/^-+/, '')
    for (const value of listAt(text, at))
      if (isSecret(value, /s$/i.test(name) ? 'hint' : 'key')) report({ label, value })

    const site = { text, name, separator, secrecy, before, isDeclared }
    const read = (limit: number): Value | undefined =>
      blockAt(text, at) ??
      nextLineAt(site, at) ??
      quotedAt(site, at, limit) ??
      phraseAt(site, at) ??
      bareAt(site, at, limit)
    const glance = read(at + lookAhead)
    if (!glance || !isSecret(glance.text, secrecy) || isHeaderWithScheme(name, glance.text)) continue
    const isLong = glance.start + glance.text.length >= at + lookAhead
    const { start, text: value } = (isLong && read(text.length)) || glance
    report({ label, value, lead: text.slice(nameStart, start) })
    // The secret may be only the start of this, as in `TOKEN=…&&make` or `password: … for staging`.
    const first = /^[\w.+/=-]{8}[\w.+/=-]*/.exec(value)?.[0]
    if (first && (/\S/.test(value[first.length] ?? '') || /\d/.test(first))) report({ label, value: first })
    if (isLong) assignment.lastIndex = start + value.length
  }
}

/** The rule for headers takes these, and leaves the scheme readable. */
function isHeaderWithScheme(name: string, value: string): boolean {
  return /authorization$/i.test(name) && /^(?:bearer|basic|token|digest|oauth)(?: |$)/i.test(value)
}

function startOfName(text: string, keywordAt: number): number {
  let start = keywordAt
  while (start > keywordAt - 60 && /[\w-]/.test(text[start - 1] ?? '')) start -= 1
  return text[start - 1] === '\\' && start < keywordAt ? start + 1 : start
}

/** With no sign between them, a name says less about the word after it. */
function secrecyIn(name: string, separator: string, before: string): Secrecy | undefined {
  // A connection string's `Pwd` is not the shell's working folder.
  if (/^pwd$/i.test(name) && before.endsWith(';')) return 'password'
  const secrecy = secrecyOf(/^key$/i.test(name) && /(?:api|secret|access) $/i.test(before) ? 'api key' : name)
  if (separator === '>') return before.endsWith('<') ? secrecy : undefined
  if (separator === '(') return /^(?:set|with)/i.test(name) ? secrecy : undefined
  const isDefault = /\|\||\?\?| or |--body/.test(separator) && isVariable(name)
  if (!secrecy || isDefault || /[:%]|(?<![!=])=(?!=)/.test(separator)) return secrecy
  if (secrecy === 'key') return separator.includes(',') ? undefined : secrecy
  // To container tools, `--secret` takes a name.
  if (name.startsWith('--')) return name === '--secret' ? 'hint' : secrecy
  return secrecy === 'password' || separator !== ' ' || /_/.test(name) ? 'hint' : 'key'
}

function isVariable(name: string): boolean {
  return /^[A-Z\d_]+$/.test(name)
}

const list = /\[(?:\s{0,80}\\?["'][^\s"']{1,512}["'],?){1,20}/y

/** The strings of a list, as in `"api_keys": ["…", "…"]`. */
function listAt(text: string, at: number): string[] {
  list.lastIndex = at
  return list.exec(text)?.[0].match(/(?<=["'])[^\s"'\\,]+(?=\\?["'])/g) ?? []
}

const phrase = /[\p{L}\d][\p{L}\d!-]{0,30}(?: [\p{L}\d!-]{1,30}){1,11}(?=[\r\n]|$| +#)/uy
const wordOfProseOrCode =
  /\b(?:an?|the|of|to|for|i[fns]|as|or|and|not?|be|must|with|from|await|new|yield|str|string|optional|required|password)\b/i

/** A password of several words in a settings file, which needs no quotes, or in the braces of a connection string. */
function phraseAt({ text, before, separator, secrecy }: Site, start: number): Value | undefined {
  if (secrecy !== 'password') return undefined
  const braced = before.endsWith(';') && /^\{[^\s}]+\}/.exec(text.slice(start, start + lookAhead))?.[0]
  if (braced) return { start, text: braced.slice(1, -1) }
  if (!/^(?::| =) $/.test(separator) || !startsLine(before)) return undefined
  phrase.lastIndex = start
  const words = phrase.exec(text)?.[0]
  return words && !wordOfProseOrCode.test(words) ? { start, text: words } : undefined
}

/** YAML's value on the lines after `|` or `>`. */
function blockAt(text: string, at: number): Value | undefined {
  const block = /([|>][+-]?(\r?\n[ \t]{1,80}))(\S{1,4096}(?:\2[\w+/=-]{1,200}(?!\S)){0,100})/y
  block.lastIndex = at
  const [, lead, , lines = ''] = block.exec(text) ?? []
  return lead ? { start: at + lead.length, text: lines } : undefined
}

const nextLine = /(\r?\n {1,80})([\p{L}\d][^\s:(]{3,4096})(?=\r?\n|$)/uy

/** YAML also lets a plain value stand alone on the line below its name. */
function nextLineAt({ text, before, separator }: Site, at: number): Value | undefined {
  if (separator.trim() !== ':' || !startsLine(before)) return undefined
  nextLine.lastIndex = at
  const [, lead, value = ''] = nextLine.exec(text) ?? []
  return lead ? { start: at + lead.length, text: value } : undefined
}

function quotedAt({ text, separator }: Site, at: number, limit: number): Value | undefined {
  opening.lastIndex = at
  const [, escapes = '', mark] = opening.exec(text) ?? []
  if (!mark) return undefined
  const [start, closing] = [opening.lastIndex, escapes + mark.replace('“', '”')]
  let end = start
  while (end < Math.min(limit, text.length) && !text.startsWith(closing, end) && !'\r\n'.includes(text[end] ?? '')) {
    end += text[end] === '\\' && !escapes ? 2 : 1
  }
  const value = text.slice(start, end)
  // In `"token=" + token + "&"`, the quote closes a string.
  const isJson = /^\\*": ?$/.test(separator)
  const isBetweenStrings = !isJson && /^(?:\s|[,;)\]}](?:\s|[,;)\]}]|$)|\+[\w.]+\+$)/.test(value)
  return { start, text: isBetweenStrings || /^[^${]{0,20}\$\{(?:.*\}|\w*[.([])/.test(value) ? '' : value }
}

function bareAt(site: Site, start: number, limit: number): Value | undefined {
  const rest = site.text.slice(start, limit)
  const field = rest.slice(0, rest.search(/[?&#]$/.test(site.before) ? endInQuery : endElsewhere))
  let end = field.length
  while (end > 0 && ',;.:)]}>*'.includes(field[end - 1] ?? '')) end -= 1
  const value = field.slice(0, end)
  return isCode(site, value, rest.slice(end, end + 40)) ? undefined : { start, text: value }
}
