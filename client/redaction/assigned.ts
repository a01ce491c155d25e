// Reads the value that a name marks, and tells a literal from the code, constants and variables that also follow names.
import { gradeTakenBy, type SecretName } from './names.ts'
import type { TextRange } from './printing.ts'
import { isGenerated } from './values.ts'

const quoted =
  /(?:[bfru@{[]|\[\]byte\(|SecretStr\()?("""|["'`“])(?<value>(?:\\.|.){0,4096}?)(?:\1|”)(?=[\s,;:.)\]}>/&<"'`*]|$)/dy
// A value without quotes ends with its word, or before the next field, the end of a tag or the quote around it all.
const endOfField =
  /\s|[&;,](?:[A-Z]?[a-z_]{3}[\w ]{0,30}|[A-Z_]{4,30})[=:]|&&[a-z]{2}|\)?\]\(http|<\/[a-z]|["'`](?:[,;)\]}]*(?:\s|$)|,["'])|$/
const phrase = /^[\p{L}\d][\p{L}\d!-]{0,30}(?: [\p{L}\d!-]{1,30}){1,11}(?=\n|$| +#)/u
// How far a value is read before it is known to be a secret.
const glanceLength = 300

/** The literal that starts at `at`, if one does. */
export function literalAt(text: string, at: number, name: SecretName): TextRange | undefined {
  const before = text.slice(Math.max(0, name.start - 40), name.start)
  const sign = text.slice(name.end, at)
  quoted.lastIndex = at
  const range = quoted.exec(text)?.indices?.groups?.value
  if (range) return isNotText(text.slice(...range), name.name, before) ? undefined : { start: range[0], end: range[1] }

  const rest = text.slice(at, at + glanceLength)
  const words = startsLine(before) && /^(?::| =) $/.test(sign) && /pass/i.test(name.name) && phrase.exec(rest)?.[0]
  if (words && !/^(?:await|new|yield|typeof|str)\b/.test(words)) return { start: at, end: at + words.length }
  const ending = /[?&#]$/.test(before) ? /[\s"'`&]|$/ : endOfField
  const word = withoutPunctuation(rest.slice(0, rest.search(ending)))
  if (!isGenerated(word) && isCode(word, { text, name, before, sign, after: rest.slice(word.length) })) return undefined
  const isCut = word.length > glanceLength - 4
  return { start: at, end: at + (isCut ? text.slice(at, at + 16_384).search(ending) : word.length) }
}

/** Drops the punctuation of the sentence or code around a word. After other symbols, it may be a password's own. */
export function withoutPunctuation(word: string): string {
  const bare = word.replace(/[,;.:)\]}>*?]{1,4}$/, '')
  return /^[\w+/=.-]*$/.test(bare) ? bare : word.replace(/[,;.]$/, '')
}

const startsLine = (before: string): boolean => /(?:^|\n)[ \t-]*$/.test(before)
const lettersOf = (text: string): string => text.replace(/[^A-Za-z\d]/g, '').toLowerCase()

/** Whether a quoted value is a constant, the name of something, or the code between two strings. */
function isNotText(value: string, name: string, before: string): boolean {
  if (/^(?:\s*[+,.] |\s*$|\+[\w.]+\+$|[;)\]}]+(?:\s|$))/.test(value) || /\s(?::|v-bind:)$/.test(before)) return true
  if (!/^[A-Za-z_/.:@ -]+$/.test(value)) return false
  const isName =
    /^[a-z]/.test(name) && !/pass/i.test(name) && /^[a-z]+[A-Z_]/.test(value) && gradeTakenBy(value) !== undefined
  return isName || /^[A-Z]+(?:_[A-Z]+)+$/.test(value) || lettersOf(value.replace(/^.*[/.:]/, '')) === lettersOf(name)
}

interface Surroundings {
  text: string
  name: SecretName
  before: string
  sign: string
  after: string
}

const identifier = String.raw`[A-Za-z_$#][\w$]*`
const member = String.raw`(?:[?!]?\.|::|->)${identifier}`
const chain = new RegExp(`^${identifier}(?:${member})+!?$`)
const expression = new RegExp(
  String.raw`^(?:[)\]}][.,;)]|[([{<]+(?:["'.@]|[\w$]*(?:$|[,:.)\]}>(]))|[!&*@:+-]{0,3}${identifier}(?:${member})*(?:\?\.)?(?:[([<]|\+\+|[|&?]{2}|[!=]=|(?<=\.[a-z]+)[-+,;)])|[!&*@:+-]{1,2}[A-Za-z_.]+$|/[(^[\\]|![01]|0x\w+$|["'\`]|[\w$]{1,3}(?:$|[,;)}|&?]))`,
)
// A bracket that is never closed, or that a word follows directly, is no part of a call.
const strayBracket =
  /[)\]}>]\w|^[^()[\]{}<>]+[([{<][^()[\]{}<>]+$|\([^([{]*[\]}]|\[[^([{]*[)}]|[([<][*?>]\S|[*?][*?<[(]/
const reserved =
  /^(?:str|number|int|bool|boolean|any|unknown|object|bytes|void|never|await|new|this|self|typeof|function|async|yield|break|return|throw|(?:big|u)?int\d*(?:array)?|(?:array)?buffer|sec(?:ret|ure)str(?:ing)?)$/i
const usualVariable =
  /pass|pw|secret|token|key|hash|crypt|cred|digest|^(?:auth|plain\w*|raw|input|val(?:ue)?|data|arg|param|prompt|answer|result|current|old|other|encoded|decoded|generated|stored|confirm\w*|user\w*|name|option|setting|config)s?$/i

/** Whether a value without quotes is an expression, a type, a variable or the next word of a sentence. */
function isCode(value: string, { text, name: { name, start }, before, sign, after }: Surroundings): boolean {
  const isVariable = /^[A-Z\d_]+$/.test(name)
  const isPassword = isVariable || /pass|pw/i.test(name)
  const endsLine = /^(?:\n|$| +#)/.test(after)
  if (reserved.test(value) || sign === '= ' || (sign === ' : ' && before.endsWith('? '))) return true
  // A shell, a query, XML and a properties file have nothing but literals.
  const isTight = sign === '=' && (isVariable || /(?:^|\n|\w[?&]|[\w.-];)$/.test(before))
  if (isTight && (isVariable || !/^[,)]/.test(after)))
    return /^[a-z_.]{3,}[([]|^(?:process|os|this|self)\./i.test(value)
  if (!sign.trim() && /^[\w.-]{3,}[=:]./.test(value)) return true
  if (/(?:const|let|var|type) $/.test(before)) return true
  if (
    /^>|<string>$/.test(sign) ||
    (strayBracket.test(value) && !/^[,;]|^ [^a-z#]/.test(after) && !/["'`]|=>|\)\.|[a-z]{4}[([<]|^\(/.test(value))
  )
    return false
  if (expression.test(value)) return true
  const isChain = chain.test(value)
  if (!isChain && !/^[A-Za-z_$][A-Za-z_$-]*\d?$/.test(value)) return /^[\w$.]+[,;)]/.test(value) && !/\d/.test(value)
  if (/^[a-z]{4,}\d$/.test(value) && isPassword && !usualVariable.test(value)) return false

  // What is left could be a variable as well as a password, and only its surroundings tell.
  const nearby = text.slice(Math.max(0, start - 2000), start)
  const isDeclared = (): boolean =>
    new RegExp(String.raw`(?:(?:const|let|var|def|,|\{) |\()${value.replace(/\W/g, '\\$&')}\b`).test(nearby)
  // YAML has no comma or bracket after a value, and other settings files do not indent their names.
  const isYaml =
    /^(?:["']?:\s|\s{2}|\t)|\s{2}$|value: $/.test(sign) &&
    !/^\n\s*[})\]]/.test(after) &&
    /(?:^|\n)[ \t-]*(?:name: )?(?:[\w.]+\.)?$/.test(before)
  const isSetting =
    endsLine && (isYaml || (sign.includes('=') && /(?:^|\n)(?:(?!this|self|exports)[a-z]+\.)*$/.test(before)))
  if (value.includes('-') && !isChain) return !(isSetting || isPassword || name.includes('-'))
  if (isChain)
    return !isPassword || usualVariable.test(value) || /^(?:process|os|this|self)\./.test(value) || !isSetting
  if (isSetting && isPassword) return /^[A-Z]+_|^[A-Z][a-z]+[A-Z]/.test(value) || isDeclared()
  if (usualVariable.test(value) || isDeclared() || /^[A-Z_$]/.test(value)) return true
  if (name.startsWith('-') || (name.includes('-') && /^["']/.test(after))) return false
  const isField = /^(?:[,)]| ?\})/.test(after) && /^(?:=|: ?)$/.test(sign)
  const isInProse = isPassword && /:[* ]*$/.test(sign) && /^(?:\.?\s|\.?$)/.test(after)
  return !(isSetting || isField || isInProse) || !/^[a-z]{8,}$/.test(value)
}
