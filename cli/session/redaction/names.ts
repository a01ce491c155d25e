/**
 * What a name says of its value. That of a `password` is a secret even if it is a plain word, and that of a `secret` if
 * it is a literal. That of a `hint` must also look like one, and that of a `key` must look random.
 */
export type Secrecy = 'password' | 'secret' | 'hint' | 'key'

/** A pattern for the words that any such name holds. */
export const keywords =
  'pass|pwd|secret|token|key|credential|auth|cookie|capabilit|session|signature|sig\\b|salt|_pat\\b'

const keyKinds = 'api|secret|access|private|signing|encryption|master|license|account|auth|client|subscription|content'
const secrecies: [RegExp, Secrecy | undefined][] = [
  [/^(?:old)?pwd$|(?:public|publishable|primary|foreign|cache|idempotency) key$|\b(?:max|num|page) token$/, undefined],
  [
    /(?:password|passwd|passphrase|pwd|(?:require|db|smtp|mail|user|admin|root|redis|mysql|pg|ssh) ?pass)s?(?: \d+)?$/,
    'password',
  ],
  [new RegExp(`(?:secret|token|authorization|(?:${keyKinds}) ?key|key base)(?: \\d+| value)?$`), 'secret'],
  [
    / (?:url|uri|endpoint|path|file|dir|id|name|type|count|length|limit|ttl|at|env|header|version|hash|alg\w*)$/,
    undefined,
  ],
  [/(?:\b(?:pass|auth|credentials?|secrets|api ?keys|cookie|salt)|(?:access|refresh|auth|api) tokens)$/, 'hint'],
  [/\b(?:password|secret|token|api ?key) [a-z]+$/, 'hint'],
  [/\b(?:key|key data|tokens|pat|capability|signature|sig|session)$/, 'key'],
]
const anyKeyword = new RegExp(keywords, 'i')

export function secrecyOf(name: string): Secrecy | undefined {
  const end = name.slice(-80)
  if (!anyKeyword.test(end)) return undefined
  const words = end
    .replace(/([a-z])([A-Z\d])/g, '$1 $2')
    .replace(/[^A-Za-z\d]+/g, ' ')
    .trim()
    .toLowerCase()
    .replace(/(?<=password|secret|token|key) (?:prod|production|staging|stage|dev|test|local|live)$/, '')
  const secrecy = secrecies.find(([pattern]) => pattern.test(words))?.[1]
  // A variable of the environment that ends so is seldom anything else.
  if (/_PASS$/.test(end)) return 'password'
  if (secrecy === 'key' && /_KEY$/.test(end)) return 'hint'
  return /^pwd$/i.test(end) ? 'hint' : secrecy
}
