import { keywords, type Secrecy } from './names.ts'
import { isOrdinary, looksRandom } from './values.ts'

/** Where a value is assigned. */
export interface Site {
  text: string
  /** The few characters before the name. */
  before: string
  name: string
  separator: string
  secrecy: Secrecy
  /** Whether the text has a variable of this name. */
  isDeclared(word: string): boolean
}

const identifier = '[A-Za-z_$#][\\w$]*'
const dot = String.raw`(?:[?!]?\.|::|->)`
const callOrBracket = new RegExp(
  String.raw`^(?:[([{<]|[!&*@+-]{0,2}${identifier}(?:${dot}${identifier})*(?:[?!]?\.)?[([<])`,
)
const memberChain = new RegExp(
  String.raw`^[!&*]?${identifier}(?:${dot}[A-Za-z_$#][A-Za-z_$]*\d?)+(?:$|[,;)|&?!+]|-\d$)`,
)
const pathOrPattern = /^(?:[./~]{0,2}\/[\w.-]+\/|https?:\/\/|\/[(^[\\])/
const operatorOrConstant = /^(?:[=|?!\\/^]+$|![01]$|--|0x\w\w$)/
const typeOrKeyword =
  /^(?:str|string|number|int|bool|boolean|any|unknown|object|bytes|text|varchar|void|never|await|new|this|self|typeof|function|async|yield|(?:big|u)?int\d*(?:array)?|base64\w*|arraybuffer|buffer|sec(?:ret|ure)str(?:ing)?)$/i
const namedForASecret = new RegExp(`[a-z_.](?:${keywords})`, 'i')
const usualVariable =
  /pass|pw|secret|token|hash|crypt|cred|digest|^(?:auth|key|plain\w*|raw|input|val|data|arg|param|prompt|answer|result|current|old|other|encoded|decoded|generated|stored|confirm\w*|user\w*|name|option|setting|config)s?$/i
// A bracket that is never closed, or that a word follows directly, is no part of a call.
const strayBracket = /^[^()[\]{}<>]+[([{<](?:[^()[\]{}<>]+$)|[)\]}]\w/
const declaration =
  /\b(?:const|let|var|def|function) (\w+)|\b(\w+)(?= :?= )|(?:\w\(|, |\{ )(\w+)(?=[,)]| \}|: [A-Z]|: str)/g

/** The names that code in a text declares, assigns to or takes as parameters. */
export function declaredNames(text: string): Set<string> {
  return new Set(Array.from(text.matchAll(declaration), (match) => match[1] ?? match[2] ?? match[3] ?? ''))
}

/** Whether only an indent, a line number or the mark of a diff or a list stands before a name. */
export function startsLine(before: string): boolean {
  return /(?:^|[\n\t→]| {2})[ +-]*$/.test(before)
}

/** Whether a value without quotes is an expression, a type or the next word of a sentence. `after` is what follows it. */
export function isCode(site: Site, value: string, after: string): boolean {
  const { name, separator } = site
  const isUpperCase = /^[A-Z\d_]+$/.test(name)
  const isPassword = site.secrecy === 'password' || isUpperCase
  if (isPassword && /^(?:[\r\n]|$)/.test(after) && strayBracket.test(value)) return false
  if (separator === ' : ' && site.before.endsWith('? ')) return true
  // In `NAME= command` the variable is empty. Otherwise a shell has nothing but a literal here.
  if (isUpperCase && /^=\s*$/.test(separator)) return separator !== '=' || /^[\w.]+\(|^process\.env/.test(value)
  if (separator === '>') return !after.includes('</')
  if (looksRandom(value)) return false
  if ([callOrBracket, pathOrPattern, operatorOrConstant, typeOrKeyword].some((pattern) => pattern.test(value)))
    return true

  // A query or a line of a properties file has only literals.
  if (separator === '=' && /(?:^|\n|\w[?&])$/.test(site.before) && /^(?:[\r\n&]|$)/.test(after))
    return isOrdinary(value) && value.length > 3

  const isWord = /^[A-Za-z_$]+$/.test(value)
  if (!isWord && !memberChain.test(value)) return !isPassword && /^[\w$]{1,3}(?:$|[,;)}|&?])/.test(value)
  // What is left could be a variable as well as a password, and only its surroundings tell.
  // In an object, a comma or a bracket would follow. Without one, this is YAML.
  const isSetting = separator === ': ' && startsLine(site.before) && /^(?:\r?\n[\s+-]*(?:\w|$)|$)/.test(after)
  if (isSetting && /^[a-z]\w{7}/.test(value) && isWord && !isOrdinary(value)) return site.isDeclared(value)
  if (value.toLowerCase().endsWith(name.slice(-5).toLowerCase()) && (isOrdinary(value) || /[A-Z_.]/.test(value)))
    return true
  if (!isWord && (!isPassword || namedForASecret.test(value))) return true
  // As in `{password: swordfish, user: ada}`: nothing says that the word is a variable.
  const isField = /^(?:[,;)]| ?\})/.test(after) && /^(?:=|: ?)$/.test(separator)
  if (isField && (isPassword ? /^[A-Z]?[a-z]{4,}$/ : /^[a-z]{8,}$/).test(value))
    return isOrdinary(value) || usualVariable.test(value) || site.isDeclared(value)
  // A header that is all of a quoted argument.
  if (name.includes('-') && /["']$/.test(site.before) && /^["']/.test(after)) return false
  if (separator === '=' || name.startsWith('--')) return /^[,)]/.test(after) || value.length < 4
  // Settings files do not indent or declare their names, as programs do.
  if (separator.includes('=') && /(?:\.|\t| {2}|, |(?:const|let|var) )$/.test(site.before)) return true
  const endsLine = /^(?:\r?\n|\\n|["'`]|$| +#)/.test(after)
  if (isPassword) return !endsLine && !(value.length >= 8 && /^(?:\.?\s\w|\.$)/.test(after))
  return !endsLine || value.length < 8 || /^[a-z]*(?:[A-Z_][a-z]+)+$/.test(value)
}
