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
  /^(?:str|string|number|int|bool|boolean|any|unknown|object|bytes|text|varchar|void|never|await|new|this|self|typeof|function|async|yield|(?:big|u)?int\d*(?:array)?|base64\w*|arraybuffer|buffer)$/i
const namedForASecret = new RegExp(`[a-z_.](?:${keywords})`, 'i')

/** Whether a value without quotes is an expression, a type or the next word of a sentence. `after` is what follows it. */
export function isCode(site: Site, value: string, after: string): boolean {
  const { name, separator } = site
  const isUpperCase = /^[A-Z\d_]+$/.test(name)
  // In `NAME= command` the variable is empty. Otherwise a shell has nothing but a literal here.
  if (isUpperCase && /^=\s*$/.test(separator)) return separator !== '=' || /^[\w.]+\(|^process\.env/.test(value)
  if (separator === '>') return !after.includes('</')
  if (looksRandom(value)) return false
  if ([callOrBracket, pathOrPattern, operatorOrConstant, typeOrKeyword].some((pattern) => pattern.test(value)))
    return true

  const isWord = /^[A-Za-z_$]+$/.test(value)
  const isPassword = site.secrecy === 'password' || isUpperCase
  if (!isWord && !memberChain.test(value)) return !isPassword && /^[\w$]{1,3}(?:$|[,;)}|&?])/.test(value)
  // What is left could be a variable as well as a password, and only its surroundings tell.
  if (value.toLowerCase().endsWith(name.slice(-5).toLowerCase()) && (isOrdinary(value) || /[A-Z_.]/.test(value)))
    return true
  if (!isWord && (!isPassword || namedForASecret.test(value))) return true
  if (separator === '=' || name.startsWith('--')) return /^[,)]/.test(after) || value.length < 4
  // Settings files do not indent or declare their names, as programs do.
  if (separator.includes('=') && /(?:\.|\t| {2}|, |(?:const|let|var) )$/.test(site.before)) return true
  const endsLine = /^(?:\r?\n|\\n|["'`]|$| +#)/.test(after)
  if (isPassword) return !endsLine && !(value.length >= 8 && /^(?:\.?\s\w|\.$)/.test(after))
  return !endsLine || value.length < 8 || /^[a-z]*(?:[A-Z_][a-z]+)+$/.test(value)
}
