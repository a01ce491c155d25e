// Judges a name, such as `DB_PASSWORD` or `apiKey`, by what it says of its value.

import type { TextRange } from './printing.ts'
import { type Grade, isGenerated } from './values.ts'

export interface SecretName extends TextRange {
  name: string
  /** The least grade at which the name's value is a secret. */
  takes: Grade
}

const keyword = 'pass|pw|secret|token|key|cred|auth|cookie|capabilit|sess|sig|salt|pepper|bearer|pat\\b|pin\\b'
const anyKeyword = new RegExp(keyword, 'i')
const anyName = new RegExp(String.raw`(?:${keyword})[\w-]{0,40}`, 'gi')

const password = String.raw`(?:pass(?:wd|word|phrase|code)|pwd|\bpw|(?:require|db|smtp|mail|user|admin|root|redis|pg|ssh|store|key|master) ?pass|masterauth)`
const keyKinds =
  'api|app|secret|access|private|signing|encryption|master|licen[cs]e|account|auth|client|subscription|admin|service|role|deploy|shared'
const secret = String.raw`(?:secret|(?:\b|auth|access|api|refresh)token|(?:${keyKinds}) ?key|key base)`

/** The first pattern that fits a name's words decides. */
const meanings: [words: RegExp, takes: Grade | undefined][] = [
  [
    /(?:public|publishable|primary|foreign|cache|idempotency|group|sort|host) key$|\b(?:max|min|num|page|cancellation) token$/,
    undefined,
  ],
  [
    / (?:url|uri|endpoint|path|file|dir|name|type|count|length|limit|ttl|at|env|header|version|ref|arn|alg\w*)$/,
    undefined,
  ],
  [/(?<!\bsession|secret) id$|added cookie$/, undefined],
  // These name an action, a state or a part of a form, whose value is mostly a route, a label or a message.
  [
    /\b(?:reset|forgot|change|show|invalid|wrong|missing|bad|get|read|has|is|no|unexpected|next|last|prev|first) (?:password|token|secret)$/,
    'mixed',
  ],
  [
    new RegExp(String.raw`(?:${password}|${secret})(?: (?:\d+|value|prod|production|staging|dev|test|local|live))?$`),
    'plain',
  ],
  [new RegExp(String.raw`(?:${password}s?|${secret}|secrets|api ?keys|(?:access|refresh|auth|api) tokens)\b`), 'mixed'],
  [/\b(?:pass|auth|cred(?:ential)?s?|salt|pepper|pin|bearer)$/, 'mixed'],
  [/\b(?:keys?|key data|tokens|pat|capability|signature|sig|session(?: ?id)?|cookies?|authorization)$/, 'generated'],
]

/** The least grade at which a value of this name is a secret, or undefined if it is no secret's name. */
export function gradeTakenBy(name: string): Grade | undefined {
  if (name.length > 120 || !anyKeyword.test(name) || /^(?:OLD)?PWD$/.test(name)) return undefined
  const words = name
    .replace(/([a-z])([A-Z\d])/g, '$1 $2')
    .replace(/[^A-Za-z\d]+/g, ' ')
    .trim()
    .toLowerCase()
  const takes = meanings.find(([pattern]) => pattern.test(words))?.[1]
  // An environment variable that ends so is seldom anything else.
  if (/_(?:PASS|PIN)$/.test(name)) return 'plain'
  return takes === 'generated' && /_KEY$/.test(name) ? 'mixed' : takes
}

const judged = new Map<string, Grade | undefined>()

/** The secrets' names in a text, in order. The word before a name counts too, as in "API key" and "public key". */
export function secretNames(text: string): SecretName[] {
  if (judged.size > 10_000) judged.clear()
  const names: SecretName[] = []
  for (const { 0: tail, index } of text.matchAll(anyName)) {
    let start = index
    while (start > index - 60 && /[\w-]/.test(text[start - 1] ?? '')) start -= 1
    const name = text.slice(start, index + tail.length)
    const wordBefore = /^[a-z]+$/i.test(name) && /[a-z]+ $/i.exec(text.slice(Math.max(0, start - 14), start))?.[0]
    const phrase = (wordBefore || '') + name
    if (!judged.has(phrase)) judged.set(phrase, gradeTakenBy(phrase))
    // Without a user beside it, `pass` is more often a test's result.
    const isLogin = name === 'pass' && /\buser(?:name)?["']?:/.test(text.slice(Math.max(0, start - 80), start))
    const takes = isLogin ? 'plain' : judged.get(phrase)
    // Random text spells a short keyword now and then.
    if (takes && (name.includes('_') || !isGenerated(name)))
      names.push({ name, takes, start, end: start + name.length })
  }
  return names
}
